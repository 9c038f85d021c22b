#pragma once

// How a bootstrap's accumulator becomes digits, and how a product returns to it. Together with
// backend/fft and `product_row`, this is the one arithmetic that every kernel follows.

#include <bit>
#include <cstdint>
#include <cstring>

#include "backend/fft/complex.hpp"
#include "backend/scheme/decomposition.hpp"
#include "backend/scheme/shapes.hpp"

namespace cistern::detail {

// Converted keys are scaled so that products come out in units of 2^-32 of the torus.
CISTERN_SHARED double key_scale(std::uint32_t polynomial_size) {
  return 0x1p-32 / (0.5 * polynomial_size);
}

// Output polynomial `column` sums its products level by level, and within a level starts with its
// own row: a kernel that has one polynomial at hand need not wait for the others.
CISTERN_SHARED std::uint32_t product_row(std::uint32_t column, std::uint32_t turn,
                                         std::uint32_t glwe_size) {
  return column + turn < glwe_size ? column + turn : column + turn - glwe_size;
}

// Whether 32 bits of accumulator are enough. They are if the one digit drops nine or more of them
// anyway, and if a product, whose deviation is at most 2^30 B sqrt(terms summed / 3), is over 13
// deviations below the 2^63 at which a GPU's conversion saturates.
inline bool has_narrow_accumulator(const BootstrapShape& shape) {
  const std::uint64_t summed = std::uint64_t{shape.glwe_words()} * shape.terms();
  return shape.levels == 1 && shape.base_log <= 23 &&
         2 * shape.base_log + std::bit_width(summed - 1) <= 60;
}

// x modulo 2^32, exactly, between -2^31 and 2^31. Adding 1.5 * 2^84 rounds to a multiple of 2^32.
CISTERN_SHARED double reduce_to_torus(double x) { return x - ((x + 0x1.8p84) - 0x1.8p84); }

// x rounded to an integer, ties to even, modulo 2^32. Needs |x| < 2^51.
CISTERN_SHARED std::uint32_t low_word(double x) {
  const double shifted = x + 0x1.8p52;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &shifted, sizeof bits);
  return static_cast<std::uint32_t>(bits);
}

template <class Word>
struct Accumulator;

// FP64 runs out of mantissa in a product and leaves the low bits zero, so a digit often falls
// exactly between two values. Rounding all such ties one way is a bias that the binary key
// multiplies by N / 2. So both widths subtract `index % 2` first: ties go up and down in turn.

template <>
struct Accumulator<std::uint32_t> {
  using Word = std::uint32_t;

  static CISTERN_SHARED Word from_torus(std::uint64_t word) {
    return static_cast<Word>(word >> 32);
  }
  static CISTERN_SHARED std::uint64_t to_torus(Word word) { return std::uint64_t{word} << 32; }

  static CISTERN_SHARED Word from_product(double x) {
#ifdef __CUDA_ARCH__
    return static_cast<Word>(__double2ll_rn(x));
#else
    return low_word(reduce_to_torus(x));
#endif
  }

  static CISTERN_SHARED double digit(Word word, std::uint32_t index, const BootstrapShape& shape,
                                     std::uint32_t /*slot*/) {
    const std::uint32_t dropped = 32 - shape.base_log;
    return static_cast<std::int32_t>(word + (1U << (dropped - 1)) - index % 2) >> dropped;
  }
};

template <>
struct Accumulator<std::uint64_t> {
  using Word = std::uint64_t;

  static CISTERN_SHARED Word from_torus(std::uint64_t word) { return word; }
  static CISTERN_SHARED std::uint64_t to_torus(Word word) { return word; }

  // The torus element nearest to x, in two halves so that no conversion can overflow.
  static CISTERN_SHARED Word from_product(double x) {
    const double reduced = reduce_to_torus(x);
    const double fraction = reduced - ((reduced + 0x1.8p52) - 0x1.8p52);
    const double shifted = fused(fraction, 0x1p32, 0x1.8p52);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &shifted, sizeof bits);
    constexpr std::uint64_t kShifterBits = 0x4338000000000000;  // of 1.5 * 2^52
    return (std::uint64_t{low_word(reduced)} << 32) + (bits - kShifterBits);
  }

  static CISTERN_SHARED double digit(Word word, std::uint32_t index, const BootstrapShape& shape,
                                     std::uint32_t slot) {
    Decomposer digits(word - index % 2, shape.base_log, shape.levels);
    for (std::uint32_t skipped = 0; skipped < slot; ++skipped) digits.next();
    return static_cast<double>(digits.next());
  }
};

}  // namespace cistern::detail
