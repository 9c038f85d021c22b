#pragma once

#include "cuda/bootstrap/common/tuned_shape.cuh"
#include "cuda/fft/chain_fft.cuh"

// What a step does around the transforms of fft/chain_fft.cuh.
namespace cistern::detail {

using AccumulatorCopy = std::uint32_t[2 * kTeamPolynomial];  // the two polynomials, interleaved

// Gives x the digits of the accumulator turned by `exponent`, less the accumulator. `copy` has all
// threads' coefficients, and `own` this thread's.
template <int kCoefficients, class Digit>
CISTERN_DEVICE void rotation_digits(const AccumulatorCopy& copy,
                                    const std::uint32_t (&own)[kCoefficients], unsigned thread,
                                    std::uint32_t exponent, Digit digit, ChainFft::Outer& x) {
  const std::uint32_t from = 4 * (thread - 2 * exponent);
  CISTERN_UNROLL
  for (int j = 0; j < kCoefficients; ++j) {
    part(x, j) = digit(word_at_byte<sizeof copy>(copy, from + 4 * ChainFft::kThreads * j) - own[j]);
  }
}

// It changes no bit, but the speed by a percent, and each kernel has its own best.
enum class ProductOrder { kByColumn, kByPoint };

// Multiplies a thread's points of the mask's and the body's spectra by a GGSW, whose two rows of
// two columns are ggsw(0, point) to ggsw(3, point).
template <ProductOrder kOrder, class Ggsw>
CISTERN_DEVICE void multiply_by_ggsw(const ChainFft::Inner (&spectra)[2], Ggsw ggsw,
                                     ChainFft::Inner (&products)[2]) {
  constexpr bool kByColumn = kOrder == ProductOrder::kByColumn;
  CISTERN_UNROLL
  for (int i = 0; i < 2 * ChainFft::kInnerPoints; ++i) {
    const int column = kByColumn ? i / ChainFft::kInnerPoints : i % 2;
    const int point = kByColumn ? i % ChainFft::kInnerPoints : i / 2;
    const Complex own = ggsw(3 * column, point);
    const Complex other = ggsw(2 - column, point);
    products[column][point] =
        multiply_add(spectra[1 - column][point], other, multiply(spectra[column][point], own));
  }
}

}  // namespace cistern::detail
