#pragma once

// A transform of kSize points by a group of kSize / 8 threads, through a tile of shared memory.
// Thread t starts with points t + j kSize / 8. It ends with the eight positions from
// `first_position`, and neighbouring lanes are 32 positions apart, as they are in a classic key.

#include "cuda/device/barriers.cuh"
#include "cuda/fft/device_twiddles.hpp"
#include "cuda/fft/register_fft.cuh"

namespace cistern::detail {

template <int kSize>
class GroupFft {
 public:
  static constexpr int kPoints = 8;
  static constexpr int kThreads = kSize / kPoints;
  using Points = Complex[kPoints];
  using Tile = Complex[kSize + kSize / 32];

  const int member = threadIdx.x % kThreads;

  CISTERN_DEVICE GroupFft(Tile& tile, const TwiddleView& twiddles, const LeadingTwiddles& leading)
      : tile_(tile),
        twiddles_(twiddles),
        leading_(leading),
        last_forward_(PassTwiddles<kPoints>::for_forward(twiddles.forward,
                                                         kThreads + first_position() / kPoints)) {}

  CISTERN_DEVICE int first_position() const { return member % kLines * 32 + member / kLines * 8; }
  // Where a classic key has the thread's position i.
  CISTERN_DEVICE int key_slot(int i) const {
    return (member / kLines * 8 + i) * kLines + member % kLines;
  }

  // A group is a warp or a whole block.
  static CISTERN_DEVICE void sync() { kThreads == kWarpSize ? __syncwarp() : __syncthreads(); }

  // Both transforms need the tile to be free.
  CISTERN_DEVICE void forward(Points& x) const {
    forward_stages(x, [&](int blocks, int b) { return leading_.forward[blocks + b]; });
    store(x, member, kThreads);
    middle_passes<true, kThreads>();
    sync();
    load(x, first_position(), 1);
    last_forward_.forward(x);
  }

  CISTERN_DEVICE void inverse(Points& x) const {
    inverse_stages<true>(x, [&](int half, int j) { return leading_.inverse[half + j]; });
    store(x, first_position(), 1);
    middle_passes<false, kThreads>();
    const auto pass = PassTwiddles<kPoints>::for_inverse(twiddles_.inverse, kThreads, member);
    sync();
    load(x, member, kThreads);
    pass.inverse(x);
    CISTERN_UNROLL
    for (int j = 0; j < kPoints; ++j) {
      x[j] = multiply(x[j], twiddles_.inverse[2 * kSize + member + kThreads * j]);
    }
  }

 private:
  static constexpr int kLines = kSize / 32;

  // `first` and the offsets share no bit, so their paddings add up.
  CISTERN_DEVICE Complex& cell(unsigned first, unsigned offset) const {
    return (tile_ + first + first / 32)[offset + offset / 32];
  }
  template <int kCount>
  CISTERN_DEVICE void load(Complex (&x)[kCount], int first, int stride) const {
    CISTERN_UNROLL
    for (int i = 0; i < kCount; ++i) x[i] = cell(first, i * stride);
  }
  template <int kCount>
  CISTERN_DEVICE void store(const Complex (&x)[kCount], int first, int stride) const {
    CISTERN_UNROLL
    for (int i = 0; i < kCount; ++i) cell(first, i * stride) = x[i];
  }

  // The stages between the first pass and the last, which join points within runs of kRun.
  template <bool kForward, int kRun>
  CISTERN_DEVICE void middle_passes() const {
    if constexpr (kRun > kPoints) {
      constexpr int kCount = kRun >= kPoints * kPoints ? kPoints : kRun / kPoints;
      constexpr int kStride = kRun / kCount;
      using Pass = PassTwiddles<kCount>;
      if (!kForward) middle_passes<false, kStride>();
      CISTERN_UNROLL
      for (int turn = 0; turn < kPoints / kCount; ++turn) {
        const unsigned set = member + kThreads * turn;
        const Pass pass = kForward
                              ? Pass::for_forward(twiddles_.forward, kSize / kRun + set / kStride)
                              : Pass::for_inverse(twiddles_.inverse, kStride, set % kStride);
        const unsigned first = set / kStride * kRun + set % kStride;
        Complex x[kCount];
        if (turn == 0) sync();
        load(x, first, kStride);
        kForward ? pass.forward(x) : pass.inverse(x);
        store(x, first, kStride);
      }
      if (kForward) middle_passes<true, kStride>();
    }
  }

  Complex* const tile_;
  const TwiddleView twiddles_;
  const LeadingTwiddles& leading_;
  const PassTwiddles<kPoints> last_forward_;
};

}  // namespace cistern::detail
