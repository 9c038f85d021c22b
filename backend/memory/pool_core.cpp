// The paths of an allocation and a free.

#include "backend/memory/pool_core.hpp"

#include <utility>

namespace cistern::detail {
namespace {

// Streams begin to keep no more blocks once the pool holds this much beyond its peak.
constexpr std::size_t kMostKept = std::size_t{512} << 20;

auto time_call(bool wanted, StreamCache& cache) {
  using Clock = std::chrono::steady_clock;
  return Finally{[wanted, &cache, start = wanted ? Clock::now() : Clock::time_point()] {
    if (wanted) cache.nanoseconds += std::chrono::nanoseconds(Clock::now() - start).count();
  }};
}

void hand_out(Block& block, const Need& need, Holder holder) {
  block.requested.store(need.requested, std::memory_order_relaxed);
  block.holder.store(holder, std::memory_order_release);
}

}  // namespace

// The cache is not locked.
Usage PoolCore::charge(const Block& block, StreamCache& cache) {
  const Usage peak = meter_.charge(cache, block.usage());
  sizing_.make_room_for(peak.rounded);
  return peak;
}

// A policy with start-up blocks has said how many it wants, and the tuner counts on their sharing.
void PoolCore::count_fetch(const Block& block, StreamCache& cache, Usage peak) {
  if (!block.cacheable || block.bytes > kLargestSmall || !rules_.warm_up.empty()) return;
  if (supply_.held() > peak.rounded + kMostKept) return;
  const std::scoped_lock lock(cache.mutex);
  quietly([&] { cache.idle.count_fetch(block.bytes); });
}

Block* PoolCore::take_own(const Need& need, const Place& place, Holder holder) {
  StreamCache& cache = place.cache;
  std::unique_lock lock(cache.mutex);
  IdleBins::Bin* const bin = cache.idle.first_filled(need.preferred);
  if (bin == nullptr) return nullptr;
  Block& block = *bin->remove(bin->newest);
  block.count_hit();
  hand_out(block, need, holder);
  if (!UsageMeter::spend_credit(cache, block.usage())) {
    lock.unlock();
    charge(block, cache);
  }
  return &block;
}

Block& PoolCore::take_slowly(const Need& need, const Place& place) {
  settle();
  Block* block = nullptr;
  if (need.cached) block = reclaimer_.take_ready(place, need.preferred);
  if (need.cached && block == nullptr && need.acceptable.most > need.preferred.most) {
    block = reclaimer_.take_ready(place, need.acceptable);
  }
  if (block == nullptr) return grow(need, place);
  block->count_hit();
  if (std::exchange(block->home, &place.cache) != &place.cache) block->free_number = 0;
  return *block;
}

Block& PoolCore::allocate(std::size_t bytes, const Place& place, Holder holder) {
  const auto timer = time_call(setup_.measure_time, place.cache);
  const Need need = sizing_.need(bytes);
  Block* block = need.cached && place.capture_id == 0 ? take_own(need, place, holder) : nullptr;
  if (block == nullptr) {
    block = &(place.capture_id == 0 ? take_slowly(need, place) : take_for_graph(need, place));
    hand_out(*block, need, holder);
    count_fetch(*block, place.cache, charge(*block, place.cache));
  }
  if (setup_.recorder) {
    block->trace_number = setup_.recorder->note_allocation(place.stream_id, bytes);
  }
  if (rules_.check && setup_.has_memory) arm(*block, place);
  return *block;
}

void PoolCore::arm(Block& block, const Place& place) {
  try {
    // Not as part of a graph, which may never run.
    const Place& writer = place.capture_id == 0 ? place : caches_.spare();
    OverrunGuard::arm(block, {device_.get(), writer.stream});
    if (place.capture_id != 0) return spare_stream_.synchronize();
    place.put_behind(block);
  } catch (...) {
    block.guarded = false;
    quietly([&] { free(block, place); });
    throw;
  }
}

// The cache is locked.
void PoolCore::shelve(Block& block, StreamCache& cache) {
  if (block.must_park()) return park(block, cache);
  block.allocated_in.reset();
  block.freed_in.reset();
  block.holder.store(Holder::kCache, std::memory_order_relaxed);
  block.freed_at = milliseconds_.load(std::memory_order_relaxed);
  try {
    idle_bins_.list(cache.idle.add(block));
  } catch (const std::bad_alloc&) {
    park(block, cache);  // until the host has room for its bin
  }
}

void PoolCore::shelve_behind(Block& block, const Place& place) {
  std::unique_lock lock(place.cache.mutex);
  place.order_behind(block);
  shelve(block, place.cache);
  lock.unlock();
  place.publish_order();
}

void PoolCore::release(Block& block, const Place& place) {
  if (place.capture_id != 0) return release_in_graph(block, place);
  std::unique_lock lock(place.cache.mutex);
  meter_.credit(place.cache, block.usage());
  if (!block.cacheable && !block.unscrubbed && !block.pinned()) {
    lock.unlock();
    return supply_.give_back(block, place);
  }
  place.order_behind(block);
  shelve(block, place.cache);
  lock.unlock();
  place.publish_order();
}

void PoolCore::scrub(Block& block, StreamHandle handle) {
  const DeviceStream stream{device_.get(), handle};
  if (std::exchange(block.guarded, false)) guard_.inspect(block, stream);
  if (rules_.wipe) stream.fill(block.address, 0, block.bytes);
  block.unscrubbed = false;
}

void PoolCore::free(Block& block, const Place& place) {
  const auto timer = time_call(setup_.measure_time, place.cache);
  if (setup_.recorder) {
    setup_.recorder->note(TraceEvent::kFree, place.stream_id, block.trace_number);
  }
  block.unscrubbed = rules_.check || rules_.wipe;
  try {
    // What a graph uses is scrubbed when the graph is gone: a replay may read or write it again.
    if (block.unscrubbed && place.capture_id == 0 && !block.pinned()) scrub(block, place.stream);
  } catch (...) {
    release(block, place);
    throw;
  }
  release(block, place);
}

// The block goes home with the free number that it was allocated under: the caller's promise does
// not cover the work of the block's previous owner, which that stream may still be running.
void PoolCore::free_idle(Block& block) {
  StreamCache& home = *block.home;
  const auto timer = time_call(setup_.measure_time, home);
  if (setup_.recorder) setup_.recorder->note(TraceEvent::kFreeIdle, 0, block.trace_number);
  block.unscrubbed = rules_.check || rules_.wipe;
  {
    const std::scoped_lock lock(home.mutex);
    meter_.credit(home, block.usage());
    shelve(block, home);
  }
  settle();
}

void PoolCore::synchronize(const Place& place) {
  std::unique_lock lock(place.cache.mutex);
  const std::uint64_t frees = place.cache.frees.frees();
  place.cache.idle.end_round();
  lock.unlock();
  device_->synchronize(place.stream);
  place.cache.frees.note_finished(frees);
  trace(TraceEvent::kSync, place.stream_id);
}

}  // namespace cistern::detail
