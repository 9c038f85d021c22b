#pragma once
#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/first_rotation.cuh"
#include "cuda/bootstrap/tuned_shape.cuh"
#include "cuda/variant.hpp"

namespace cistern::detail {

constexpr int kGroupSize = 4;
constexpr int kTerms = 1 << kGroupSize;
constexpr int kEntries = 4;  // of a GGSW: two rows of two columns
constexpr int kCiphertexts = 4;
constexpr int kThreads = kCiphertexts * Team<2>::kThreads;

struct MultiBitShared {
  WideTile tiles[kCiphertexts];
  RootTable<2 * kTeamPolynomial> roots;
  LineTwiddles twiddles;
  alignas(16) std::uint32_t exponents[kTerms][kCiphertexts];
};

CISTERN_DEVICE Complex load_key(const Complex* value) {
  const double2 loaded = __ldcg(reinterpret_cast<const double2*>(value));
  return {loaded.x, loaded.y};
}

template <int kAhead, int kMode>
__global__ void __launch_bounds__(kThreads, 1)
    multi_bit_bulk(const __grid_constant__ BootstrapCall call, TwiddleView twiddles,
                   const __grid_constant__ LeadingTwiddles leading) {
  constexpr int kCoefficients = 2 * kLine;
  MultiBitShared& shared = dynamic_shared<MultiBitShared>();
  const Team<2> team{};
  const std::uint32_t wanted = blockIdx.x * kCiphertexts + team.number;
  const std::uint32_t position = min(wanted, call.count - 1);
  const std::uint64_t* const input = call.input(position);
  WideTile& tile = shared.tiles[team.number];

  shared.twiddles.fill(twiddles);
  shared.roots.fill(twiddles);
  __syncthreads();

  constexpr ModulusSwitch kToExponent(kTeamPolynomial);
  std::uint32_t accumulator[kCoefficients];
  const std::uint32_t shift = kToExponent(input[call.shape.lwe_dimension]);
  const std::uint64_t* const table = call.table(position) + team.polynomial * kTeamPolynomial;
  CISTERN_UNROLL
  for (int j = 0; j < kCoefficients; ++j) {
    accumulator[j] = NarrowTorus::from_torus(
        coefficient_at(table, kTeamPolynomial, team.line + kLine * j + shift));
  }

  const DigitMaker digits(call.shape.base_log, team.line);
  const Complex* key = static_cast<const Complex*>(call.key) + threadIdx.x;
  CISTERN_NO_UNROLL
  for (std::uint32_t first = 0; first < call.shape.lwe_dimension; first += kGroupSize) {
    const std::uint32_t exponent =
        kToExponent.of_term(input + first, kGroupSize, team.member % kTerms);
    Complex x[kLine];
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) part(x, j) = digits.assembled(accumulator[j]);
    first_forward_pass(x, leading);
    tile.transpose<true>(team, x);
    second_forward_pass(x, shared.twiddles, team.line);
    tile.store_row(team, x);
    if (team.member < kTerms) shared.exponents[team.member][team.number] = exponent;

    Complex ahead[kAhead][kEntries];
    const auto fetch = [&](int term) {
      CISTERN_UNROLL
      for (int i = 0; i < kEntries; ++i) {
        ahead[term % kAhead][i] =
            load_key(key + term / kTerms * kThreads + (term % kTerms * kEntries + i) * kTeamPoints);
      }
    };
    CISTERN_UNROLL
    for (int term = 0; term < kAhead; ++term) fetch(term);
    __syncthreads();
    CISTERN_NO_UNROLL
    for (int p = threadIdx.x; p < kTeamPoints; p += kThreads, key += kThreads) {
      const std::uint32_t point = 4 * (__brev(p) >> 22) + 1;
      Complex bundles[kCiphertexts][kEntries];
      CISTERN_UNROLL
      for (int term = 0; term < kTerms; ++term) {
        CISTERN_UNROLL
        for (int c = 0; c < kCiphertexts; ++c) {
          const Complex monomial = (kMode & 2)
                                       ? leading.forward[term + c]
                                       : shared.roots[point * shared.exponents[term][c] % 4096];
          CISTERN_UNROLL
          for (int i = 0; i < kEntries; ++i) {
            const Complex value = ahead[term % kAhead][i];
            bundles[c][i] = term == 0 ? value : multiply_add(monomial, value, bundles[c][i]);
          }
        }
        if (!(kMode & 1) && (term + kAhead < kTerms || p + kThreads < kTeamPoints))
          fetch(term + kAhead);
      }
      CISTERN_UNROLL
      for (int c = 0; c < kCiphertexts; ++c) {
        Complex& mask_cell = shared.tiles[c].cell(p / kLine, p % kLine, 0);
        Complex& body_cell = shared.tiles[c].cell(p / kLine, p % kLine, 1);
        const Complex mask = mask_cell;
        const Complex body = body_cell;
        mask_cell = multiply_add(body, bundles[c][2], multiply(mask, bundles[c][0]));
        body_cell = multiply_add(mask, bundles[c][1], multiply(body, bundles[c][3]));
      }
    }
    key += (kTerms * kEntries - 1) * kTeamPoints;
    __syncthreads();

    tile.load_row(team, x);
    first_inverse_pass(x, leading);
    tile.transpose<false>(team, x);
    second_inverse_pass(x, shared.twiddles, shared.roots, team.line);
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) accumulator[j] = NarrowTorus::from_product(part(x, j));
  }

  if (wanted != position) return;
  // Through the tile, so that the loop over functions is not unrolled 64 times.
  auto* const words = reinterpret_cast<std::uint32_t*>(&tile) + team.member;
  team.sync();
  CISTERN_UNROLL
  for (int j = 0; j < kCoefficients; ++j) words[Team<2>::kThreads * j] = accumulator[j];
  CISTERN_NO_UNROLL
  for (int j = 0; j < kCoefficients; ++j) {
    call.extract(position, team.polynomial, team.line + kLine * j,
                 NarrowTorus::to_torus(words[Team<2>::kThreads * j]));
  }
}

template <int kAhead, int kMode>
constexpr BootstrapVariant multi_bit_bulk_variant(std::string_view name) {
  constexpr auto kKernel = multi_bit_bulk<kAhead, kMode>;
  return {name, [] { return load_kernel(kKernel, sizeof(MultiBitShared)); },
          [](const BootstrapShape& shape) { return is_tuned_shape(shape, 4); },
          [](const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
            launch(
                kKernel,
                {divide_up<unsigned>(call.count, kCiphertexts), kThreads, sizeof(MultiBitShared)},
                device_stream(stream), call, gpu.twiddles.view(), gpu.twiddles.leading());
          }};
}
}  // namespace cistern::detail
