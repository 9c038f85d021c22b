#pragma once

#include "backend/memory/cache/free_tracker.hpp"
#include "backend/memory/cache/idle_bins.hpp"
#include "backend/support/short_mutex.hpp"

namespace cistern::detail {

// What a pool keeps for one stream. The stream may reuse the blocks that it freed at once; any
// other only when the work before their free has finished, or by waiting for it.
//
// Two threads meet here only when one of them has missed in its own cache.
struct alignas(64) StreamCache {
  explicit StreamCache(Device& device) : frees(device) {}

  ShortMutex mutex;  // guards this paragraph, and is never held during a call to the device
  // Bytes freed here that the pool's total still counts as live. Allocating against them keeps the
  // total, and so its peak, off the fast path.
  Usage credit;
  InboxLink<StreamCache> with_credit;
  IdleBins idle{*this};
  BlockList parked;  // freed, but not fit for reuse yet: see Block::must_park
  InboxLink<StreamCache> with_parked;

  FreeTracker frees;
  std::atomic<std::uint64_t> last_return = 0;  // the number of its last free to the driver
  std::atomic<std::int64_t> nanoseconds = 0;   // in the allocator, if that is measured

  // The id of a caller's stream, or 0 if it has none; and the calls and `Stream`s that use it now.
  std::atomic<std::uint64_t> stream_id = 0;
  std::atomic<int> users = 0;
  std::atomic<bool> leased_lately = false;
  const void* last_handle = nullptr;  // only ever compared; guarded by the set's lock
  bool awaits_heir = false;           // it is in one of the set's queues; guarded likewise

  std::atomic<StreamCache*> next = nullptr;  // in the set
};

// The stream that a call is made on.
struct Place {
  StreamCache& cache;
  StreamHandle stream;
  std::uint64_t capture_id;
  std::uint64_t stream_id;  // 0 for a caller's stream in a capture, which cannot be asked
  bool callers;             // and not adopted

  // Puts the block behind the stream's work so far. The cache must be locked.
  void order_behind(Block& block) const {
    block.home = &cache;
    block.free_number = cache.frees.next_free();
  }
  // Lets others find out when that work has finished. A caller's stream may be gone when they ask.
  void publish_order() const {
    if ((callers || cache.frees.owes_event()) && capture_id == 0) cache.frees.publish(stream);
  }
  // Both. As for the second, the cache must not be locked.
  void put_behind(Block& block) const {
    std::unique_lock lock(cache.mutex);
    order_behind(block);
    lock.unlock();
    publish_order();
  }
};

}  // namespace cistern::detail
