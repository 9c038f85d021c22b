// The classic bootstrap for large batches: a block takes four ciphertexts, which share one copy of
// each step's key in shared memory.
//
// It has two teams of 128 threads (see fft/team_fft.cuh), with two ciphertexts each: thread
// 4 t + 2 c + i has coefficients t + 32 j of polynomial c of the team's ciphertext i. The teams
// hand the FP64 pipes to each other, so that one computes while the other is in shared memory.

#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/common/first_rotation.cuh"
#include "cuda/bootstrap/common/tuned_shape.cuh"

namespace cistern::detail {
namespace {

constexpr unsigned kCiphertexts = 4;
constexpr int kTeamThreads = Team<4>::kThreads;
constexpr int kThreads = 2 * kTeamThreads;
constexpr int kTeamWords = 4 * kTeamPolynomial;

struct Shared {
  union {
    QuadTile tile;
    // The accumulators, interleaved, and then their negatives: a rotation reads them in one run.
    std::uint32_t words[2 * kTeamWords];
  } teams[2];
  // Lanes of the two columns read side by side; the padding puts them in different banks.
  Complex key[4][kTeamPoints + 4];
  LineTwiddles twiddles;
  RootTable<kTeamPoints> roots;
  CopyBarrier filled;
};

#if __CUDA_ARCH__ >= 900

constexpr int kCoefficients = 2 * kLine;

// Whole warps call it. One of the second team acts: that team is the later one to use the key.
CISTERN_DEVICE void fetch(Shared& shared, const BootstrapCall& call, std::uint32_t step) {
  const bool fetches = uniform_warp_number() == kTeamThreads / kWarpSize;
  if (!fetches || step >= call.shape.lwe_dimension || !elect_one()) return;
  constexpr std::uint32_t kBytes = kTeamPoints * sizeof(Complex);
  const Complex* const ggsw =
      static_cast<const Complex*>(call.key) + std::size_t{step} * kGgswPoints;
  shared.filled.arrive_expecting(4 * kBytes);
  CISTERN_UNROLL
  for (int i = 0; i < 4; ++i)
    shared.filled.bulk_copy(shared.key[i], ggsw + i * kTeamPoints, kBytes);
}

// These are also barriers within the team, between its uses of the union.
CISTERN_DEVICE void take_pipes(const Team<4>& team) { barrier_sync<kThreads>(8 + team.number); }
CISTERN_DEVICE void hand_over_pipes(const Team<4>& team) {
  barrier_arrive<kThreads>(9 - team.number);
}

// Replaces the digits in x by their product with the step's GGSW, still twisted.
CISTERN_DEVICE void external_product(Shared& shared, const Team<4>& team, const BootstrapCall& call,
                                     const LeadingTwiddles& leading, std::uint32_t step,
                                     Complex (&x)[kLine]) {
  QuadTile& tile = shared.teams[team.number].tile;
  team.sync();  // the tile takes the place of the accumulators
  first_forward_pass(x, leading);
  tile.transpose<true>(team, x, [] {});

  take_pipes(team);
  second_forward_pass(x, shared.twiddles, team.line);
  shared.filled.wait(step);
  const int column = team.polynomial / 2;
  const Complex* const own_key = &shared.key[3 * column][team.line];
  const Complex* const other_key = &shared.key[2 - column][team.line];
  CISTERN_UNROLL
  for (int j = 0; j < kLine; ++j) {
    const Complex other{__shfl_xor_sync(kWholeWarp, x[j].re, 2),
                        __shfl_xor_sync(kWholeWarp, x[j].im, 2)};
    x[j] = multiply_add(other, other_key[kLine * j], multiply(x[j], own_key[kLine * j]));
  }
  first_inverse_pass(x, leading);
  hand_over_pipes(team);
  tile.transpose<false>(team, x, [&] { fetch(shared, call, step + 1); });

  take_pipes(team);
  second_inverse_pass(x, shared.twiddles, team.line);
  hand_over_pipes(team);
}

// Untwists the product and adds it to `own`, calling store(j) as each coefficient is done, so that
// the stores overlap the conversions. The compiler moves no load above a store, so the roots are
// read ahead.
template <class Store>
CISTERN_DEVICE void accumulate(const Shared& shared, int line, const Complex (&x)[kLine],
                               std::uint32_t (&own)[kCoefficients], Store store) {
  constexpr int kAhead = 5;
  Complex roots[kLine];
  CISTERN_UNROLL
  for (int j = -kAhead; j < kLine; ++j) {
    if (j + kAhead < kLine) roots[j + kAhead] = shared.roots.at(line, j + kAhead);
    if (j < 0) continue;
    const Complex product = multiply(x[j], conjugate(roots[j]));
    own[j] += NarrowTorus::from_product(product.re);
    store(j);
    own[kLine + j] += NarrowTorus::from_product(product.im);
    store(kLine + j);
  }
}

#endif

__global__ void __launch_bounds__(kThreads, 1)
    classic_bulk(const __grid_constant__ BootstrapCall call, TwiddleView twiddles,
                 const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  Shared& shared = dynamic_shared<Shared>();
  const Team<4> team{};
  const int column = team.polynomial / 2;
  const std::uint32_t wanted = blockIdx.x * kCiphertexts + team.number * 2 + team.polynomial % 2;
  const std::uint32_t position = min(wanted, call.count - 1);
  const std::uint64_t* const input = call.input(position);
  shared.twiddles.fill(twiddles);
  shared.roots.fill(twiddles);
  if (threadIdx.x == kTeamThreads) shared.filled.initialise(1);
  __syncthreads();
  fetch(shared, call, 0);

  std::uint32_t* const words = shared.teams[team.number].words;
  std::uint32_t own[kCoefficients];
  load_table<kLine>(call, position, column, team.line + first_rotation<2>(call.shape, input), own);
  const auto store = [&](int j) {
    words[team.member + kTeamThreads * j] = own[j];
    words[kTeamWords + team.member + kTeamThreads * j] = 0 - own[j];
  };
  CISTERN_UNROLL
  for (int j = 0; j < kCoefficients; ++j) store(j);

  if (team.number == 1) hand_over_pipes(team);
  const DigitMaker digits(call.shape.base_log, team.line);
  constexpr ModulusSwitch kToExponent(kTeamPolynomial);
  std::uint64_t mask_word = input[0];
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < call.shape.lwe_dimension; ++step) {
    const std::uint32_t from = team.member - 4 * kToExponent(mask_word);
    mask_word = input[step + 1];
    team.sync();
    const std::uint32_t* const rotated = words + from % kTeamWords;
    const int sign = (from & kTeamWords) != 0 ? -1 : 1;
    Complex x[kLine];
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) {
      part(x, j) = digits.converted(rotated[kTeamThreads * j] * sign - own[j]);
    }
    external_product(shared, team, call, leading, step, x);
    accumulate(shared, team.line, x, own, store);
  }
  if (team.number == 0) take_pipes(team);  // no barrier is left half reached

  if (wanted != position) return;
  extract_through<kLine, kTeamThreads>(call, position, column, team.line, own, words + team.member);
#endif
}

bool load() { return load_kernel(classic_bulk, sizeof(Shared), 90); }

void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  launch(classic_bulk, {divide_up(call.count, kCiphertexts), kThreads, sizeof(Shared)},
         device_stream(stream), call, gpu.twiddles.view(), gpu.twiddles.leading());
}

}  // namespace

// A call leaves part of a block empty, and its blocks keep other streams' short kernels waiting.
const BootstrapVariant kClassicBulk{"classic_bulk", load, steady_pace<1, 8, 14700, 4>, run};

}  // namespace cistern::detail
