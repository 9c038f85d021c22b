#pragma once

#include <algorithm>
#include <cstdint>

#include "backend/support/bytes.hpp"

namespace cistern::detail {

// How multi_bit_pair cuts its steps into rounds. The constants are measured on an H200; other
// values change the speed, and never the result.
struct RoundSchedule {
  static constexpr std::uint32_t kItemsPerStep = 16;
  static constexpr std::uint32_t kMostBundles = 2112;  // in a round

  bool apart;            // the chains and the makers each have multiprocessors to themselves
  std::uint32_t makers;  // blocks that make bundles beside the chains
  std::uint32_t growth;  // how many times longer a round is than the one before
  std::uint32_t most_steps;
  std::uint32_t first_steps;

  RoundSchedule(std::uint32_t positions, std::uint32_t steps, std::uint32_t multiprocessors)
      : apart(4 * positions <= multiprocessors),
        growth(positions <= 4 ? 3 : 2),
        most_steps(std::min(kMostBundles / positions, steps)) {
    // Bundles take 64 KiB for each ciphertext and step, and those of two rounds exist at once.
    if (8 * positions <= 3 * multiprocessors) {
      // The makers stay for the whole round, in the room that the chains leave. More than are
      // needed would only crowd the chains' reads, and with equal shares they finish together.
      makers = apart ? std::min(multiprocessors / 2 * 2 - 2 * positions, 48 + 4 * positions)
                     : 2 * (multiprocessors - positions);
      const std::uint32_t share =
          divide_up((apart ? 512 : 1000) / positions * kItemsPerStep, makers);
      most_steps = std::clamp(share * makers / kItemsPerStep, 1U, most_steps);
    } else {
      // One item each, taken up wherever there is room.
      most_steps = std::min(25U, most_steps);
      makers = most_steps * kItemsPerStep;
    }
    first_steps = std::min(most_steps, positions <= 8 ? 8U : 16U);

    // The steps may run out while the rounds are still growing.
    std::uint32_t longest = first_steps;
    for (std::uint32_t left = steps - longest; longest < std::min(most_steps, left);
         left -= longest)
      longest = std::min(steps_after(longest), left);
    most_steps = longest;
  }

  [[nodiscard]] std::uint32_t steps_after(std::uint32_t last) const {
    return std::min(most_steps, last * growth);
  }
};

}  // namespace cistern::detail
