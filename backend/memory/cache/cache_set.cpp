#include "backend/memory/cache/cache_set.hpp"

#include <utility>

#include "backend/support/quietly.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

// One constant names every thread's default stream, so for that the thread stands in.
const void* distinct_handle(StreamHandle stream) {
  thread_local const char this_thread = 0;
  static const char legacy = 0;
  if (!is_default_stream(stream)) return stream;
  return is_per_thread_stream(stream) ? &this_thread : &legacy;
}

}  // namespace

CacheSet::CacheSet(Device& device, StreamHandle spare_stream)
    : device_(device), spare_{caches_.emplace_back(device), spare_stream, 0, 0, false} {
  spare_.cache.frees.attach(spare_stream, false);
}

bool CacheSet::try_vacate(StreamCache& cache) {
  const std::uint64_t frees = cache.frees.frees();
  if (!cache.frees.has_finished(frees, Urgency::kCanWait)) return false;
  const std::scoped_lock lock(cache.mutex);
  // `lease` does these two steps in the other order, so one side always sees the other.
  const std::uint64_t id = cache.stream_id.exchange(0);
  // A parked block may be lent again within its capture, to the stream that freed it.
  if (cache.users > 0 || cache.frees.frees() != frees || cache.parked.oldest != nullptr) {
    cache.stream_id = id;
    return false;
  }
  cache.idle.end_round();
  if (id != 0) evicted_ids_[id % kSlots] = id;
  of_id_.erase(id);
  const auto named = of_handle_.find(std::exchange(cache.last_handle, nullptr));
  if (named != of_handle_.end() && named->second == &cache) of_handle_.erase(named);
  return true;
}

// Null if only `kept` caches are in the queue, or those at its front are all busy.
StreamCache* CacheSet::vacate_one(Queue& queue, std::size_t kept) {
  std::size_t busy = 0;
  for (std::size_t steps = 2 * queue.size(); steps > 0; --steps) {
    if (queue.size() <= kept || busy >= std::min(queue.size(), kMostBusyAsked)) break;
    StreamCache& cache = *queue.front();
    const bool adopted = cache.frees.attached();  // `close_own` queues it again
    const bool quiet = !cache.leased_lately.exchange(false);
    if (adopted || (quiet && try_vacate(cache))) {
      cache.awaits_heir = false;
      queue.pop_front();
      if (!adopted) return &cache;
    } else {
      busy += quiet ? 1 : 0;
      queue.splice(queue.end(), queue, queue.begin());
    }
  }
  return nullptr;
}

StreamCache& CacheSet::open() {
  if (StreamCache* const cache = vacate_one(ownerless_, 0)) return *cache;
  if (StreamCache* const cache = vacate_one(callers_, enough_ - 1)) {
    if (++evictions_ % kEvictionsForEachReturn == 0) enough_ = std::max(enough_ - 1, kFewCaches);
    return *cache;
  }
  StreamCache& last = caches_.back();
  last.next = &caches_.emplace_back(device_);
  return caches_.back();
}

StreamCache& CacheSet::open_own(StreamHandle stream) {
  const std::scoped_lock lock(mutex_);
  StreamCache& cache = open();
  ++cache.users;
  cache.frees.attach(stream, false);
  return cache;
}

void CacheSet::adopt(const Lease& place) {
  ++place.cache.users;
  place.cache.frees.attach(place.stream, true);
}

void CacheSet::close_own(StreamCache& cache) noexcept {
  cache.frees.let_go();
  const std::scoped_lock lock(mutex_);
  --cache.users;
  if (cache.frees.attached() || std::exchange(cache.awaits_heir, true)) return;
  quietly([&] { (cache.stream_id == 0 ? ownerless_ : callers_).push_back(&cache); });
}

Lease CacheSet::lease(StreamHandle stream) {
  const std::uint64_t capture = device_.capture_id(stream);
  const std::uint64_t id = capture != 0 ? 0 : device_.stream_id(stream);
  std::atomic<StreamCache*>& hint = by_id_[id % kSlots];
  if (StreamCache* const cache = hint; cache != nullptr && id != 0) {
    ++cache->users;
    cache->leased_lately.store(true, std::memory_order_relaxed);
    if (cache->stream_id == id) return Lease({*cache, stream, capture, id, true});
    --cache->users;
  }
  const std::scoped_lock lock(mutex_);
  StreamCache& cache = find_or_open(stream, id);
  ++cache.users;
  cache.leased_lately = true;
  if (id != 0) hint = &cache;
  return Lease({cache, stream, capture, id, true});
}

// With no id, the handle may lead to a dead stream's cache. That is safe: a capture takes only
// finished blocks, and what it frees there stays unfinished, since that stream records no more
// events.
StreamCache& CacheSet::find_or_open(StreamHandle stream, std::uint64_t id) {
  const void* const handle = distinct_handle(stream);
  if (const auto found = of_id_.find(id); found != of_id_.end()) return *found->second;
  if (id == 0 && of_handle_.contains(handle)) return *of_handle_[handle];
  require(id == 0 || device_.owns(stream), "the stream belongs to another GPU than the pool, ",
          "which is on device ", device_.info().id.ordinal());
  if (id != 0 && evicted_ids_[id % kSlots] == id) enough_ = std::min(enough_ + 1, kSlots);
  StreamCache& cache = open();
  (id == 0 ? ownerless_ : callers_).push_back(&cache);
  cache.awaits_heir = true;
  cache.last_handle = handle;
  cache.stream_id = id;
  of_handle_[handle] = &cache;
  if (id != 0) of_id_[id] = &cache;
  return cache;
}

std::size_t CacheSet::size() {
  const std::scoped_lock lock(mutex_);
  return caches_.size() - 1;
}

}  // namespace cistern::detail
