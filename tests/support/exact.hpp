#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/scheme/shapes.hpp"

// The operations in exact integers, written for clarity. They reproduce TFHE-rs's published
// vectors, and so serve as the oracle for the kernels.
namespace cistern::test {

using Words = std::vector<std::uint64_t>;
using WordSpan = std::span<const std::uint64_t>;

// sum += a b modulo X^N + 1
void add_polynomial_product(std::span<std::uint64_t> sum, WordSpan a, WordSpan b);

Words exact_keyswitch(const detail::KeyswitchShape& shape, WordSpan key, WordSpan lwe);

// Returns the final accumulator, a GLWE ciphertext.
Words exact_blind_rotation(const detail::BootstrapShape& shape, WordSpan key, WordSpan table,
                           WordSpan lwe);

Words extract_first_sample(const detail::BootstrapShape& shape, WordSpan glwe);

}  // namespace cistern::test
