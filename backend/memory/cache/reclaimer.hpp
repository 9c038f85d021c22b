#pragma once

#include "backend/memory/cache/bin_directory.hpp"
#include "backend/memory/cache/block_supply.hpp"

namespace cistern::detail {

// Gets idle blocks out of any stream's cache, for another stream or back to the device.
// A quick search leaves streams the blocks that they keep, and among very many may overlook others.
class Reclaimer {
 public:
  Reclaimer(const Place& spare, BinDirectory& bins, BlockSupply& supply)
      : spare_(spare), bins_(bins), supply_(supply) {}

  // The smallest block that the stream can use at once, or null. The search is quick.
  [[nodiscard]] Block* take_ready(const Place& at, Fit fit) const { return take(at, fit, false); }
  // The same, but it may be one with work pending, which the stream is made to wait for.
  [[nodiscard]] Block* take_waiting(const Place& at, Fit fit) const { return take(at, fit, true); }

  // Gives back so many bytes of ready blocks, or else returns false. The largest go first, so that
  // few calls miss for each byte saved. The search is quick.
  bool shed(const Place& place, std::size_t bytes) const;

  struct Terms {
    bool waits = false;  // also those with work pending, which `place` is made to wait for
    std::int64_t freed_before = INT64_MAX;
    Urgency urgency = Urgency::kNow;
  };
  // Gives blocks back until at most `limit` bytes are held. False if there were none.
  bool drain(const Place& place, std::size_t limit, Terms terms) const;

 private:
  Block* take(const Place& place, Fit fit, bool waits,
              BinDirectory::Order order = BinDirectory::Order::kSmallestFirst) const;

  const Place& spare_;
  BinDirectory& bins_;
  BlockSupply& supply_;
};

}  // namespace cistern::detail
