// The multi-bit bootstrap for larger batches: a block of 256 threads takes two or four ciphertexts,
// so that each load of the key serves them all, and needs no scratch.
//
// For the transforms each ciphertext has a team of 64 threads (see fft/team_fft.cuh). Between them
// thread t takes positions t + 256 i of every ciphertext: it sums the step's 16 terms there, and
// multiplies the spectra in the teams' tiles by the sums.
//
// Two ciphertexts are too few to pay for a load of the key. So two such blocks form a cluster, in
// which each takes half of the positions of all four, and the copy engine carries the other half of
// each tile across and back.

#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/multi_bit/term_sums.cuh"
#include "cuda/device/cluster.cuh"
#include "cuda/merging/join_batch.cuh"

namespace cistern::detail {
namespace {

constexpr int kThreads = 256;
constexpr int kCiphertexts = TermSums::kCiphertexts;  // of a lone block, or of a cluster

template <int kBlockCount>
struct Sharing {
  static constexpr int kBlocks = kBlockCount;
  static constexpr int kOwn = kCiphertexts / kBlocks;  // these come first in the block's tiles

  struct Shared {
    WideTile tiles[kCiphertexts];
    Monomials monomials;
    LineTwiddles twiddles;
    alignas(16) TermSums::Exponents exponents[2];
    CopyBarrier arrived;  // the block's own spectra, and the halves from the other
    CopyBarrier returned;
  };
};

#if __CUDA_ARCH__ >= 900

constexpr int kCoefficients = 2 * kLine;

constexpr std::uint32_t kRowBytes = sizeof(WideTile) / kLine;

// Quarter c of the threads that transform works out the exponents of the ciphertext in tile c. It
// does so a step ahead, so that no one waits for the input. A cluster's idle threads could do it
// instead, but racecheck then misses the block barrier just before their write.
template <class Shape>
class Exponents {
 public:
  CISTERN_DEVICE explicit Exponents(const BootstrapCall& call)
      : input_(call.input(min((blockIdx.x * Shape::kOwn) ^ ciphertext_, call.count - 1))) {}

  CISTERN_DEVICE void work_out(std::uint32_t step) {
    value_ = Monomials::exponent(input_ + step * kGroupSize, threadIdx.x % kTerms);
  }

  // Needs a block barrier before they are read.
  CISTERN_DEVICE void share(std::uint32_t step) const {
    if (threadIdx.x % kQuarter >= kTerms || (Shape::kBlocks > 1 && threadIdx.x >= 4 * kQuarter))
      return;
    auto& shared = dynamic_shared<typename Shape::Shared>();
    shared.exponents[step % 2][threadIdx.x % kTerms][ciphertext_] = value_;
  }

 private:
  static constexpr unsigned kQuarter = Shape::kOwn * Team<2>::kThreads / kCiphertexts;

