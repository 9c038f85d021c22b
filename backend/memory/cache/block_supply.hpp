#pragma once

#include <atomic>

#include "backend/device/device.hpp"
#include "backend/memory/cache/block_table.hpp"
#include "backend/memory/cache/stream_cache.hpp"
#include "backend/memory/policy/policy_rules.hpp"
#include "backend/support/profiling.hpp"

namespace cistern::detail {

// Acts at the end of its scope, also after an exception.
template <class Action>
struct Finally {
  Action action;
  ~Finally() { action(); }
};
template <class Action>
Finally(Action) -> Finally<Action>;

// Where a pool's blocks come from and go back to: the device's heap, under the cap.
// A cap brings a second heap as the last resort: the first may have no more addresses than its
// limit, and then one block in their middle leaves no gap for a large one.
class BlockSupply {
 public:
  BlockSupply(Device& device, const PolicyRules& rules, const std::string& pool_name);

  enum class Reason { kWarmUp, kMiss, kLastResort };
  // Null if the cap or the device has no room.
  [[nodiscard]] Block* take(std::size_t bytes, StreamHandle stream, Reason reason);
  // In the order of `place`, whose cache is not locked. It becomes that cache's `last_return`,
  // unless the driver makes streams wait by itself.
  void give_back(Block& block, const Place& place);
  [[nodiscard]] std::uint64_t returns_begun() const { return returns_begun_; }
  [[nodiscard]] std::uint64_t returns_ended() const { return returns_ended_; }

  // The most that could ever be held.
  [[nodiscard]] std::size_t limit() const { return limit_; }
  [[nodiscard]] std::size_t held() const { return held_; }
  [[nodiscard]] std::size_t peak_held() const { return peak_held_; }
  // The most that was held since this was last called.
  [[nodiscard]] std::size_t take_recent_peak() { return recent_peak_.exchange(held_); }
  // Of all the heaps.
  [[nodiscard]] std::optional<Reserved> reserved();
  // Gives the card what the heaps have to spare.
  void trim();
  [[nodiscard]] DeviceHeap& heap(bool second = false) { return *(second ? second_ : heap_); }
  [[nodiscard]] BlockTable& table() { return table_; }

 private:
  void* allocate(std::size_t bytes, StreamHandle stream, bool second);

  Device& device_;
  HeapOptions options_;
  std::unique_ptr<DeviceHeap> heap_;
  std::unique_ptr<DeviceHeap> second_;
  std::size_t limit_;
  BlockTable table_;
  std::atomic<std::size_t> held_ = 0;
  std::atomic<std::size_t> peak_held_ = 0;
  std::atomic<std::size_t> recent_peak_ = 0;
  std::atomic<std::size_t> peak_reserved_ = 0;
  std::atomic<std::uint64_t> returns_begun_ = 0;
  std::atomic<std::uint64_t> returns_ended_ = 0;
  ProfileCounter held_counter_;
};

}  // namespace cistern::detail
