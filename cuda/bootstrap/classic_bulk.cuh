#pragma once
#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/first_rotation.cuh"
#include "cuda/bootstrap/tuned_shape.cuh"
#include "cuda/variant.hpp"

namespace cistern::detail {

constexpr int kCoefficients = 2 * kLine;  // of one thread

// One step's key in shared memory. The last warp to finish with it starts the copy of the next.
template <int kWarps>
struct StagedKey {
  // Lanes of the two columns read side by side; the padding puts them in different banks.
  Complex polynomials[4][kTeamPoints + 4];
  CopyBarrier filled;
  CopyBarrier drained;
  unsigned leavers;

  CISTERN_DEVICE void start(const Complex* key) {
    leavers = 0;
    filled.initialise(1);
    drained.initialise(kWarps);
    fetch(key);
  }

  CISTERN_DEVICE void fetch(const Complex* key) {
    constexpr std::uint32_t kBytes = kTeamPoints * sizeof(Complex);
    filled.arrive_expecting(4 * kBytes);
    CISTERN_UNROLL
    for (int i = 0; i < 4; ++i) filled.bulk_copy(polynomials[i], key + i * kTeamPoints, kBytes);
  }

  CISTERN_DEVICE void leave(const Complex* key, std::uint32_t step, std::uint32_t steps) {
    __syncwarp();
    if (threadIdx.x % kWarpSize != 0) return;
    drained.arrive();
    if (atomicAdd(&leavers, 1) % kWarps == kWarps - 1 && step + 1 < steps) {
      drained.wait(step);
      fetch(key + std::size_t{step + 1} * 4 * kTeamPoints);
    }
  }
};

template <int kPerTeam, int kTeams>
struct ClassicShared {
  static constexpr int kPolynomials = 2 * kPerTeam;
  std::uint32_t accumulators[kTeams][kTeamPolynomial * kPolynomials];
  StagedKey<kTeams * kPolynomials> key;
  LineTwiddles twiddles;
  RootTable<kTeamPoints> roots;
  NarrowTile<kPolynomials> tiles[kTeams];
};

template <int kPerTeam, int kTeams, int kHandOff, int kConvert>
__global__ void __launch_bounds__(64 * kPerTeam * kTeams, 1)
    classic_bulk(const __grid_constant__ BootstrapCall call, TwiddleView twiddles,
                 const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  using Shared = ClassicShared<kPerTeam, kTeams>;
  constexpr int kPolynomials = Shared::kPolynomials;
  constexpr int kTeamThreads = Team<kPolynomials>::kThreads;
  Shared& shared = dynamic_shared<Shared>();
  const Team<kPolynomials> team{};
  const int column = team.polynomial / kPerTeam;
  const std::uint32_t wanted =
      (blockIdx.x * kTeams + team.number) * kPerTeam + team.polynomial % kPerTeam;
  const std::uint32_t position = min(wanted, call.count - 1);
  const std::uint64_t* const input = call.input(position);
  const auto* const key = static_cast<const Complex*>(call.key);
  const std::uint32_t steps = call.shape.lwe_dimension;

  shared.twiddles.fill(twiddles);
  shared.roots.fill(twiddles);
  if (threadIdx.x == 0) shared.key.start(key);
  __syncthreads();

  std::uint32_t* const accumulator = shared.accumulators[team.number];
  std::uint32_t own[kCoefficients];
  const std::uint32_t shift = first_rotation<kPerTeam>(call.shape, input);
  const std::uint64_t* const table = call.table(position) + column * kTeamPolynomial;
  CISTERN_UNROLL
  for (int j = 0; j < kCoefficients; ++j) {
    own[j] = NarrowTorus::from_torus(
        coefficient_at(table, kTeamPolynomial, team.line + kLine * j + shift));
    accumulator[team.member + kTeamThreads * j] = own[j];
  }

  const int side = threadIdx.x / 128;
  const auto acquire = [&](int bit) {
    if (kHandOff & bit) barrier_sync<256>(8 + side);
  };
  const auto release = [&](int bit) {
    if (kHandOff & bit) barrier_arrive<256>(9 - side);
  };
  if ((kHandOff & 15) && side == 1) barrier_arrive<256>(8);
  if ((kHandOff & 16) && side == 1) {
    const long long t0 = clock64();
    while (clock64() - t0 < (kHandOff >> 5) * 500)
      ;
  }

  const DigitMaker digits(call.shape.base_log, team.line);
  constexpr ModulusSwitch kToExponent(kTeamPolynomial);
  auto& tile = shared.tiles[team.number];
  std::uint64_t mask_word = input[0];
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < steps; ++step) {
    constexpr std::uint32_t kBytes = sizeof shared.accumulators[0];
    const std::uint32_t from = (team.member - kPolynomials * kToExponent(mask_word)) * 4;
    mask_word = input[step + 1];
    team.sync();
    Complex x[kLine];
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) {
      const std::uint32_t at = from + 4 * kTeamThreads * j;
      const std::uint32_t word = *reinterpret_cast<const std::uint32_t*>(
          reinterpret_cast<const char*>(shared.accumulators) +
          (at % kBytes | team.number * kBytes));
      const std::uint32_t difference = ((at & kBytes) != 0 ? 0 - word : word) - own[j];
      part(x, j) = (kConvert == 1 || (kConvert == 2 && j % 2)) ? digits.converted(difference)
                                                               : digits.assembled(difference);
    }
    acquire(1);
    first_forward_pass(x, leading);
    release(1);
    tile.template transpose<true>(team, x);
    acquire(2 | 8);
    second_forward_pass(x, shared.twiddles, team.line);
    release(8);

