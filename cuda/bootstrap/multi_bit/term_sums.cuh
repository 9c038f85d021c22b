#pragma once

#include "cuda/bootstrap/multi_bit/monomials.cuh"

namespace cistern::detail {

// A thread's sums of a step's 16 terms at one position, for four ciphertexts from each load of the
// key. The key of a few terms is always on its way to registers.
class TermSums {
 public:
  static constexpr int kCiphertexts = 4;
  static constexpr int kEntries = 4;  // of a GGSW: two rows of two columns
  static constexpr int kAhead = 4;

  using Exponents = std::uint32_t[kTerms][kCiphertexts];
  using Sums = Complex[kCiphertexts][kEntries];

  // `key` is the first term's value at the first position to be summed.
  CISTERN_DEVICE explicit TermSums(const Complex* key) {
    CISTERN_UNROLL
    for (int term = 0; term < kAhead; ++term) fetch(key, term);
  }

  CISTERN_DEVICE void fetch(const Complex* key, int term) {
    CISTERN_UNROLL
    for (int i = 0; i < kEntries; ++i) {
      const double2 value =
          __ldcg(reinterpret_cast<const double2*>(key + (term * kEntries + i) * kTeamPoints));
      ahead_[term % kAhead][i] = {value.x, value.y};
    }
  }

  // wanted(term) must fetch that term. Those past the last are the next position's.
  template <class Wanted>
  CISTERN_DEVICE void sum(int position, const Monomials& table, const Exponents& exponents,
                          Sums& sums, Wanted wanted) {
    const std::uint32_t point = Monomials::point(position);
    Complex monomials[2][kCiphertexts];
    CISTERN_UNROLL
    for (int term = 0; term < kTerms; ++term) {
      CISTERN_UNROLL
      for (int c = 0; c < kCiphertexts && term + 1 < kTerms; ++c)
        monomials[(term + 1) % 2][c] = table(point, exponents[term + 1][c]);
      // The two barriers order no data. They keep each term's loads together, which is faster.
      __syncwarp();
      CISTERN_UNROLL
      for (int i = 0; i < kEntries * kCiphertexts; ++i) {
        const Complex value = ahead_[term % kAhead][i % kEntries];
        Complex& sum = sums[i / kEntries][i % kEntries];
        sum = term == 0 ? value : multiply_add(monomials[term % 2][i / kEntries], value, sum);
      }
      wanted(term + kAhead);
      __syncwarp();
    }
  }

 private:
  Complex ahead_[kAhead][kEntries];
};

}  // namespace cistern::detail
