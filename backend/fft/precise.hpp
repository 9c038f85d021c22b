#pragma once

// Double-double arithmetic, for what is computed once and must be right to the last bit: roots of
// unity and converted keys. A key converted in plain doubles would add to the output noise.

#include <cstdint>

#include "backend/fft/complex.hpp"

namespace cistern::detail {

// high + low, with low tiny beside the terms that made the value.
struct Precise {
  double high;
  double low;
};

struct PreciseComplex {
  Precise re;
  Precise im;
};

CISTERN_SHARED Precise operator-(Precise a) { return {-a.high, -a.low}; }

CISTERN_SHARED Precise operator+(Precise a, Precise b) {
  const double sum = a.high + b.high;
  const double from_b = sum - a.high;
  const double error = (a.high - (sum - from_b)) + (b.high - from_b);
  return {sum, error + (a.low + b.low)};
}

CISTERN_SHARED Precise operator*(Precise a, Precise b) {
  const double product = a.high * b.high;
  return {product, fused(a.low, b.high, fused(a.high, b.low, fused(a.high, b.high, -product)))};
}

CISTERN_SHARED double rounded(Precise a) { return a.high + a.low; }

// The word as a signed number, exactly.
CISTERN_SHARED Precise precise_word(std::uint64_t word) {
  constexpr std::uint64_t kLowBits = 0x7ff;
  return {static_cast<double>(static_cast<std::int64_t>(word & ~kLowBits)),
          static_cast<double>(static_cast<std::int32_t>(word & kLowBits))};
}

CISTERN_SHARED void butterfly(PreciseComplex& a, PreciseComplex& b, const PreciseComplex& w) {
  const Precise re = w.re * b.re + -(w.im * b.im);
  const Precise im = w.re * b.im + w.im * b.re;
  b = {a.re + -re, a.im + -im};
  a = {a.re + re, a.im + im};
}

}  // namespace cistern::detail
