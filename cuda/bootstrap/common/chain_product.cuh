#pragma once

#include "cuda/bootstrap/common/tuned_shape.cuh"
#include "cuda/fft/chain_fft.cuh"

namespace cistern::detail {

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
