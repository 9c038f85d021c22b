#pragma once

#include "backend/kernels/accumulator.hpp"
#include "cuda/fft/team_fft.cuh"

// What the kernels for N = 2048, k = 1 and one level have in common.
namespace cistern::detail {

using NarrowTorus = Accumulator<std::uint32_t>;

inline bool is_tuned_shape(const BootstrapShape& shape, std::uint32_t group_size) {
  return shape.polynomial_size == kTeamPolynomial && shape.glwe_dimension == 1 &&
         shape.group_size == group_size && has_narrow_accumulator(shape);
}

// NarrowTorus::digit for a thread whose coefficients all have the same parity.
class DigitMaker {
 public:
  CISTERN_DEVICE DigitMaker(std::uint32_t base_log, std::uint32_t index)
      : dropped_(32 - base_log),
        rounding_((1U << (dropped_ - 1)) - index % 2),
        offset_(0x1p52 + (1U << (base_log - 1))) {}

  // On the conversion unit.
  CISTERN_DEVICE double converted(std::uint32_t word) const {
    return static_cast<std::int32_t>(word + rounding_) >> dropped_;
  }

  // On the FP64 pipe: the digit, made positive, becomes the low mantissa bits of 2^52.
  CISTERN_DEVICE double assembled(std::uint32_t word) const {
    return __hiloint2double(0x43300000, (word + (rounding_ + 0x80000000)) >> dropped_) - offset_;
  }

 private:
  std::uint32_t dropped_;
  std::uint32_t rounding_;
  double offset_;
};

// coefficient_at for interleaved accumulators of kBytes in all, addressed in bytes: that saves the
// scaling of an index in the kernels' busiest integer code.
template <std::uint32_t kBytes>
CISTERN_DEVICE std::uint32_t word_at_byte(const void* accumulators, std::uint32_t byte) {
  const std::uint32_t word = *reinterpret_cast<const std::uint32_t*>(
      static_cast<const char*>(accumulators) + byte % kBytes);
  return (byte & kBytes) != 0 ? 0 - word : word;
}

// Coefficients 0 to kPoints - 1 of a thread are the real parts of its points, and the rest the
// imaginary parts.
template <int kPoints>
CISTERN_DEVICE double& part(Complex (&x)[kPoints], int coefficient) {
  return coefficient < kPoints ? x[coefficient].re : x[coefficient - kPoints].im;
}

}  // namespace cistern::detail
