#pragma once

// The floating-point operations of a bootstrap. The host and every GPU kernel use these and no
// others, with contraction off, which is what makes their outputs equal bit for bit.

#include <cstdint>

#include "backend/support/compiler.hpp"

namespace cistern::detail {

struct alignas(16) Complex {
  double re;
  double im;
};

CISTERN_SHARED double fused(double a, double b, double c) {
#ifdef __CUDA_ARCH__
  return __fma_rn(a, b, c);
#else
  return __builtin_fma(a, b, c);
#endif
}

CISTERN_SHARED Complex conjugate(Complex a) { return {a.re, -a.im}; }
CISTERN_SHARED Complex times_i(Complex a) { return {-a.im, a.re}; }
CISTERN_SHARED Complex times_minus_i(Complex a) { return {a.im, -a.re}; }

CISTERN_SHARED Complex multiply(Complex a, Complex b) {
  return {fused(a.re, b.re, -a.im * b.im), fused(a.re, b.im, a.im * b.re)};
}

// a b + c
CISTERN_SHARED Complex multiply_add(Complex a, Complex b, Complex c) {
  return {fused(a.re, b.re, fused(-a.im, b.im, c.re)), fused(a.re, b.im, fused(a.im, b.re, c.im))};
}

// The second half of a butterfly: the difference is 2 a - sum, which saves two operations.
CISTERN_SHARED void finish_butterfly(Complex& a, Complex& b, Complex sum) {
  b = {fused(2.0, a.re, -sum.re), fused(2.0, a.im, -sum.im)};
  a = sum;
}

// (a, b) becomes (a + w b, a - w b).
CISTERN_SHARED void butterfly(Complex& a, Complex& b, Complex w) {
  finish_butterfly(a, b, multiply_add(w, b, a));
}

// The same values as with w = 1, for less.
CISTERN_SHARED void butterfly(Complex& a, Complex& b) {
  finish_butterfly(a, b, {a.re + b.re, a.im + b.im});
}

CISTERN_SHARED constexpr std::uint32_t reverse_bits(std::uint32_t value, std::uint32_t bits) {
  std::uint32_t reversed = 0;
  for (std::uint32_t i = 0; i < bits; ++i) reversed |= (value >> i & 1) << (bits - 1 - i);
  return reversed;
}

}  // namespace cistern::detail
