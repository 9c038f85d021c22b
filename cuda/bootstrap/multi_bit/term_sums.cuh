#pragma once

#include <bit>

#include "cuda/bootstrap/multi_bit/monomials.cuh"

namespace cistern::detail {

// A thread's sums of a step's 16 terms at one position, for four ciphertexts.
struct TermSums {
  static constexpr int kCiphertexts = 4;
  static constexpr int kEntries = 4;  // of a GGSW: two rows of two columns

  using Exponents = std::uint32_t[kTerms][kCiphertexts];
  using Sums = Complex[kCiphertexts][kEntries];
};

// Makes them from one load of the key. That of `kAhead` terms is always on its way to registers.
template <int kAhead>
class TermSummer : TermSums {
 public:
  // `key` is the first term's value at the first position to be summed.
  CISTERN_DEVICE explicit TermSummer(const Complex* key) {
    CISTERN_UNROLL
    for (int term = 0; term < kAhead; ++term) fetch(key, term);
  }

  CISTERN_DEVICE void fetch(const Complex* key, int term) {
    CISTERN_UNROLL
    for (int i = 0; i < kEntries; ++i) {
      const double2 value =
          __ldcg(reinterpret_cast<const double2*>(key + (term * kEntries + i) * kTeamPoints));
      ahead_[term % kSlots][i] = {value.x, value.y};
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
        const Complex value = ahead_[term % kSlots][i % kEntries];
        Complex& sum = sums[i / kEntries][i % kEntries];
        sum = term == 0 ? value : multiply_add(monomials[term % 2][i / kEntries], value, sum);
      }
      wanted(term + kAhead);
      __syncwarp();
    }
  }

 private:
  // It must divide the number of terms. A slot takes registers only from its fetch to its use.
  static constexpr int kSlots = std::bit_ceil(unsigned{kAhead});

  Complex ahead_[kSlots][kEntries];
};

}  // namespace cistern::detail
