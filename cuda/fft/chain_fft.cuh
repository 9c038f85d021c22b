#pragma once

// The 1024-point transforms of a mask and a body, spread over 128 threads: one warp for each of a
// multiprocessor's four FP64 pipes. Write a position as 64 block + 8 middle + low.
//
//   outer pass,  4 stages  thread 2 t + c has points t + 64 j of polynomial c
//   middle pass, 3 stages  a thread has one block and one `low`, of both polynomials
//   inner pass,  3 stages  a thread has one block and one `middle`, of both polynomials
//
// A warp keeps its four blocks through the middle and inner passes, so only the outer pass needs
// block barriers. Twiddles that depend on the thread stay in registers for the whole kernel.

#include "cuda/fft/team_fft.cuh"

namespace cistern::detail {

class ChainFft {
 public:
  static constexpr int kThreads = 128;
  static constexpr int kOuterPoints = 16;
  static constexpr int kOuterStride = 64;
  static constexpr int kInnerPoints = 8;

  using Outer = Complex[kOuterPoints];
  using Inner = Complex[kInnerPoints];

  // Padded so that no pass has bank conflicts. A thread writes only cells that it last read.
  struct Tile {
    Complex cells[2][16 * 73 + 4];

    CISTERN_DEVICE Complex& operator()(int polynomial, int block, int middle, int low) {
      return cells[polynomial][73 * block + 9 * middle + low];
    }
  };

  const unsigned thread;  // among the 128
  const int polynomial = thread % 2;
  const int line = thread / 2;

  CISTERN_DEVICE ChainFft(Tile& tile, const TwiddleView& twiddles, const LeadingTwiddles& leading,
                          unsigned member = threadIdx.x)
      : thread(member), tile_(tile), leading_(leading) {
    CISTERN_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int level = i == 0 ? 1 : 2 << (31 - __clz(i));  // `blocks`, and also `half`
      const int within = i - level / 2;
      outer_inverse_[i] = twiddles.inverse[(level + within) * kOuterStride + line];
      if (i >= 4) continue;
      middle_forward_[i] = twiddles.forward[(16 + middle_block_) * level + 2 * within];
      middle_inverse_[i] = twiddles.inverse[(level + within) * 8 + low_];
      inner_forward_[i] = twiddles.forward[(128 + first_position(thread) / 8) * level + 2 * within];
    }
  }

  // After the forward transform the thread has this position and the next seven. Eight
  // neighbouring lanes are 32 positions apart.
  static CISTERN_DEVICE int first_position(unsigned thread) {
    return 64 * inner_block(thread) + 8 * middle(thread);
  }
  CISTERN_DEVICE int first_position() const { return first_position(thread); }

  // Needs a block barrier before `finish_forward`.
  CISTERN_DEVICE void start_forward(Outer& x) const {
    forward_stages(x, [&](int blocks, int b) { return leading_.forward[blocks + b]; });
    CISTERN_UNROLL
    for (int j = 0; j < kOuterPoints; ++j) outer_cell(j) = x[j];
  }

  CISTERN_DEVICE void finish_forward(Inner (&x)[2]) const {
    CISTERN_UNROLL
    for (int i = 0; i < 16; ++i) x[i / 8][i % 8] = middle_cell(i / 8, i % 8);
    CISTERN_UNROLL
    for (int c = 0; c < 2; ++c) {
      forward_stages(x[c], [&](int blocks, int b) { return middle_forward_[(blocks + b) / 2]; });
      CISTERN_UNROLL
      for (int i = 0; i < 8; ++i) middle_cell(c, i) = x[c][i];
      __syncwarp();
      CISTERN_UNROLL
      for (int i = 0; i < 8; ++i) x[c][i] = inner_cell(c, i);
    }
    CISTERN_UNROLL
    for (int c = 0; c < 2; ++c) {
      forward_stages(x[c], [&](int blocks, int b) { return inner_forward_[(blocks + b) / 2]; });
    }
  }

  // Needs a block barrier before `finish_inverse`.
  CISTERN_DEVICE void start_inverse(Inner (&x)[2]) const {
    CISTERN_UNROLL
    for (int c = 0; c < 2; ++c) {
      inverse_stages<true>(x[c], [&](int half, int j) { return leading_.inverse[half + j]; });
      CISTERN_UNROLL
      for (int i = 0; i < 8; ++i) inner_cell(c, i) = x[c][i];
      __syncwarp();
      CISTERN_UNROLL
      for (int i = 0; i < 8; ++i) x[c][i] = middle_cell(c, i);
    }
    CISTERN_UNROLL
    for (int c = 0; c < 2; ++c) {
      inverse_stages<false>(x[c], [&](int half, int j) { return middle_inverse_[half / 2 + j]; });
      CISTERN_UNROLL
      for (int i = 0; i < 8; ++i) middle_cell(c, i) = x[c][i];
    }
  }

  // untwist(j) is z to the power of minus (line + 64 j).
  template <class Untwist>
  CISTERN_DEVICE void finish_inverse(Outer& x, Untwist untwist) const {
    CISTERN_UNROLL
    for (int j = 0; j < kOuterPoints; ++j) x[j] = outer_cell(j);
    inverse_stages<false>(x, [&](int half, int j) { return outer_inverse_[half / 2 + j]; });
    CISTERN_UNROLL
    for (int j = 0; j < kOuterPoints; ++j) x[j] = multiply(x[j], untwist(j));
  }

 private:
  static CISTERN_DEVICE int inner_block(unsigned thread) {
    return thread / 32 * 4 + thread / 2 % 4;
  }
  static CISTERN_DEVICE int middle(unsigned thread) { return thread % 2 * 4 + thread / 8 % 4; }

  CISTERN_DEVICE Complex& outer_cell(int j) const {
    return tile_(polynomial, j, line / 8, line % 8);
  }
  CISTERN_DEVICE Complex& middle_cell(int c, int i) const {
    return tile_(c, middle_block_, i, low_);
  }
  CISTERN_DEVICE Complex& inner_cell(int c, int i) const {
    return tile_(c, inner_block_, middle_, i);
  }

  Tile& tile_;
  const LeadingTwiddles& leading_;
  const int middle_block_ = thread / 8;
  const int low_ = thread % 8;
  const int inner_block_ = inner_block(thread);
  const int middle_ = middle(thread);
  Complex middle_forward_[4];
  Complex inner_forward_[4];
  Complex middle_inverse_[4];
  Complex outer_inverse_[8];
};

}  // namespace cistern::detail
