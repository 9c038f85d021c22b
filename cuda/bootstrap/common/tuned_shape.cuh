#pragma once

#include "backend/kernels/accumulator.hpp"
#include "backend/kernels/calls.hpp"
#include "cuda/dispatch/bootstrap_variant.hpp"
#include "cuda/dispatch/step_work.hpp"
#include "cuda/fft/team_fft.cuh"

// What the kernels for N = 2048, k = 1 and one level have in common.
namespace cistern::detail {

using NarrowTorus = Accumulator<std::uint32_t>;

inline constexpr int kGgswPoints = 4 * kTeamPoints;

inline bool is_tuned_shape(const BootstrapShape& shape, std::uint32_t group_size) {
  return shape.polynomial_size == kTeamPolynomial && shape.glwe_dimension == 1 &&
         shape.group_size == group_size && has_narrow_accumulator(shape);
}

// The pace of a kernel whose step takes `kClocks` on Hopper whatever its batch, and in which a
// multiprocessor does the work of `kHalves` / 2 ciphertexts. `kEachCall` is as in Pace.
template <std::uint32_t kGroup, std::uint32_t kHalves, int kClocks, std::uint32_t kEachCall = 0>
std::optional<Pace> steady_pace(const BootstrapShape& shape, std::uint32_t /*count*/,
                                const Card& card) {
  if (!is_tuned_shape(shape, kGroup)) return std::nullopt;
  const StepWork work(shape);
  return Pace{std::max(card.multiprocessors * kHalves / 2, 1U),
              card.clocks(kClocks, (work.chain + work.bundle) * kHalves / 2), kEachCall};
}

// Where a classic key has this position (see key_layout.hpp).
CISTERN_DEVICE int classic_slot(int position) {
  return position % kLine * kLine + position / kLine;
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

// Coefficients first, first + kStride, ... of one polynomial of a position's table.
template <int kStride, int kCount>
CISTERN_DEVICE void load_table(const BootstrapCall& call, std::uint32_t position, int polynomial,
                               std::uint32_t first, std::uint32_t (&own)[kCount]) {
  const std::uint64_t* const table = call.table(position) + polynomial * kTeamPolynomial;
  CISTERN_UNROLL
  for (int j = 0; j < kCount; ++j) {
    own[j] = NarrowTorus::from_torus(coefficient_at(table, kTeamPolynomial, first + kStride * j));
  }
}

// Writes such coefficients to the results. They go through `words`, which are the thread's own and
// kSpacing apart in shared memory, so that the loop over functions need not be unrolled.
template <int kStride, int kSpacing, int kCount>
CISTERN_DEVICE void extract_through(const BootstrapCall& call, std::uint32_t position,
                                    int polynomial, std::uint32_t first,
                                    const std::uint32_t (&own)[kCount], std::uint32_t* words) {
  CISTERN_UNROLL
  for (int j = 0; j < kCount; ++j) words[kSpacing * j] = own[j];
  CISTERN_NO_UNROLL
  for (int j = 0; j < kCount; ++j) {
    call.extract(position, polynomial, first + kStride * j,
                 NarrowTorus::to_torus(words[kSpacing * j]));
  }
}

}  // namespace cistern::detail
