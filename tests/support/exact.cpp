#include "tests/support/exact.hpp"

#include <algorithm>

#include "backend/scheme/decomposition.hpp"
#include "backend/scheme/modulus_switch.hpp"
#include "backend/scheme/polynomial.hpp"
#include "backend/support/simd.hpp"

namespace cistern::test {
namespace {

using detail::BootstrapShape;
using Word = std::uint64_t;

constexpr std::size_t kSchoolbook = 32;

void schoolbook(Word* __restrict product, const Word* a, const Word* b) {
  std::fill_n(product, 2 * kSchoolbook, 0);
  for (std::size_t i = 0; i < kSchoolbook; ++i) {
    for (std::size_t j = 0; j < kSchoolbook; ++j) product[i + j] += a[i] * b[j];
  }
}

// Writes the 2 size words of the plain product. `scratch` has 4 size words.
void karatsuba(Word* product, const Word* a, const Word* b, std::size_t size, Word* scratch) {
  if (size == kSchoolbook) return detail::run_vectorised([=] { schoolbook(product, a, b); });
  const std::size_t half = size / 2;
  Word* const middle = scratch + size;
  for (std::size_t i = 0; i < half; ++i) {
    scratch[i] = a[i] + a[half + i];
    scratch[half + i] = b[i] + b[half + i];
  }
  karatsuba(middle, scratch, scratch + half, half, scratch + 2 * size);
  karatsuba(product, a, b, half, scratch + 2 * size);
  karatsuba(product + size, a + half, b + half, half, scratch + 2 * size);
  for (std::size_t i = 0; i < size; ++i) middle[i] -= product[i] + product[size + i];
  for (std::size_t i = 0; i < size; ++i) product[half + i] += middle[i];
}

// sum += X^exponent times each polynomial of `polynomials`
void add_rotated(Words& sum, WordSpan polynomials, std::uint32_t size, std::uint32_t exponent) {
  for (std::uint32_t i = 0; i < sum.size(); ++i) {
    sum[i] += detail::coefficient_at(&polynomials[i - i % size], size, i % size - exponent);
  }
}

void add_external_product(Words& sum, const BootstrapShape& shape, WordSpan ggsw,
                          const Words& glwe) {
  const std::size_t size = shape.polynomial_size;
  const std::size_t parts = shape.glwe_size();
  Words digits(shape.levels * glwe.size());
  for (std::size_t i = 0; i < glwe.size(); ++i) {
    detail::Decomposer word(glwe[i], shape.base_log, shape.levels);
    for (std::size_t slot = 0; slot < shape.levels; ++slot) {
      digits[slot * glwe.size() + i] = word.next();
    }
  }
  for (std::size_t entry = 0; entry < shape.ggsw_polynomials(); ++entry) {
    add_polynomial_product(std::span(sum).subspan(entry % parts * size, size),
                           std::span(digits).subspan(entry / parts * size, size),
                           ggsw.subspan(entry * size, size));
  }
}

}  // namespace

void add_polynomial_product(std::span<Word> sum, WordSpan a, WordSpan b) {
  const std::size_t size = sum.size();
  Words product(6 * size);
  karatsuba(product.data(), a.data(), b.data(), size, &product[2 * size]);
  for (std::size_t i = 0; i < size; ++i) sum[i] += product[i] - product[size + i];
}

Words exact_keyswitch(const detail::KeyswitchShape& shape, WordSpan key, WordSpan lwe) {
  Words output(shape.output_dimension + 1);
  output.back() = lwe.back();
  const Word* key_word = key.data();
  for (const Word mask_word : lwe.first(shape.input_dimension)) {
    detail::Decomposer digits(mask_word, shape.base_log, shape.levels);
    for (std::size_t slot = 0; slot < shape.levels; ++slot) {
      const Word digit = digits.next();
      for (Word& word : output) word -= digit * *key_word++;
    }
  }
  return output;
}

Words exact_blind_rotation(const BootstrapShape& shape, WordSpan key, WordSpan table,
                           WordSpan lwe) {
  const std::uint32_t size = shape.polynomial_size;
  const detail::ModulusSwitch to_exponent(size);
  detail::SwitchErrors errors;
  for (const Word word : lwe.first(shape.lwe_dimension)) errors += to_exponent.error_of(word);
  const std::uint32_t body =
      shape.centered_switch ? to_exponent.centered(lwe.back(), errors) : to_exponent(lwe.back());
  Words accumulator(shape.glwe_words());
  add_rotated(accumulator, table, size, 0 - body);

  const std::size_t ggsw_words = shape.ggsw_polynomials() * size;
  for (std::size_t step = 0; step < shape.steps(); ++step) {
    const WordSpan terms = key.subspan(step * shape.terms() * ggsw_words);
    Words input = accumulator;
    if (shape.multi_bit()) {
      Words bundle(ggsw_words);
      for (std::uint32_t term = 0; term < shape.terms(); ++term) {
        add_rotated(bundle, terms.subspan(term * ggsw_words), size,
                    to_exponent.of_term(&lwe[step * shape.group_size], shape.group_size, term));
      }
      accumulator.assign(accumulator.size(), 0);
      add_external_product(accumulator, shape, bundle, input);
    } else {
      for (Word& word : input) word = 0 - word;
      add_rotated(input, accumulator, size, to_exponent(lwe[step]));
      add_external_product(accumulator, shape, terms, input);
    }
  }
  return accumulator;
}

Words extract_first_sample(const BootstrapShape& shape, WordSpan glwe) {
  const std::uint32_t size = shape.polynomial_size;
  Words lwe(shape.output_dimension() + 1);
  for (std::uint32_t i = 0; i < glwe.size(); ++i) {
    detail::extract_coefficient(lwe.data(), shape.glwe_dimension, size, 0, i / size, i % size,
                                glwe[i]);
  }
  return lwe;
}

}  // namespace cistern::test
