#include "backend/memory/cache/block_supply.hpp"

#include <algorithm>

#include "backend/support/bytes.hpp"
#include "backend/support/quietly.hpp"

namespace cistern::detail {
namespace {

HeapOptions heap_options(const PolicyRules& rules, const DeviceInfo& device) {
  const auto memory = static_cast<double>(device.memory_bytes);
  return {.synchronous = rules.synchronous,
          .keep_bytes = rules.keep_share ? static_cast<std::size_t>(*rules.keep_share * memory)
                                         : rules.keep_bytes,
          // Under a cache, the pool decides when a stream has to wait.
          .may_join_streams = !rules.cached,
          // A whole step to spare, or the gaps between blocks would eat into a small cap.
          .most_bytes = rules.cap_bytes < device.memory_bytes
                            ? round_up(rules.cap_bytes, kReservationStep) + kReservationStep
                            : SIZE_MAX};
}

}  // namespace

BlockSupply::BlockSupply(Device& device, const PolicyRules& rules, const std::string& pool_name)
    : device_(device),
      options_(heap_options(rules, device.info())),
      heap_(device.create_heap(options_)),
      limit_(std::min(rules.cap_bytes, device.info().memory_bytes)),
      held_counter_("held bytes, " + pool_name) {
  if (options_.most_bytes != SIZE_MAX && heap_->reserved()) {
    second_ = device.create_heap({.keep_bytes = 0, .may_join_streams = false});
  }
}

std::optional<Reserved> BlockSupply::reserved() {
  const auto first = heap_->reserved();
  if (!first || !second_) return first;
  // This is asked after each allocation, so it sees the peak.
  const std::size_t now = first->now + second_->reserved().value_or(Reserved{}).now;
  raise_to(peak_reserved_, std::max(now, first->peak));
  return Reserved{now, peak_reserved_};
}

void BlockSupply::trim() {
  heap_->trim();
  if (second_) second_->trim();
}

void* BlockSupply::allocate(std::size_t bytes, StreamHandle stream, bool second) {
  if (!second_) return heap_->allocate(bytes, stream);
  const auto reserved_now = [&] { return reserved().value_or(Reserved{}).now; };
  const std::size_t before = reserved_now();
  if (second && before + round_up(bytes, kReservationStep) > options_.most_bytes) return nullptr;
  void* const address = heap(second).allocate(bytes, stream);
  if (address == nullptr || reserved_now() <= std::max(options_.most_bytes, before)) return address;
  // The first heap has ignored its limit, or has grown while the second has blocks.
  heap(second).free(address, stream);
  device_.synchronize(stream);
  heap(second).trim();
  return nullptr;
}

Block* BlockSupply::take(std::size_t bytes, StreamHandle stream, Reason reason) {
  std::size_t held = held_;
  do {
    if (bytes > limit_ - held) return nullptr;
  } while (!held_.compare_exchange_weak(held, held + bytes));
  const bool second = second_ && reason == Reason::kLastResort;
  void* address = nullptr;
  Block* block = nullptr;
  const Finally undo{[&] {
    if (block != nullptr) return;
    held_ -= bytes;
    if (address != nullptr) quietly([&] { heap(second).free(address, stream); });
  }};
  address = allocate(bytes, stream, second);
  if (address == nullptr) return nullptr;
  block = &table_.add(address, bytes, reason != Reason::kWarmUp);
  block->in_second_heap = second;
  raise_to(peak_held_, held = held_);
  raise_to(recent_peak_, held);
  held_counter_.sample(held);
  return block;
}

void BlockSupply::give_back(Block& block, const Place& place) {
  void* const address = block.address;
  const std::size_t bytes = block.bytes;
  DeviceHeap& source = heap(block.in_second_heap);
  table_.remove(block);  // first, because the heap may hand the address out again at once
  ++returns_begun_;
  const Finally end{[&] { ++returns_ended_; }};
  held_counter_.sample(held_ -= bytes);
  source.free(address, place.stream);
  if (options_.may_join_streams && options_.most_bytes == SIZE_MAX) return;
  std::unique_lock lock(place.cache.mutex);
  place.cache.last_return = place.cache.frees.next_free();
  lock.unlock();
  place.publish_order();
}

}  // namespace cistern::detail