  const std::uint32_t ciphertext_ = threadIdx.x / kQuarter;
  const std::uint64_t* const input_;
  std::uint32_t value_;
};

template <class Shape>
CISTERN_DEVICE void multiply_spectra(std::uint32_t step, int position, const TermSums::Sums& sums) {
  auto& shared = dynamic_shared<typename Shape::Shared>();
  const int row = position / kLine;
  if constexpr (Shape::kBlocks > 1) shared.arrived.wait(step);
  const auto cell = [&](int c, int polynomial) -> Complex& {
    return shared.tiles[c].cell(row, position % kLine, polynomial);
  };
  Complex spectra[kCiphertexts][2];  // all at once: the compiler moves no load above a store
  CISTERN_UNROLL
  for (int i = 0; i < 2 * kCiphertexts; ++i) spectra[i / 2][i % 2] = cell(i / 2, i % 2);
  CISTERN_UNROLL
  for (int c = 0; c < kCiphertexts; ++c) {
    const auto [mask, body] = spectra[c];
    cell(c, 0) = multiply_add(body, sums[c][2], multiply(mask, sums[c][0]));
    cell(c, 1) = multiply_add(mask, sums[c][1], multiply(body, sums[c][3]));
  }
  if constexpr (Shape::kBlocks > 1) {
    const int warp_row = __shfl_sync(kWholeWarp, row, 0);
    CISTERN_UNROLL
    for (int c = 0; c < Shape::kOwn; ++c) {
      copy_to_partner(shared.tiles[c].cells[warp_row],
                      shared.tiles[Shape::kOwn + c].cells[warp_row], kRowBytes, shared.returned);
    }
  }
}

// The part of a step that all threads do.
template <class Shape>
CISTERN_DEVICE void sum_and_multiply(std::uint32_t step, const Complex* key,
                                     const Exponents<Shape>& exponents) {
  const auto& shared = dynamic_shared<typename Shape::Shared>();
  constexpr int kPositions = kTeamPoints / Shape::kBlocks;  // of a block
  int position = blockIdx.x % Shape::kBlocks * kPositions + threadIdx.x;
  key += position;
  TermSummer<4> terms(key);

  exponents.share(step + 1);
  __syncthreads();
  CISTERN_NO_UNROLL
  for (int left = kPositions / kThreads; left > 0; --left, position += kThreads, key += kThreads) {
    TermSums::Sums sums;
    terms.sum(position, shared.monomials, shared.exponents[step % 2], sums, [&](int term) {
      if (term < kTerms || left > 1) terms.fetch(key + term / kTerms * kThreads, term % kTerms);
    });
    multiply_spectra<Shape>(step, position, sums);
  }
  __syncthreads();
}

// A team's two warps have half of its tile each. One sends its half, and the other makes ready.
template <class Shape>
CISTERN_DEVICE void send_half() {
  auto& shared = dynamic_shared<typename Shape::Shared>();
  const int warp = uniform_warp_number();
  const int row = warp % 2 * (kLine / 2);
  if (warp % 2 != blockIdx.x % 2) {
    copy_to_partner(shared.tiles[Shape::kOwn + warp / 2].cells[row],
                    shared.tiles[warp / 2].cells[row], kRowBytes * (kLine / 2), shared.arrived);
  } else if (warp < 2 && elect_one()) {
    shared.arrived.arrive_expecting(Shape::kOwn * sizeof(WideTile) / 2);
    shared.returned.arrive_expecting(Shape::kOwn * sizeof(WideTile) / 2);
  }
  shared.arrived.arrive();
}

CISTERN_DEVICE void transform_digits(const LineTwiddles& twiddles, const LeadingTwiddles& leading,
                                     const Team<2>& team, const DigitMaker& digits,
                                     const std::uint32_t (&own)[kCoefficients], WideTile& tile) {
  Complex x[kLine];
  CISTERN_UNROLL
  for (int j = 0; j < kCoefficients; ++j) part(x, j) = digits.converted(own[j]);
  first_forward_pass(x, leading);
  tile.transpose<true>(team, x);
  second_forward_pass(x, twiddles, team.line);
  tile.store_row(team, x);
}

// The blocks share out the next step's key, and have it brought into L2.
CISTERN_DEVICE void prefetch_share(const Complex* step_key) {
  constexpr int kLinePoints = 128 / sizeof(Complex);
  prefetch_to_l2(step_key + (blockIdx.x * kThreads + threadIdx.x) * kLinePoints % kStepPoints);
}

template <class Shape>
CISTERN_DEVICE void blind_rotate(const BootstrapCall& call, const TwiddleView& twiddles,
                                 const LeadingTwiddles& leading) {
  constexpr bool kCluster = Shape::kBlocks > 1;
  auto& shared = dynamic_shared<typename Shape::Shared>();
  const Team<2> team{};
  const bool transforms = !kCluster || team.number < Shape::kOwn;
  const std::uint32_t wanted = blockIdx.x * Shape::kOwn + team.number % Shape::kOwn;
  const std::uint32_t position = min(wanted, call.count - 1);
  const std::uint64_t* const input = call.input(position);
  const std::uint32_t steps = call.shape.lwe_dimension / kGroupSize;
  Exponents<Shape> exponents(call);
  exponents.work_out(0);
  exponents.share(0);
  shared.twiddles.fill(twiddles);
  shared.monomials.fill(twiddles);
  if constexpr (kCluster) {
    if (threadIdx.x == 0) shared.arrived.initialise(1 + kThreads / 2);
    if (threadIdx.x == 0) shared.returned.initialise(1);
    cluster_sync();
  }
  __syncthreads();

  WideTile& tile = shared.tiles[team.number % Shape::kOwn];
  std::uint32_t own[kCoefficients];
  const std::uint32_t shift = ModulusSwitch(kTeamPolynomial)(input[call.shape.lwe_dimension]);
  load_table<kLine>(call, position, team.polynomial, team.line + shift, own);
  const DigitMaker digits(call.shape.base_log, team.line);
  const auto* key = static_cast<const Complex*>(call.key);
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < steps; ++step, key += kStepPoints) {
    exponents.work_out(min(step + 1, steps - 1));
    if (step + 1 < steps) prefetch_share(key + kStepPoints);
    if (transforms) {
      transform_digits(shared.twiddles, leading, team, digits, own, tile);
      if constexpr (kCluster) send_half<Shape>();
    }

    sum_and_multiply(step, key, exponents);

    if (transforms) {
      Complex x[kLine];
      if constexpr (kCluster) shared.returned.wait(step);
      tile.load_row(team, x);
      first_inverse_pass(x, leading);
      tile.transpose<false>(team, x);
      second_inverse_pass(x, shared.twiddles, team.line);
      untwist(x, shared.monomials.table(), team.line);
      CISTERN_UNROLL
      for (int j = 0; j < kCoefficients; ++j) own[j] = NarrowTorus::from_product(part(x, j));
    } else {
      CISTERN_UNROLL
      for (int j = 0; j < kCoefficients; ++j) own[j] = 0;  // or they would be kept through the sums
    }
  }

