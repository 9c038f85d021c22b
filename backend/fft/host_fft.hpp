#pragma once

// The transforms of twiddles.hpp on the host, in place. The M real parts come first and then the M
// imaginary ones, so a polynomial's N coefficients are already in order.

#include <cstddef>
#include <cstdint>
#include <span>

#include "backend/fft/complex.hpp"

namespace cistern::detail {

void forward_fft(std::span<double> polynomial);
void inverse_fft(std::span<double> spectrum);

// The spectrum of signed words in double-double arithmetic, rounded once and multiplied by `scale`.
void precise_forward_fft(std::span<const std::uint64_t> words, double scale,
                         std::span<double> spectrum);

// Reads and writes one point of such an array.
template <class Real>
struct SplitPoints {
  Real* parts;
  std::size_t points;

  CISTERN_SHARED Complex operator[](std::size_t i) const { return {parts[i], parts[points + i]}; }
  CISTERN_SHARED void set(std::size_t i, Complex value) const {
    parts[i] = value.re;
    parts[points + i] = value.im;
  }
};

}  // namespace cistern::detail
