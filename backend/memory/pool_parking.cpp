// Freed blocks that cannot go to the idle bins yet: a graph pins them, or they were freed with no
// stream to scrub them or give them back on. The spare stream does that once their work is done.

#include "backend/memory/pool_core.hpp"

namespace cistern::detail {

// The cache is locked.
void PoolCore::park(Block& block, StreamCache& cache) {
  const bool pinned = block.pinned();
  block.holder.store(pinned ? Holder::kGraph : Holder::kCache, std::memory_order_relaxed);
  cache.parked.add(block);
  if (!pinned) may_unpark_.post(cache);
}

// Shelves the blocks that need nothing more, and returns one that does and whose work is known to
// be done. The cache is locked.
Block* PoolCore::take_parked(StreamCache& cache, std::uint64_t& first_unfinished) {
  // A block that cannot be shelved comes back at one end, and must not be met again.
  const Block* const last = cache.parked.oldest;
  for (Block* next = cache.parked.newest; next != nullptr;) {
    Block& block = *std::exchange(next, next == last ? nullptr : next->older);
    if (block.pinned()) continue;
    block.holder.store(Holder::kCache, std::memory_order_relaxed);
    if (block.unsettled() && !cache.frees.known_finished(block.free_number)) {
      first_unfinished = std::min(first_unfinished, block.free_number);
      may_unpark_.post(cache);
      continue;
    }
    cache.parked.remove(&block);
    if (block.unsettled()) return &block;
    shelve(block, cache);
  }
  return nullptr;
}

void PoolCore::unpark(StreamCache& cache, Urgency urgency) {
  constexpr std::uint64_t kNone = UINT64_MAX;
  const Place& spare = caches_.spare();
  while (true) {
    std::uint64_t unfinished = kNone;
    std::unique_lock lock(cache.mutex);
    Block* const block = take_parked(cache, unfinished);
    lock.unlock();
    if (block == nullptr && (unfinished == kNone || !cache.frees.has_finished(unfinished, urgency)))
      return;
    if (block == nullptr) continue;
    try {
      if (block->unscrubbed) {
        scrub(*block, spare.stream);
        spare_stream_.synchronize();
      }
    } catch (...) {
      shelve_behind(*block, spare);
      throw;
    }
    block->cacheable ? shelve_behind(*block, spare) : supply_.give_back(*block, spare);
  }
}

void PoolCore::settle(Urgency urgency) {
  std::exception_ptr failure;
  for (StreamCache* next = may_unpark_.take_all(); next != nullptr;) {
    StreamCache& cache = *next;
    std::unique_lock lock(cache.mutex);
    next = std::exchange(cache.with_parked, {}).next;
    lock.unlock();
    try {
      unpark(cache, urgency);
    } catch (...) {
      failure = std::current_exception();
      lock.lock();
      may_unpark_.post(cache);
    }
  }
  if (failure) std::rethrow_exception(failure);
}

bool PoolCore::flush(const Place& place, std::size_t limit) {
  bool any = reclaimer_.drain(place, limit, {.waits = true});
  caches_.for_each([&](StreamCache& cache) {
    for (std::uint64_t cleared = 0; supply_.held() > limit;) {
      std::unique_lock lock(cache.mutex);
      Block* const found = cache.parked.find(std::not_fn(&Block::pinned));
      if (found == nullptr) return;
      if (found->free_number > cleared) {
        cleared = found->free_number;
        lock.unlock();
        if (cache.frees.hold_up(place.stream, cleared)) continue;
        return;
      }
      any = true;
      Block& block = *cache.parked.remove(found);
      lock.unlock();
      try {
        if (block.unscrubbed) scrub(block, place.stream);
      } catch (...) {
        quietly([&] { shelve_behind(block, place); });
        throw;
      }
      supply_.give_back(block, place);
    }
  });
  return any;
}

void PoolCore::unpark_after_graph() {
  caches_.for_each([&](StreamCache& cache) {
    const std::scoped_lock lock(cache.mutex);
    if (cache.parked.oldest != nullptr) may_unpark_.post(cache);
  });
  settle();
}

}  // namespace cistern::detail
