#pragma once

// Several stages of the transforms in backend/fft/twiddles.hpp, on points that one thread holds.
// Twiddles come in pairs a quarter turn apart, so only the first of each is asked for.

#include "backend/fft/complex.hpp"
#include "cuda/device/launch.cuh"

namespace cistern::detail {

__host__ __device__ constexpr int stage_count(int points) {
  return points > 1 ? 1 + stage_count(points / 2) : 0;
}

// twiddle(blocks, b) is that of block b, which is even, in the stage that has `blocks` of them.
template <int kPoints, class Twiddle>
CISTERN_DEVICE void forward_stages(Complex (&x)[kPoints], Twiddle twiddle) {
  CISTERN_UNROLL
  for (int stage = 0; stage < stage_count(kPoints); ++stage) {
    const int half = kPoints / 2 >> stage;
    Complex w;
    CISTERN_UNROLL
    for (int i = 0; i < kPoints / 2; ++i) {
      const int block = i / half;
      const int first = 2 * half * block + i % half;
      if (i % half == 0) w = block % 2 == 0 ? twiddle(1 << stage, block) : times_i(w);
      butterfly(x[first], x[first + half], w);
    }
  }
}

// twiddle(half, j) is that of points j and j + half. If the points are neighbours, these are the
// transform's first stages, where j = 0 has twiddle 1.
template <bool kNeighbours, int kPoints, class Twiddle>
CISTERN_DEVICE void inverse_stages(Complex (&x)[kPoints], Twiddle twiddle) {
  CISTERN_UNROLL
  for (int stage = 0; stage < stage_count(kPoints); ++stage) {
    const int half = 1 << stage;
    const int runs = kPoints / 2 / half;
    const int users = half > 1 ? 2 * runs : runs;  // butterflies that one twiddle serves
    Complex w;
    CISTERN_UNROLL
    for (int i = 0; i < kPoints / 2; ++i) {
      const int j = i / users;
      const bool turned = i % users >= runs;
      const int first = 2 * half * (i % runs) + j + (turned ? half / 2 : 0);
      Complex& a = x[first];
      Complex& b = x[first + half];
      if (kNeighbours && j == 0) {
        if (turned) b = times_minus_i(b);
        butterfly(a, b);
      } else {
        if (i % users == 0) w = twiddle(half, j);
        butterfly(a, b, turned ? times_minus_i(w) : w);
      }
    }
  }
}

}  // namespace cistern::detail
