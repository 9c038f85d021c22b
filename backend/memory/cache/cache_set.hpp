#pragma once

#include <array>
#include <deque>
#include <list>
#include <mutex>
#include <unordered_map>

#include "backend/memory/cache/stream_cache.hpp"

namespace cistern::detail {

// Keeps a cache with its stream for the length of a call.
class Lease : public Place {
 public:
  explicit Lease(const Place& counted) : Place(counted) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { --cache.users; }
};

// The caches of all of a pool's streams, and which stream has which. Once its frees have finished,
// the cache of a dead stream passes to a new one, blocks and all.
class CacheSet {
 public:
  // The spare stream runs none of the callers' work, and never waits for any.
  CacheSet(Device& device, StreamHandle spare_stream);

  // Its cache holds the warm-up blocks.
  [[nodiscard]] const Place& spare() const { return spare_; }

  [[nodiscard]] StreamCache& open_own(StreamHandle stream);
  // Treats a caller's stream as our own, until `close_own`.
  static void adopt(const Lease& place);
  void close_own(StreamCache& cache) noexcept;
  // For a caller's stream. Handles are recycled, so it is known by its id, except in a capture.
  [[nodiscard]] Lease lease(StreamHandle stream);

  // Takes no lock.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (StreamCache* cache = &spare_.cache; cache != nullptr; cache = cache->next) visit(*cache);
  }

  [[nodiscard]] std::size_t size();

 private:
  static constexpr std::size_t kFewCaches = 32;
  static constexpr std::size_t kSlots = 1024;
  static constexpr std::size_t kEvictionsForEachReturn = 16;
  static constexpr std::size_t kMostBusyAsked = 32;

  using Queue = std::list<StreamCache*>;

  StreamCache& open();
  StreamCache* vacate_one(Queue& queue, std::size_t kept);
  StreamCache& find_or_open(StreamHandle stream, std::uint64_t id);
  bool try_vacate(StreamCache& cache);

  Device& device_;
  std::mutex mutex_;                // taken before any cache's
  std::deque<StreamCache> caches_;  // never shrinks, so a stale pointer can still be checked
  Place spare_;
  std::unordered_map<std::uint64_t, StreamCache*> of_id_;
  std::unordered_map<const void*, StreamCache*> of_handle_;  // the latest stream that had it
  Queue ownerless_;
  // Nothing tells a caller's dead stream from a quiet one. Past this many caches they are taken in
  // turn, the busy ones last. The number rises while streams often come back after losing theirs.
  std::size_t enough_ = kFewCaches;
  Queue callers_;
  std::size_t evictions_ = 0;
  std::array<std::uint64_t, kSlots> evicted_ids_{};
  std::array<std::atomic<StreamCache*>, kSlots> by_id_{};  // hints, read without the lock
};

}  // namespace cistern::detail
