#pragma once

#include "cuda/bootstrap/common/chain_step.cuh"
#include "cuda/bootstrap/common/first_rotation.cuh"

namespace cistern::detail {

// The accumulator of a classic bootstrap, on the 128 threads of fft/chain_fft.cuh. Thread 2 t + c
// keeps coefficients t + 64 j of polynomial c in registers, with a copy in shared memory from which
// the rotation is read.
class ChainAccumulator {
 public:
  CISTERN_DEVICE ChainAccumulator(const BootstrapCall& call, std::uint32_t position,
                                  const ChainFft& fft, AccumulatorCopy& copy)
      : fft_(fft), copy_(copy) {
    load_table<ChainFft::kOuterStride>(call, position, fft.polynomial,
                                       fft.line + first_rotation(call.shape, call.input(position)),
                                       own_);
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) stored(j) = own_[j];
  }

  // It needs a barrier among the threads after the last change.
  template <class Digit>
  CISTERN_DEVICE void rotate(std::uint32_t exponent, Digit digit, ChainFft::Outer& x) const {
    rotation_digits(copy_, own_, fft_.thread, exponent, digit, x);
  }

  CISTERN_DEVICE void add(ChainFft::Outer& product) {
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j)
      stored(j) = own_[j] += NarrowTorus::from_product(part(product, j));
  }

  CISTERN_DEVICE void extract(const BootstrapCall& call, std::uint32_t position) const {
    extract_through<ChainFft::kOuterStride, ChainFft::kThreads>(call, position, fft_.polynomial,
                                                                fft_.line, own_, &stored(0));
  }

 private:
  static constexpr int kCoefficients = 2 * ChainFft::kOuterPoints;

  CISTERN_DEVICE std::uint32_t& stored(int j) const {
    return (copy_ + fft_.thread)[ChainFft::kThreads * j];
  }

  const ChainFft& fft_;
  AccumulatorCopy& copy_;
  std::uint32_t own_[kCoefficients];
};

// Starts the copy of a step's GGSW, unless the steps are over. A whole warp calls it.
CISTERN_DEVICE void fetch_ggsw(const BootstrapCall& call, std::uint32_t step,
                               Complex (&to)[4][kTeamPoints], CopyBarrier& filled) {
  if (step >= call.shape.lwe_dimension || !elect_one()) return;
  filled.arrive_expecting(sizeof to);
  filled.bulk_copy(to, static_cast<const Complex*>(call.key) + std::size_t{step} * kGgswPoints,
                   sizeof to);
}

}  // namespace cistern::detail
