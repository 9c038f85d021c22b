#pragma once

// What the two low-latency kernels share: one block runs one ciphertext's chain of external
// products, laid out as in fft/chain_fft.cuh, while the copy engine fetches the GGSWs ahead of it.

#include "backend/kernels/calls.hpp"
#include "cuda/bootstrap/first_rotation.cuh"
#include "cuda/bootstrap/tuned_shape.cuh"
#include "cuda/fft/chain_fft.cuh"

namespace cistern::detail {

inline constexpr int kGgswPoints = 4 * kTeamPoints;

struct ChainShared {
  Complex ggsws[2][4][kTeamPoints];
  ChainFft::Tile tile;
  RootTable<kTeamPoints> roots;
  CopyBarrier filled[2];
  std::uint32_t accumulator[kTeamPolynomial][2];
};

// GGSW i of the chain starts at first + i * stride.
struct GgswSequence {
  const Complex* first;
  std::size_t stride;
  std::uint32_t count;
};

class Chain {
 public:
  static constexpr int kCoefficients = 2 * ChainFft::kOuterPoints;  // of one thread

  ChainShared& shared = dynamic_shared<ChainShared>();
  const ChainFft fft;

  // Ends with a block barrier.
  CISTERN_DEVICE Chain(GgswSequence ggsws, const TwiddleView& twiddles,
                       const LeadingTwiddles& leading)
      : fft(shared.tile, twiddles, leading), ggsws_(ggsws) {
    if (threadIdx.x == 0) {
      shared.filled[0].initialise(1);
      shared.filled[1].initialise(1);
    }
    fetch(0);
    fetch(1);
    shared.roots.fill(twiddles);
    __syncthreads();
  }

  CISTERN_DEVICE int index_of(int coefficient) const {
    return fft.line + ChainFft::kOuterStride * coefficient;
  }
  // Where the thread's coefficient lies in the shared accumulator.
  CISTERN_DEVICE std::uint32_t& stored(int coefficient) const {
    return shared.accumulator[index_of(coefficient)][fft.polynomial];
  }

  CISTERN_DEVICE void load_table(const BootstrapCall& call, std::uint32_t position,
                                 std::uint32_t (&own)[kCoefficients]) const {
    const std::uint32_t shift = first_rotation(call.shape, call.input(position));
    const std::uint64_t* const table = call.table(position) + fft.polynomial * kTeamPolynomial;
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) {
      own[j] = NarrowTorus::from_torus(coefficient_at(table, kTeamPolynomial, index_of(j) + shift));
    }
  }

  // Replaces the digits in x by their product with GGSW `step`. slot_of(i) is where the thread's
  // position i lies in a polynomial of the GGSW.
  template <class SlotOf>
  CISTERN_DEVICE void external_product(ChainFft::Outer& x, std::uint32_t step,
                                       SlotOf slot_of) const {
    fft.start_forward(x);
    shared.filled[step % 2].wait(step / 2);
    __syncthreads();
    ChainFft::Inner spectra[2];
    ChainFft::Inner products[2];
    fft.finish_forward(spectra);
    CISTERN_UNROLL
    for (int i = 0; i < 2 * ChainFft::kInnerPoints; ++i) {
      const int column = i / ChainFft::kInnerPoints;
      const int point = i % ChainFft::kInnerPoints;
      const Complex own = shared.ggsws[step % 2][3 * column][slot_of(point)];
      const Complex other = shared.ggsws[step % 2][2 - column][slot_of(point)];
      products[column][point] =
          multiply_add(spectra[1 - column][point], other, multiply(spectra[column][point], own));
    }
    fft.start_inverse(products);
    __syncthreads();
    fetch(step + 2);
    fft.finish_inverse(x, shared.roots);
  }

  // From the shared accumulator.
  CISTERN_DEVICE void extract(const BootstrapCall& call, std::uint32_t position) const {
    CISTERN_NO_UNROLL
    for (int j = 0; j < kCoefficients; ++j) {
      call.extract(position, fft.polynomial, index_of(j), NarrowTorus::to_torus(stored(j)));
    }
  }

 private:
  CISTERN_DEVICE void fetch(std::uint32_t step) const {
    if (threadIdx.x != 0 || step >= ggsws_.count) return;
    constexpr std::uint32_t kBytes = kGgswPoints * sizeof(Complex);
    CopyBarrier& filled = shared.filled[step % 2];
    filled.arrive_expecting(kBytes);
    filled.bulk_copy(shared.ggsws[step % 2], ggsws_.first + step * ggsws_.stride, kBytes);
  }

  GgswSequence ggsws_;
};

}  // namespace cistern::detail
