// What a pool does when no idle block is ready: grow, make room, and at last refuse.

#include <thread>

#include "backend/memory/pool_core.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

// Other threads may take the room that one has just made, or be about to give some back.
constexpr int kAttempts = 64;

std::size_t excess(std::size_t bytes, std::size_t over) { return bytes - std::min(bytes, over); }

}  // namespace

Block* PoolCore::take_new(std::size_t bytes, const Need& need, const Place& place,
                          BlockSupply::Reason reason) {
  Block* const block = supply_.take(bytes, place.stream, reason);
  if (block == nullptr) return nullptr;
  // No class would ever ask for an unrounded block.
  block->cacheable = need.cached && bytes >= need.preferred.least;
  return block;
}

Block* PoolCore::borrow(const Need& need, const Place& place) {
  Block* const block = need.cached ? reclaimer_.take_waiting(place, need.acceptable) : nullptr;
  if (block == nullptr) return nullptr;
  block->count_hit();
  supply_.table().count_wait(block->bytes);
  return block;
}

// Null if the block cannot be had without holding more than `limit`.
Block* PoolCore::grow_within(std::size_t limit, std::size_t bytes, const Need& need,
                             const Place& place) {
  const std::size_t room = excess(limit, bytes);
  for (int attempt = 0; attempt < kAttempts && bytes <= limit; ++attempt) {
    if (!reclaimer_.shed(place, excess(supply_.held(), room))) reclaimer_.drain(place, room, {});
    // A capture grows on the spare stream, which must never wait.
    if (supply_.held() > room && &place != &caches_.spare()) {
      if (Block* const block = borrow(need, place)) return block;
      if (meter_.live().rounded > room) return nullptr;
      if (flush(place, room)) supply_.table().count_wait(bytes);
    }
    if (supply_.held() <= room) {
      Block* block = take_new(bytes, need, place);
      if (block == nullptr && supply_.held() <= room) block = grow_in_full_heap(bytes, need, place);
      if (block == nullptr && supply_.held() <= room) {
        block = take_new(bytes, need, place, BlockSupply::Reason::kLastResort);
      }
      if (block != nullptr || supply_.held() <= room) return block;
    }
    std::this_thread::yield();
  }
  return nullptr;
}

// The card is full, or the heap has reserved all that the cap allows.
Block* PoolCore::grow_in_full_heap(std::size_t bytes, const Need& need, const Place& place) {
  // On the spare stream, finished blocks become free for everyone.
  reclaimer_.drain(caches_.spare(), 0, {});
  reclaimer_.drain(place, 0, {});
  trim_heap();
  Block* block = take_new(bytes, need, place);
  if (block != nullptr || &place == &caches_.spare()) return block;
  if (Block* const borrowed = borrow(need, place)) return borrowed;

  block = take_behind_others(bytes, need, place);
  if (block == nullptr) {
    // The driver can rearrange only the memory whose frees have finished.
    device_->synchronize(place.stream);
    trim_heap();
    block = take_behind_others(bytes, need, place);
  }
  if (block != nullptr) supply_.table().count_wait(block->bytes);
  return block;
}

// The driver reuses a pending free for a stream that waits for it. So `place` waits for one stream
// after another.
Block* PoolCore::take_behind_others(std::size_t bytes, const Need& need, const Place& place) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    flush(place, 0);
    const std::uint64_t returns = supply_.returns_ended();
    Block* block = take_new(bytes, need, place);
    caches_.for_each([&](StreamCache& cache) {
      const std::uint64_t number = cache.last_return;
      if (block != nullptr || &cache == &place.cache || cache.frees.known_finished(number)) return;
      if (cache.frees.hold_up(place.stream, number)) block = take_new(bytes, need, place);
    });
    if (block != nullptr || supply_.returns_begun() == returns) return block;
    std::this_thread::yield();
  }
  return nullptr;
}

// The limit is the peak requested with some slack, or the most that has had to be held, since work
// that is still queued needs blocks too. False if too few idle blocks are ready to keep to it.
bool PoolCore::stay_lean(std::size_t bytes, const Need& need, const Place& place) {
  const std::size_t peak = meter_.peak({need.requested, bytes}).requested;
  const std::size_t limit = std::max(peak + Sizing::lean_slack(peak), most_needed_.load());
  return reclaimer_.shed(place, excess(supply_.held() + bytes, limit));
}

Block& PoolCore::grow(const Need& need, const Place& place) {
  profile_mark("miss", need.requested);
  const std::size_t bytes = sizing_.new_block_bytes(need);
  const bool needs_more = rules_.lean && !stay_lean(bytes, need, place);

  Block* block = nullptr;
  for (const std::size_t limit :
       {std::min(rules_.budget_bytes, supply_.limit()), supply_.limit()}) {
    block = grow_within(limit, bytes, need, place);
    if (block == nullptr && need.unrounded < bytes) {
      block = grow_within(limit, need.unrounded, need, place);
    }
    if (block != nullptr || limit == supply_.limit()) break;
  }
  if (block == nullptr) refuse(need, bytes);
  // Threads that grow at once pass the limit too. If that raised it, it would creep up for ever.
  if (needs_more) raise_to(most_needed_, supply_.held());

  // The driver's allocation, or the wait, is itself part of this stream's work.
  try {
    place.put_behind(*block);
  } catch (...) {
    quietly([&] { shelve_behind(*block, place); });
    throw;
  }
  return *block;
}

void PoolCore::refuse(const Need& need, std::size_t bytes) {
  // The work may fit when it is tried again with no block lent.
  if (need.unrounded <= supply_.limit()) sizing_.make_room_for(supply_.limit());
  const bool capped = rules_.cap_bytes < device_->info().memory_bytes;
  const auto reserved = supply_.reserved();
  throw OutOfMemory(concat(
      "cannot allocate ", format_size(need.requested), " (bucket ", format_size(bytes), ") on ",
      device_->info().name, ": the pool holds ", format_size(supply_.held()), ", of which ",
      format_size(meter_.live().rounded), " is in use, and ",
      capped ? "its cap is " : "the device has ", format_size(supply_.limit()),
      reserved ? concat("; the driver has reserved ", format_size(reserved->now), " for it") : ""));
}

}  // namespace cistern::detail
