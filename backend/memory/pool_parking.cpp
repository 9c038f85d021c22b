// Freed blocks that cannot go to the idle bins yet: a graph pins them, or they were freed with no
// stream to scrub them or give them back on. The spare stream does that once their work is done.

#include "backend/memory/pool_core.hpp"

namespace cistern::detail {

// The cache is locked.
void PoolCore::park(Block& block, StreamCache& cache) {
  const bool pinned = block.pinned();
  block.holder.store(pinned ? Holder::kGraph : Holder::kCache, std::memory_order_relaxed);
  cache.parked.push_back(&block);
  if (!pinned) may_unpark_ = true;
}

// Shelves the blocks that need nothing more, and returns one that does and whose work is done.
Block* PoolCore::take_parked(StreamCache& cache) {
  auto& parked = cache.parked;
  for (std::size_t i = parked.size(); i-- > 0;) {
    Block& block = *parked[i];
    if (block.pinned()) continue;
    block.holder.store(Holder::kCache, std::memory_order_relaxed);
    if (block.unsettled() && !cache.frees.has_finished(block.free_number)) {
      may_unpark_ = true;
      continue;
    }
    parked[i] = parked.back();
    parked.pop_back();
    if (block.unsettled()) return &block;
    shelve(block, cache);
  }
  return nullptr;
}

void PoolCore::unpark() {
  const Place& spare = caches_.spare();
  const auto shelve_on_spare = [&](Block& block) {
    const std::scoped_lock lock(spare.cache.mutex);
    spare.order_behind(block);
    shelve(block, spare.cache);
  };
  may_unpark_ = false;
  while (true) {
    Block* block = nullptr;
    try {
      caches_.scan([&](StreamCache& cache) { return (block = take_parked(cache)) != nullptr; });
      if (block == nullptr) return;
      if (block->unscrubbed) {
        scrub(*block, spare.stream);
        spare_stream_.synchronize();
      }
    } catch (...) {
      may_unpark_ = true;
      if (block != nullptr) shelve_on_spare(*block);
      throw;
    }
    block->cacheable ? shelve_on_spare(*block) : supply_.give_back(*block, spare.stream);
  }
}

}  // namespace cistern::detail
