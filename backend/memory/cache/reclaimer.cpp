#include "backend/memory/cache/reclaimer.hpp"

#include <vector>

namespace cistern::detail {
namespace {

using Bin = IdleBins::Bin;
using enum BinDirectory::Order;

constexpr Fit kAnySize{0, SIZE_MAX};
constexpr BinDirectory::Reach kEverywhere{};
constexpr BinDirectory::Reach kQuickReach{.each_size = 32, .in_all = 128};

// A bin that had a block. A search only notes these, since it must not call the device.
struct Offer {
  StreamCache* cache;
  std::size_t bytes;
};

// A graph may be replayed on any stream, so a capture has no claim on its own stream's order.
bool is_known_ready(const Place& place, const Bin& bin) {
  return (bin.cache == &place.cache && place.capture_id == 0) ||
         bin.cache->frees.known_finished(bin.oldest->free_number);
}

// The bin's oldest block, or null. The cache is unlocked while the device is asked, so the bin is
// looked at again afterwards.
Block* take_offer(const Place& place, const Offer& offer, Reclaimer::Terms terms) {
  FreeTracker& frees = offer.cache->frees;
  for (std::uint64_t cleared = 0;;) {
    std::unique_lock lock(offer.cache->mutex);
    Bin* const bin = offer.cache->idle.first_filled({offer.bytes, offer.bytes});
    if (bin == nullptr || bin->oldest->freed_at >= terms.freed_before) return nullptr;
    const std::uint64_t free = bin->oldest->free_number;
    if (free <= cleared || is_known_ready(place, *bin)) return bin->remove(bin->oldest);
    if (std::exchange(cleared, free) != 0) return nullptr;
    lock.unlock();
    const bool ready =
        terms.waits ? frees.hold_up(place.stream, free) : frees.has_finished(free, terms.urgency);
    if (!ready) return nullptr;
  }
}

}  // namespace

Block* Reclaimer::take(const Place& place, Fit fit, bool waits, BinDirectory::Order order) const {
  Block* block = nullptr;
  std::vector<Offer> unsure;
  bins_.search(fit, order, waits ? kEverywhere : kQuickReach, [&](Bin& bin) {
    if (!waits && bin.cache->idle.keeps(bin)) return false;
    if (is_known_ready(place, bin)) block = bin.remove(bin.oldest);
    if (block == nullptr) unsure.push_back({bin.cache, bin.bytes});
    return block != nullptr;
  });
  for (auto offer = unsure.begin(); block == nullptr && offer != unsure.end(); ++offer) {
    block = take_offer(place, *offer, {.waits = waits, .urgency = Urgency::kCanWait});
  }
  return block;
}

bool Reclaimer::shed(const Place& place, std::size_t bytes) const {
  while (bytes > 0) {
    Block* const block = take(place, kAnySize, false, kLargestFirst);
    if (block == nullptr) break;
    bytes -= std::min(bytes, block->bytes);
    // Behind the work of `place`, its memory would be of no use to other streams.
    const bool finished = block->home->frees.known_finished(block->free_number);
    supply_.give_back(*block, finished ? spare_ : place);
  }
  return bytes == 0;
}

bool Reclaimer::drain(const Place& place, std::size_t limit, Terms terms) const {
  std::vector<Offer> offers;
  bins_.search(kAnySize, kLargestFirst, kEverywhere, [&](const Bin& bin) {
    offers.push_back({bin.cache, bin.bytes});
    return false;
  });
  bool any = false;
  for (const Offer& offer : offers) {
    for (; supply_.held() > limit; any = true) {
      Block* const block = take_offer(place, offer, terms);
      if (block == nullptr) break;
      supply_.give_back(*block, place);
    }
  }
  return any;
}

}  // namespace cistern::detail
