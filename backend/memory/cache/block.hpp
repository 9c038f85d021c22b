#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace cistern::detail {

struct StreamCache;

template <class Number>
void raise_to(std::atomic<Number>& level, Number value) {
  for (Number seen = level; seen < value && !level.compare_exchange_weak(seen, value);) {
  }
}

// Larger blocks are few, but have most of the bytes.
inline constexpr std::size_t kLargestSmall = std::size_t{16} << 20;

// One stream capture, and then the graph that came of it.
struct Graph {
  std::atomic<bool> gone = false;
};

enum class Holder : std::uint8_t { kCache, kGraph, kBuffer, kCaller };

// Live bytes: as asked for, and as served.
struct Usage {
  std::size_t requested = 0;
  std::size_t rounded = 0;

  template <class Operation>
  [[nodiscard]] Usage with(Usage other, const Operation& each) const {
    return {each(requested, other.requested), each(rounded, other.rounded)};
  }
  void operator+=(Usage other) { *this = with(other, std::plus{}); }
  void operator-=(Usage other) { *this = with(other, std::minus{}); }
  [[nodiscard]] bool covers(Usage other) const {
    return requested >= other.requested && rounded >= other.rounded;
  }
};

// A piece of memory taken from the device layer. One thread or cache has it at a time; the atomics
// are for statistics and for bad frees, which look from outside.
struct alignas(64) Block {
  void* address = nullptr;
  std::size_t bytes = 0;
  std::atomic<Holder> holder = Holder::kCache;
  std::atomic<std::size_t> requested = 0;
  std::atomic<std::uint64_t> hits = 0;

  bool in_second_heap = false;
  bool cacheable = true;
  bool guarded = false;     // by +check
  bool unscrubbed = false;  // freed, but +check or +wipe has yet to see it
  std::uint64_t trace_number = 0;

  // The stream that had it last, and the place among that stream's frees after which no earlier
  // work can be using it. 0 means that none can be now.
  StreamCache* home = nullptr;
  std::uint64_t free_number = 0;
  std::int64_t freed_at = 0;  // in milliseconds of the idle sweep
  Block* older = nullptr;
  Block* newer = nullptr;

  // The graphs that keep it from being reused.
  std::shared_ptr<Graph> allocated_in;
  std::shared_ptr<Graph> freed_in;

  [[nodiscard]] Usage usage() const { return {requested.load(std::memory_order_relaxed), bytes}; }
  void count_hit() {
    hits.store(hits.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  [[nodiscard]] bool pinned() const {
    return (allocated_in && !allocated_in->gone) || (freed_in && !freed_in->gone);
  }
  // There is something left to do to it once its work has finished.
  [[nodiscard]] bool unsettled() const { return unscrubbed || !cacheable; }
  [[nodiscard]] bool must_park() const { return unsettled() || pinned(); }
};

// Blocks in the order of their frees. It links them to each other, so adding one cannot fail.
struct BlockList {
  Block* oldest = nullptr;
  Block* newest = nullptr;

  // A block that no work can be using counts as the oldest, where other streams look first.
  void add(Block& block) {
    const bool as_oldest = block.free_number == 0;
    block.older = as_oldest ? nullptr : newest;
    block.newer = as_oldest ? oldest : nullptr;
    (block.older != nullptr ? block.older->newer : oldest) = &block;
    (block.newer != nullptr ? block.newer->older : newest) = &block;
  }

  Block* remove(Block* block) {
    (block->older != nullptr ? block->older->newer : oldest) = block->newer;
    (block->newer != nullptr ? block->newer->older : newest) = block->older;
    return block;
  }

  // The oldest that suits, or null.
  template <class Suits>
  [[nodiscard]] Block* find(const Suits& suits) const {
    Block* block = oldest;
    while (block != nullptr && !suits(*block)) block = block->newer;
    return block;
  }
};

// The block sizes that may serve a request.
struct Fit {
  std::size_t least;
  std::size_t most;
};

}  // namespace cistern::detail
