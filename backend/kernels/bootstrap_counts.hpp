#pragma once

#include <atomic>
#include <cstdint>

#include <cistern/bootstrap_statistics.hpp>

namespace cistern::detail {

// What the host knows of one device's bootstraps.
class BootstrapCounts {
 public:
  void add(std::uint32_t ciphertexts, bool merged) {
    ciphertexts_ += ciphertexts;
    ++(merged ? merged_calls_ : other_calls_);
  }

  // Only the device knows how many batches the merged calls made.
  [[nodiscard]] BootstrapStatistics with(std::uint64_t merged_batches) const {
    const std::uint64_t merged = merged_calls_;
    const std::uint64_t others = other_calls_;
    return {ciphertexts_, merged + others, merged, merged_batches + others};
  }

 private:
  std::atomic<std::uint64_t> ciphertexts_ = 0;
  std::atomic<std::uint64_t> merged_calls_ = 0;
  std::atomic<std::uint64_t> other_calls_ = 0;
};

}  // namespace cistern::detail
