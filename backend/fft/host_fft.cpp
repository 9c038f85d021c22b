#include "backend/fft/host_fft.hpp"

#include <bit>
#include <vector>

#include "backend/fft/twiddles.hpp"
#include "backend/support/simd.hpp"

// The loops are plain, and shaped so that the compiler vectorises them. A pass does two stages.
// Where a pass's points are too close together to fill a vector, it is vectorised across blocks.
namespace cistern::detail {
namespace {

using Points = SplitPoints<double>;
using Table = SplitPoints<const double>;

struct SplitTwiddles {
  Table forward;
  Table inverse;
};

// Never freed, like the tables that it copies.
Table split(const std::vector<Complex>& table) {
  const Points copy{new double[2 * table.size()], table.size()};
  for (std::size_t i = 0; i < table.size(); ++i) copy.set(i, table[i]);
  return {copy.parts, copy.points};
}

const SplitTwiddles& split_twiddles() {
  static const SplitTwiddles tables{split(twiddles().forward), split(twiddles().inverse)};
  return tables;
}

CISTERN_SHARED void join2(Points x, std::size_t first, std::size_t step, Complex w) {
  Complex a = x[first];
  Complex b = x[first + step];
  butterfly(a, b, w);
  x.set(first, a);
  x.set(first + step, b);
}

// Two stages on four points `step` apart. The forward transform joins the far pairs first.
template <bool kForward>
CISTERN_SHARED void join4(Points x, std::size_t first, std::size_t step, Complex w1, Complex w2) {
  const std::size_t second = first + (kForward ? 2 : 1) * step;
  const std::size_t third = first + (kForward ? 1 : 2) * step;
  Complex a = x[first];
  Complex b = x[second];
  Complex c = x[third];
  Complex d = x[first + 3 * step];
  butterfly(a, b, w1);
  butterfly(c, d, w1);
  butterfly(a, c, w2);
  butterfly(b, d, kForward ? times_i(w2) : times_minus_i(w2));
  x.set(first, a);
  x.set(second, b);
  x.set(third, c);
  x.set(first + 3 * step, d);
}

template <std::size_t kStep>
void forward_passes(Points x, Table w) {
  if constexpr (kStep < kLargestPolynomial / 8) {
    if (x.points >= 16 * kStep) forward_passes<4 * kStep>(x, w);
  }
  const std::size_t blocks = x.points / (4 * kStep);
  CISTERN_INDEPENDENT
  for (std::size_t b = 0; b < blocks; ++b) {
    const Complex w1 = w[blocks + b];
    const Complex w2 = w[2 * (blocks + b)];
    CISTERN_INDEPENDENT
    for (std::size_t j = 0; j < kStep; ++j) join4<true>(x, 4 * kStep * b + j, kStep, w1, w2);
  }
}

template <std::size_t kStep>
void inverse_passes(Points x, Table w) {
  const std::size_t runs = x.points / (4 * kStep);
  CISTERN_INDEPENDENT
  for (std::size_t run = 0; run < runs; ++run) {
    CISTERN_INDEPENDENT
    for (std::size_t j = 0; j < kStep; ++j) {
      join4<false>(x, 4 * kStep * run + j, kStep, w[kStep + j], w[2 * kStep + j]);
    }
  }
  if constexpr (kStep < kLargestPolynomial / 8) {
    if (x.points >= 16 * kStep) inverse_passes<4 * kStep>(x, w);
  }
}

bool has_odd_stage(Points x) { return std::countr_zero(x.points) % 2 == 1; }

struct PrecisePoints {
  Points high;
  Points low;

  CISTERN_SHARED PreciseComplex operator[](std::size_t i) const {
    return {{high[i].re, low[i].re}, {high[i].im, low[i].im}};
  }
  CISTERN_SHARED void set(std::size_t i, const PreciseComplex& value) const {
    high.set(i, {value.re.high, value.im.high});
    low.set(i, {value.re.low, value.im.low});
  }
};

template <std::size_t kHalf>
void precise_stages(PrecisePoints x, const PreciseComplex* w) {
  if constexpr (kHalf < kLargestPolynomial / 4) {
    if (x.high.points >= 4 * kHalf) precise_stages<2 * kHalf>(x, w);
  }
  const std::size_t blocks = x.high.points / (2 * kHalf);
  CISTERN_INDEPENDENT
  for (std::size_t block = 0; block < blocks; ++block) {
    CISTERN_INDEPENDENT
    for (std::size_t j = 0; j < kHalf; ++j) {
      const std::size_t first = 2 * kHalf * block + j;
      PreciseComplex a = x[first];
      PreciseComplex b = x[first + kHalf];
      butterfly(a, b, w[blocks + block]);
      x.set(first, a);
      x.set(first + kHalf, b);
    }
  }
}

}  // namespace

void forward_fft(std::span<double> polynomial) {
  run_vectorised(
      [x = Points{polynomial.data(), polynomial.size() / 2}, w = split_twiddles().forward] {
        if (has_odd_stage(x)) {
          CISTERN_INDEPENDENT
          for (std::size_t j = 0; j < x.points / 2; ++j) join2(x, j, x.points / 2, w[1]);
        }
        forward_passes<1>(x, w);
      });
}

void inverse_fft(std::span<double> spectrum) {
  run_vectorised([x = Points{spectrum.data(), spectrum.size() / 2}, w = split_twiddles().inverse] {
    inverse_passes<1>(x, w);
    if (has_odd_stage(x)) {
      const std::size_t half = x.points / 2;
      CISTERN_INDEPENDENT
      for (std::size_t j = 0; j < half; ++j) join2(x, j, half, w[half + j]);
    }
    CISTERN_INDEPENDENT
    for (std::size_t j = 0; j < x.points; ++j) x.set(j, multiply(x[j], w[2 * x.points + j]));
  });
}

void precise_forward_fft(std::span<const std::uint64_t> words, double scale,
                         std::span<double> spectrum) {
  std::vector<double> low(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Precise word = precise_word(words[i]);
    spectrum[i] = word.high;
    low[i] = word.low;
  }
  const PrecisePoints x{{spectrum.data(), words.size() / 2}, {low.data(), words.size() / 2}};
  run_vectorised([x, w = twiddles().precise_forward.data()] { precise_stages<1>(x, w); });
  for (std::size_t i = 0; i < words.size(); ++i) {
    spectrum[i] = rounded({spectrum[i], low[i]}) * scale;
  }
}

}  // namespace cistern::detail
