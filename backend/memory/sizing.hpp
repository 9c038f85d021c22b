#pragma once

#include <array>
#include <atomic>
#include <bit>

#include "backend/memory/cache/block.hpp"
#include "backend/memory/policy/policy_rules.hpp"
#include "backend/support/bytes.hpp"

namespace cistern::detail {

// What a policy makes of one request.
struct Need {
  std::size_t requested;
  std::size_t unrounded;  // with the guard of +check
  Fit preferred;          // taken as soon as it is found
  Fit acceptable;         // better than a miss
  bool cached;
};

class Sizing {
 public:
  // `limit` is the most that the pool could ever hold.
  Sizing(const PolicyRules& rules, std::size_t limit);

  [[nodiscard]] Need need(std::size_t bytes) const;
  // The size to take from the device when no idle block fits.
  [[nodiscard]] std::size_t new_block_bytes(const Need& need);

  // So many bytes have been live, or were wanted, at one time. From now on blocks pass their
  // buckets by so little that the same work, all stretched, leaves half of its spare room: it fits
  // again.
  void make_room_for(std::size_t peak);

  // What a lean pool may hold beyond a peak. A tenth of a small one is too little for many sizes.
  [[nodiscard]] static std::size_t lean_slack(std::size_t peak) {
    return std::max(peak / 10, kMiB);
  }

 private:
  static constexpr std::size_t kCellsPerOctave = 16;

  const PolicyRules& rules_;
  std::size_t limit_;
  std::atomic<double> stretch_;  // the most times its bucket that a block may be; it never rises
  // A lean pool's classes: the first size seen in each cell of a geometric grid, and if a larger
  // one comes, the cell's upper edge. A few fixed sizes get no padding, and drifting ones few
  // classes.
  std::array<std::atomic<std::size_t>, std::bit_width(kLargestSmall) * kCellsPerOctave>
      first_seen_{};
};

}  // namespace cistern::detail
