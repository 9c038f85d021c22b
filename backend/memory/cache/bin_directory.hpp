#pragma once

#include <map>
#include <utility>

#include "backend/memory/cache/stream_cache.hpp"

namespace cistern::detail {

// Which streams have idle blocks of each size, so that a search costs the same however many streams
// there are. A bin is listed when it gets a block, and struck off only when a search finds it
// empty: a stream that reuses its own blocks never comes here.
class BinDirectory {
 public:
  using Bin = IdleBins::Bin;
  enum class Order { kSmallestFirst, kLargestFirst };

  // How many bins a search may pass over. Those that it passes go to the back of their size.
  struct Reach {
    std::size_t each_size = SIZE_MAX;
    std::size_t in_all = SIZE_MAX;
  };

  // Its cache is locked.
  void list(Bin& bin) { news_.post(bin); }

  // Calls visit(bin) for bins that have a block, each with its cache locked, until that returns
  // true. It must not call the device. No cache may be locked.
  template <class Visit>
  void search(Fit fit, Order order, Reach reach, const Visit& visit) {
    const std::scoped_lock lock(mutex_);
    file_news();
    const bool upward = order == Order::kSmallestFirst;
    auto edge = upward ? rings_.lower_bound(fit.least) : rings_.upper_bound(fit.most);
    while (reach.in_all > 0 && edge != (upward ? rings_.end() : rings_.begin())) {
      const auto at = upward ? edge : std::prev(edge);
      if (at->first < fit.least || at->first > fit.most) return;
      if (search_ring(at->second, reach, visit)) return;
      if (at->second.count == 0) {
        edge = rings_.erase(at);
      } else {
        edge = upward ? std::next(at) : at;
      }
    }
  }

 private:
  // The bins of one size, linked in a circle. The first is the one after `last`.
  struct Ring {
    Bin* last = nullptr;
    std::size_t count = 0;
  };

  template <class Visit>
  static bool search_ring(Ring& ring, Reach& reach, const Visit& visit) {
    std::size_t turns = std::min(reach.each_size, reach.in_all);
    Bin* before = ring.last;
    for (std::size_t unseen = ring.count; unseen > 0 && turns > 0; --unseen) {
      Bin& bin = *before->listing.next;
      const std::scoped_lock lock(bin.cache->mutex);
      if (bin.oldest == nullptr) {
        before->listing.next = bin.listing.next;
        if (ring.last == &bin) ring.last = before;
        --ring.count;
        bin.listing.posted = false;
        continue;
      }
      if (visit(bin)) return true;
      ring.last = before = &bin;
      --turns;
      --reach.in_all;
    }
    return false;
  }

  // Oldest first, so that warm-up blocks are found before those of a stream.
  void file_news() {
    for (Bin* bin = news_.take_all(); bin != nullptr;) {
      Bin* const older = std::exchange(bin->listing.next, unfiled_);
      unfiled_ = std::exchange(bin, older);
    }
    while (unfiled_ != nullptr) {
      Ring& ring = rings_[unfiled_->bytes];
      Bin& bin = *std::exchange(unfiled_, unfiled_->listing.next);
      bin.listing.next = ring.count++ == 0 ? &bin : std::exchange(ring.last->listing.next, &bin);
      ring.last = &bin;
    }
  }

  Inbox<Bin, &Bin::listing> news_;
  ShortMutex mutex_;  // taken before any cache's
  std::map<std::size_t, Ring> rings_;
  Bin* unfiled_ = nullptr;  // not lost if the host runs out of memory
};

}  // namespace cistern::detail
