#pragma once

// One warp's part of a step's bundles. A thread keeps one position of two polynomials of the step's
// terms in registers, while it goes through up to 32 ciphertexts. A warp has four runs of eight
// positions, 32 apart: a run reads one line of the key and one of the monomials, and the four are
// neighbours in a bundle.

#include "backend/scheme/modulus_switch.hpp"
#include "cuda/bootstrap/common/key_loads.cuh"
#include "cuda/bootstrap/common/rounds.hpp"

namespace cistern::detail {

struct BundlePart {
  static constexpr unsigned kMostCiphertexts = 32;

  std::uint32_t step;   // within the stretch
  std::uint32_t first;  // ciphertext
  std::uint32_t count;
  std::uint32_t warp;  // among `warps`; neighbours have the same positions

  // How many parts make up one bundle.
  static CISTERN_SHARED std::uint32_t warps(const BootstrapShape& shape) {
    return (shape.ggsw_polynomials() + 1) / 2 * (shape.polynomial_size / 64);
  }

  static CISTERN_DEVICE std::uint32_t position_of(std::uint32_t tile, std::uint32_t run,
                                                  std::uint32_t low) {
    return 32 * (tile / 4 * 4 + run) + tile % 4 * 8 + low;
  }

  // The exponents of one of its ciphertexts, at the top of a word, where their products wrap by
  // themselves.
  template <int kTerms>
  CISTERN_DEVICE void find_exponents(const BootstrapCall& call, const Stretch& stretch,
                                     std::uint32_t ciphertext,
                                     std::uint32_t (*exponents)[kTerms]) const {
    if (ciphertext >= count) return;
    constexpr std::uint32_t kGroup = kTerms == 16 ? 4 : (kTerms == 8 ? 3 : 2);
    const ModulusSwitch to_exponent(call.shape.polynomial_size);
    const std::uint64_t* const from =
        call.input(first + ciphertext) + (stretch.first_step + step) * kGroup;
    std::uint64_t group[kGroup];
    CISTERN_UNROLL
    for (std::uint32_t i = 0; i < kGroup; ++i) group[i] = from[i];
    CISTERN_UNROLL
    for (int term = 0; term < kTerms; ++term) {
      exponents[ciphertext][term] = to_exponent.of_term(group, kGroup, term)
                                    << __clz(call.shape.polynomial_size);
    }
  }

  // Calls get_exponents() while the key is on its way, and monomial_at(i) for the table's entries.
  template <int kTerms, class GetExponents, class MonomialAt>
  CISTERN_DEVICE void make(const BootstrapCall& call, const Stretch& stretch,
                           GetExponents get_exponents, MonomialAt monomial_at) const {
    const std::uint32_t points = call.shape.polynomial_size / 2;
    const auto entries = static_cast<std::uint32_t>(call.shape.ggsw_polynomials());
    const std::size_t ggsw_points = std::size_t{entries} * points;
    const std::uint32_t lane = threadIdx.x % kWarpSize;
    const std::uint32_t pairs = (entries + 1) / 2;
    const std::uint32_t tile = warp / pairs;
    const std::uint32_t entry = warp % pairs * 2;
    const std::uint32_t to_second = entry + 1 < entries ? points : 0;
    const std::uint32_t position = position_of(tile, lane / 8, lane % 8);

    const Complex* const key = static_cast<const Complex*>(call.key) +
                               (stretch.first_step + step) * kTerms * ggsw_points +
                               std::size_t{entry} * points + position;
    Complex terms[kTerms][2];
    CISTERN_UNROLL
    for (int i = 0; i < 2 * kTerms; ++i) {
      terms[i / 2][i % 2] = load_once(key + i / 2 * ggsw_points + i % 2 * to_second);
    }
    const auto* const exponents = get_exponents();

    // Lanes trade their sums, so that each four write neighbouring slots.
    const std::uint32_t written = position_of(tile, lane % 4, lane / 4);
    const std::uint32_t source = lane % 4 * 8 + lane / 4;
    Complex* to = reinterpret_cast<Complex*>(stretch.bundles) +
                  (std::size_t{step} * call.count + first) * ggsw_points +
                  std::size_t{entry} * points + written % 32 * (points / 32) + written / 32;
    const std::uint32_t point = 4 * (__brev(position) >> __clz(points - 1)) + 1;
#pragma unroll 2
    for (std::uint32_t c = 0; c < count; ++c, to += ggsw_points) {
      Complex sums[2] = {terms[0][0], terms[0][1]};
      CISTERN_UNROLL
      for (int term = 1; term < kTerms; ++term) {
        const Complex monomial = monomial_at(__brev(point * exponents[c][term]));
        sums[0] = multiply_add(monomial, terms[term][0], sums[0]);
        sums[1] = multiply_add(monomial, terms[term][1], sums[1]);
      }
      CISTERN_UNROLL
      for (int i = 0; i < 2; ++i) {
        to[i * to_second] = {__shfl_sync(kWholeWarp, sums[i].re, source),
                             __shfl_sync(kWholeWarp, sums[i].im, source)};
      }
    }
  }
};

}  // namespace cistern::detail
