#pragma once

#include <algorithm>
#include <cstdint>

#include "backend/support/bytes.hpp"

namespace cistern::detail {

// How multi_bit_pair cuts its steps into rounds. The constants are measured on an H200; other
// values change the speed, and never the result.
struct RoundSchedule {
  static constexpr std::uint32_t kItemsPerStep = 16;

  bool apart;            // the chains and the makers each have multiprocessors to themselves
  std::uint32_t makers;  // blocks that make bundles beside the chains
  std::uint32_t growth;  // how many steps the makers get through while a chain does one
  std::uint32_t most_steps;
  std::uint32_t first_steps;

  RoundSchedule(std::uint32_t positions, std::uint32_t steps, std::uint32_t multiprocessors)
      : apart(4 * positions <= multiprocessors),
        makers(apart ? multiprocessors / 2 * 2 - 2 * positions : 2 * multiprocessors),
        growth(std::max(2U, 36 / (positions + 5))) {
    // The bundles of two rounds exist at once, at 64 KiB for each ciphertext and step.
    const std::uint32_t bundles = apart ? 512 : 2048;
    // Makers that all get the same number of items finish together.
    const std::uint32_t items = divide_up(bundles / positions * kItemsPerStep, makers);
    most_steps = std::clamp(items * makers / kItemsPerStep, 1U, std::min(steps, 4000 / positions));
    first_steps = std::min(most_steps, positions <= 8 ? 8U : 16U);
  }

  [[nodiscard]] std::uint32_t steps_after(std::uint32_t last) const {
    return std::min(most_steps, last * growth);
  }
};

}  // namespace cistern::detail
