#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/support/text.hpp"

namespace cistern::detail {

// 16 million ciphertexts of the usual size are 256 GiB.
inline constexpr std::size_t kLargestBatch = std::size_t{1} << 24;
inline constexpr std::uint32_t kLargestDimension = std::uint32_t{1} << 20;

// The words in a batch of ciphertexts. Refuses one past the limits.
inline std::size_t batch_words(std::uint32_t dimension, std::size_t count) {
  require(dimension >= 1 && dimension <= kLargestDimension,
          "a ciphertext's dimension must be 1 to ", kLargestDimension, ", not ", dimension);
  require(count <= kLargestBatch, "a batch holds at most ", kLargestBatch, " ciphertexts, not ",
          count);
  return count * (dimension + 1);
}

}  // namespace cistern::detail
