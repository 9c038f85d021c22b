#pragma once

#include <cstdint>

namespace cistern {

/// The bootstraps that this process has run on one device, through any context. They are exact once
/// the device has finished. A graph's count once, as it is captured. Squashing does not count.
struct BootstrapStatistics {
  std::uint64_t ciphertexts = 0;
  std::uint64_t calls = 0;
  std::uint64_t merged_calls = 0;  ///< Those that went into batches with whatever else was ready.
  std::uint64_t batches = 0;       ///< Each of the other calls is one.

  /// How many ciphertexts really ran together.
  [[nodiscard]] double mean_batch() const {
    return batches > 0 ? static_cast<double>(ciphertexts) / static_cast<double>(batches) : 0;
  }
};

}  // namespace cistern