  if constexpr (kCluster) cluster_sync();  // the last copies read the other block's tiles
  if (!transforms || wanted != position) return;
  team.sync();
  extract_through<kLine, Team<2>::kThreads>(call, position, team.polynomial, team.line, own,
                                            reinterpret_cast<std::uint32_t*>(&tile) + team.member);
}

#endif

template <class Shape>
__global__ void __launch_bounds__(kThreads, 1)
    multi_bit_bulk(const __grid_constant__ BootstrapCall call, Merging merging,
                   TwiddleView twiddles, const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  if (threadIdx.x == 0 && blockIdx.x % Shape::kBlocks == 0) join_batch(merging, Shape::kBlocks);
  blind_rotate<Shape>(call, twiddles, leading);
#endif
}

template <class Shape>
constexpr BootstrapVariant variant(std::string_view name) {
  constexpr std::size_t kBytes = sizeof(typename Shape::Shared);
  constexpr int kClocks = Shape::kBlocks == 1 ? 38800 : 24400;
  // Each call leaves part of a block empty. Clusters also start less readily beside other work.
  constexpr std::uint32_t kEachCall = kCiphertexts / 2 * Shape::kBlocks;
  return {
      .name = name,
      .load = [] { return load_kernel(multi_bit_bulk<Shape>, kBytes, 90); },
      .pace = steady_pace<kGroupSize, 2 * Shape::kOwn, kClocks, kEachCall>,
      .merge =
          [](const BootstrapCall& call, const Merging& merging, const Gpu& gpu, Stream& stream) {
            const unsigned blocks =
                divide_up<unsigned>(call.count, Shape::kOwn * Shape::kBlocks) * Shape::kBlocks;
            launch(multi_bit_bulk<Shape>, {blocks, kThreads, kBytes, Shape::kBlocks},
                   device_stream(stream), call, merging, gpu.twiddles.view(),
                   gpu.twiddles.leading());
          }};
}

}  // namespace

const BootstrapVariant kMultiBitBulk2 = variant<Sharing<2>>("multi_bit_bulk2");
const BootstrapVariant kMultiBitBulk4 = variant<Sharing<1>>("multi_bit_bulk4");

}  // namespace cistern::detail
