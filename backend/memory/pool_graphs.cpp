// Allocation under stream capture. A graph gets ordinary blocks, pinned for as long as it exists,
// and no memory nodes: so it can be cloned, instantiated twice and relaunched freely.

#include "backend/memory/pool_core.hpp"

namespace cistern::detail {

std::shared_ptr<Graph> PoolCore::graph_of(const Place& place) {
  const std::scoped_lock lock(graphs_mutex_);
  const auto found = graphs_.find(place.capture_id);
  if (found != graphs_.end()) return found->second;
  auto graph = std::make_shared<Graph>();
  device_->after_graph(place.stream, [pool = shared_from_this(), graph, id = place.capture_id] {
    graph->gone = true;
    {
      const std::scoped_lock graphs_lock(pool->graphs_mutex_);
      pool->graphs_.erase(id);
    }
    pool->unpark_after_graph();
  });
  return graphs_[place.capture_id] = graph;
}

Block& PoolCore::take_for_graph(const Need& need, const Place& place) {
  const std::shared_ptr<Graph> graph = graph_of(place);
  // Within a capture a caller's stream is known only by its handle, which proves no order.
  // A guard is written once, so it serves one request.
  if (!place.callers && !rules_.check) {
    const std::scoped_lock lock(place.cache.mutex);
    Block* const reusable = place.cache.parked.find([&](const Block& block) {
      return block.allocated_in == graph && block.freed_in == graph &&
             block.bytes >= need.acceptable.least && block.bytes <= need.acceptable.most;
    });
    if (reusable != nullptr) {
      reusable->count_hit();
      return *place.cache.parked.remove(reusable);
    }
  }

  const Place& spare = caches_.spare();
  Block& block = take_slowly(need, spare);
  try {
    if (block.free_number != 0) synchronize(spare);
  } catch (...) {
    shelve_behind(block, spare);
    throw;
  }
  block.free_number = 0;
  block.allocated_in = graph;
  return block;
}

void PoolCore::release_in_graph(Block& block, const Place& place) {
  std::shared_ptr<Graph> graph;
  std::exception_ptr failure;
  try {
    if (place.capture_id != kBrokenCapture) graph = graph_of(place);
  } catch (...) {
    failure = std::current_exception();
    graph = std::make_shared<Graph>();  // nobody will say when it is gone, so it never is
  }
  const std::scoped_lock lock(place.cache.mutex);
  meter_.credit(place.cache, block.usage());
  // A block from before the capture may also be in use by work that was submitted before it.
  if (!block.allocated_in || block.allocated_in != graph) place.order_behind(block);
  block.home = &place.cache;
  block.freed_in = graph;
  shelve(block, place.cache);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace cistern::detail