    shared.key.filled.wait(step);
    const Complex* const own_key = &shared.key.polynomials[3 * column][team.line];
    const Complex* const other_key = &shared.key.polynomials[2 - column][team.line];
    CISTERN_UNROLL
    for (int j = 0; j < kLine; ++j) {
      const Complex other{__shfl_xor_sync(kWholeWarp, x[j].re, kPerTeam),
                          __shfl_xor_sync(kWholeWarp, x[j].im, kPerTeam)};
      x[j] = multiply_add(other, other_key[kLine * j], multiply(x[j], own_key[kLine * j]));
    }
    shared.key.leave(key, step, steps);

    acquire(8);
    first_inverse_pass(x, leading);
    release(2 | 8);
    tile.template transpose<false>(team, x);
    acquire(4);
    second_inverse_pass(x, shared.twiddles, shared.roots, team.line);
    release(4);
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) {
      own[j] = accumulator[team.member + kTeamThreads * j] += NarrowTorus::from_product(part(x, j));
    }
  }
  if ((kHandOff & 15) && side == 0) barrier_sync<256>(8);

  if (wanted != position) return;
  CISTERN_NO_UNROLL
  for (int j = 0; j < kCoefficients; ++j) {
    call.extract(position, column, team.line + kLine * j,
                 NarrowTorus::to_torus(accumulator[team.member + kTeamThreads * j]));
  }
#endif
}

template <int kPerTeam, int kTeams, int kHandOff, int kConvert>
constexpr BootstrapVariant classic_bulk_variant(std::string_view name) {
  constexpr auto kKernel = classic_bulk<kPerTeam, kTeams, kHandOff, kConvert>;
  constexpr std::size_t kBytes = sizeof(ClassicShared<kPerTeam, kTeams>);
  return {
      name, [] { return load_kernel(kKernel, kBytes, 90); },
      [](const BootstrapShape& shape) { return is_tuned_shape(shape, 1); },
      [](const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
        launch(kKernel,
               {divide_up<unsigned>(call.count, kPerTeam * kTeams), 64 * kPerTeam * kTeams, kBytes},
               device_stream(stream), call, gpu.twiddles.view(), gpu.twiddles.leading());
      }};
}
}  // namespace cistern::detail
