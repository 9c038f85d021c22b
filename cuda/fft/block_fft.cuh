#pragma once

#include "cuda/fft/device_twiddles.hpp"
#include "cuda/fft/register_fft.cuh"

namespace cistern::detail {

// A transform of any size, in shared memory, by a whole block of any size. A pass does three
// stages: each thread takes eight points at a time. Both transforms begin and end with a barrier.
class BlockFft {
 public:
  static constexpr int kRadix = 8;

  static constexpr std::size_t shared_bytes(std::uint32_t points) {
    return (points + points / kRadix) * sizeof(Complex);
  }

  CISTERN_DEVICE BlockFft(std::uint32_t points, TwiddleView twiddles)
      : points_(points), twiddles_(twiddles) {}

  // Padded, so that a pass over neighbouring points has no bank conflicts.
  CISTERN_DEVICE Complex& operator[](std::uint32_t i) const {
    return (&dynamic_shared<Complex>())[i + i / kRadix];
  }

  CISTERN_DEVICE void forward() const {
    const int odd_stages = (__ffs(points_) - 1) % 3;
    if (odd_stages == 1) forward_pass<2>(points_ / 2);
    if (odd_stages == 2) forward_pass<4>(points_ / 4);
    for (std::uint32_t stride = (points_ >> odd_stages) / kRadix; stride > 0; stride /= kRadix) {
      forward_pass<kRadix>(stride);
    }
    __syncthreads();
  }

  // Leaves the last multiplication to `untwisted`.
  CISTERN_DEVICE void inverse() const {
    std::uint32_t stride = 1;
    for (; stride * kRadix <= points_; stride *= kRadix) inverse_pass<kRadix>(stride);
    if (stride * 2 == points_) inverse_pass<2>(stride);
    if (stride * 4 == points_) inverse_pass<4>(stride);
    __syncthreads();
  }

  CISTERN_DEVICE Complex untwisted(std::uint32_t i) const {
    return multiply((*this)[i], twiddles_.inverse[2 * points_ + i]);
  }

 private:
  // Calls stages(x, set, offset) on each set of kCount points that are `stride` apart.
  template <int kCount, class Stages>
  CISTERN_DEVICE void pass(std::uint32_t stride, Stages stages) const {
    __syncthreads();
    for (std::uint32_t set = threadIdx.x; set < points_ / kCount; set += blockDim.x) {
      const std::uint32_t offset = set & (stride - 1);
      const std::uint32_t first = (set - offset) * kCount + offset;
      Complex x[kCount];
      CISTERN_UNROLL
      for (int i = 0; i < kCount; ++i) x[i] = (*this)[first + i * stride];
      stages(x, set, offset);
      CISTERN_UNROLL
      for (int i = 0; i < kCount; ++i) (*this)[first + i * stride] = x[i];
    }
  }

  template <int kCount>
  CISTERN_DEVICE void forward_pass(std::uint32_t stride) const {
    pass<kCount>(stride, [&](Complex(&x)[kCount], std::uint32_t set, std::uint32_t /*offset*/) {
      const std::uint32_t first_twiddle = (points_ / kCount + set) >> (__ffs(stride) - 1);
      forward_stages(
          x, [&](int blocks, int b) { return twiddles_.forward[first_twiddle * blocks + b]; });
    });
  }

  template <int kCount>
  CISTERN_DEVICE void inverse_pass(std::uint32_t stride) const {
    pass<kCount>(stride, [&](Complex(&x)[kCount], std::uint32_t /*set*/, std::uint32_t offset) {
      inverse_stages<false>(
          x, [&](int half, int j) { return twiddles_.inverse[(half + j) * stride + offset]; });
    });
  }

  std::uint32_t points_;
  TwiddleView twiddles_;
};

}  // namespace cistern::detail
