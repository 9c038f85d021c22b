// The multi-bit bootstrap for one ciphertext on each multiprocessor, with no scratch. A cluster of
// four blocks takes four ciphertexts.
//
// The first 128 threads of block b run the steps of ciphertext b, laid out as in fft/chain_fft.cuh.
// Meanwhile the other 128 sum the next step's terms into a bundle. They take quarter b of the
// positions, in two turns, for all four ciphertexts, so the cluster reads the key once. They send
// each sum to the shared memory of the block that needs it.

#include <atomic>

#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/common/chain_step.cuh"
#include "cuda/bootstrap/multi_bit/bundles.cuh"
#include "cuda/bootstrap/multi_bit/term_sums.cuh"
#include "cuda/device/cluster.cuh"
#include "cuda/merging/join_batch.cuh"

namespace cistern::detail {
namespace {

constexpr unsigned kBlocks = TermSums::kCiphertexts;
constexpr unsigned kSummers = 128;
constexpr unsigned kThreads = ChainFft::kThreads + kSummers;
constexpr unsigned kExponentSteps = 4;  // kept at a time; the newest is two steps ahead

struct Shared {
  Complex bundle[TermSums::kEntries][kTeamPoints];
  ChainFft::Tile tile;
  Monomials monomials;
  alignas(16) TermSums::Exponents exponents[kExponentSteps];
  CopyBarrier filled;   // this block's bundle has arrived
  CopyBarrier emptied;  // all four blocks have used theirs
  bool prefetches;      // in the first block
};

#if __CUDA_ARCH__ >= 900

constexpr int kCoefficients = 2 * ChainFft::kOuterPoints;
constexpr unsigned kPositions = kTeamPoints / kBlocks;  // of a block
constexpr unsigned kTurns = kPositions / kSummers;
// Loads share a few scoreboards, so a wait for one term also waits for the next few.
constexpr int kTermsAhead = 6;
constexpr unsigned kExponentThreads = kTerms * kBlocks;

// Thread 4 t + c of the first 64 works out the exponents of term t for ciphertext c.
class Exponents {
 public:
  CISTERN_DEVICE explicit Exponents(const BootstrapCall& call)
      : input_(call.input(
            min(blockIdx.x / kBlocks * kBlocks + threadIdx.x % kBlocks, call.count - 1))) {}

  CISTERN_DEVICE std::uint32_t of(std::uint32_t step) const {
    return Monomials::exponent(input_ + step * kGroupSize, threadIdx.x / kBlocks);
  }
  static CISTERN_DEVICE void share(std::uint32_t step, std::uint32_t value) {
    auto& exponents = dynamic_shared<Shared>().exponents[step % kExponentSteps];
    exponents[threadIdx.x / kBlocks][threadIdx.x % kBlocks] = value;
  }

 private:
  const std::uint64_t* const input_;
};

CISTERN_DEVICE void send_sums(const TermSums::Sums& sums, int position) {
  Shared& shared = dynamic_shared<Shared>();
  CISTERN_UNROLL
  for (unsigned c = 0; c < kBlocks; ++c) {
    const std::uint32_t to = cluster_address(&shared.bundle[0][Bundles::slot(position)], c);
    const std::uint32_t filled = cluster_address(&shared.filled, c);
    CISTERN_UNROLL
    for (int i = 0; i < TermSums::kEntries; ++i)
      send_to_cluster(to + i * sizeof shared.bundle[0], sums[c][i], filled);
  }
}

CISTERN_DEVICE void make_bundles(const Complex* key, std::uint32_t steps) {
  Shared& shared = dynamic_shared<Shared>();
  // One cluster brings the key into L2 for its whole batch. More would push out each other's.
  const bool prefetches = *in_block(&shared.prefetches, 0);
  const int lane = threadIdx.x % kWarpSize;
  const int line = lane / 4 * kTeamPoints + lane % 4 * 8 - lane;  // of the warp's part of two terms
  const auto position_of = [](std::uint32_t turn) {
    return blockIdx.x % kBlocks * kPositions + turn % kTurns * kSummers + threadIdx.x % kSummers;
  };
  const auto key_of = [&](std::uint32_t turn) {
    return key + std::size_t{turn / kTurns} * kStepPoints + position_of(turn);
  };

  TermSummer<kTermsAhead> terms(key_of(0));
  CISTERN_NO_UNROLL
  for (std::uint32_t turn = 0; turn < steps * kTurns; ++turn) {
    const std::uint32_t step = turn / kTurns;
    const Complex* const now = key_of(turn);
    const Complex* const next = key_of(min(turn + 1, steps * kTurns - 1));
    const Complex* const next_lines = pinned(next + line);
    TermSums::Sums sums;
    terms.sum(position_of(turn), shared.monomials, shared.exponents[step % kExponentSteps], sums,
              [&](int term) {
                terms.fetch(term < kTerms ? now : next, term % kTerms);
                if (prefetches && term % 2 == 0)
                  prefetch_to_l2(next_lines + (term - kTermsAhead) * kGgswPoints);
              });
    if (step > 0 && turn % kTurns == 0) shared.emptied.wait(step - 1);
    send_sums(sums, position_of(turn));
    if (turn % kTurns == kTurns - 1)
      shared.filled.arrive_expecting(sizeof shared.bundle / kSummers);
  }
}

CISTERN_DEVICE void run_chain(const BootstrapCall& call, const Exponents& exponents,
                              std::uint32_t steps, const ChainFft& fft) {
  Shared& shared = dynamic_shared<Shared>();
  const std::uint32_t position = min(blockIdx.x, call.count - 1);
  const std::uint64_t body = call.input(position)[call.shape.lwe_dimension];
  std::uint32_t own[kCoefficients];
  load_table<ChainFft::kOuterStride>(call, position, fft.polynomial,
                                     fft.line + ModulusSwitch(kTeamPolynomial)(body), own);

  const DigitMaker digits(call.shape.base_log, fft.line);
  const int first_slot = Bundles::slot(fft.first_position());
  const auto bundle = [&](int entry, int point) {
    return shared.bundle[entry][first_slot ^ point];
  };
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < steps; ++step) {
    ChainFft::Outer x;
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) part(x, j) = digits.converted(own[j]);
    fft.start_forward(x);
    const std::uint32_t exponent = exponents.of(min(step + 2, steps - 1));
    barrier_sync<ChainFft::kThreads>(1);
    ChainFft::Inner spectra[2];
    ChainFft::Inner products[2];
    fft.finish_forward(spectra);
    shared.filled.wait(step);
    if (threadIdx.x < kExponentThreads) {
      Exponents::share(step + 2, exponent);
      // The arrival below orders this too, but racecheck does not follow one across the cluster.
      shared.emptied.arrive();
    }
    multiply_by_ggsw<ProductOrder::kByPoint>(spectra, bundle, products);
    fft.start_inverse(products);
    barrier_sync<ChainFft::kThreads>(1);
    if (threadIdx.x < kBlocks) arrive_in_cluster(cluster_address(&shared.emptied, threadIdx.x));
    fft.finish_inverse(
        x, [&](int j) { return conjugate(shared.monomials.table().at(fft.line, 2 * j)); });
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) own[j] = NarrowTorus::from_product(part(x, j));
  }

  if (position != blockIdx.x) return;
  extract_through<ChainFft::kOuterStride, ChainFft::kThreads>(
      call, position, fft.polynomial, fft.line, own,
      reinterpret_cast<std::uint32_t*>(shared.bundle) + threadIdx.x);
}

#endif

__global__ void __launch_bounds__(kThreads, 1)
    multi_bit_quad(const __grid_constant__ BootstrapCall call, Merging merging,
                   TwiddleView twiddles, const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  Shared& shared = dynamic_shared<Shared>();
  const std::uint32_t steps = call.shape.lwe_dimension / kGroupSize;
  const Exponents exponents(call);
  for (std::uint32_t step = 0; step < min(2U, steps) && threadIdx.x < kExponentThreads; ++step)
    Exponents::share(step, exponents.of(step));
  shared.monomials.fill(twiddles);
  if (threadIdx.x == 0) {
    shared.filled.initialise(kSummers);
    shared.emptied.initialise(kBlocks + kExponentThreads);
    if (blockIdx.x % kBlocks == 0) shared.prefetches = join_batch(merging, kBlocks);
  }
  cluster_sync();
  __syncthreads();

  if (uniform_warp_number() < ChainFft::kThreads / kWarpSize) {
    run_chain(call, exponents, steps, ChainFft(shared.tile, twiddles, leading));
  } else {
    make_bundles(static_cast<const Complex*>(call.key), steps);
  }
  cluster_sync();  // no block ends while another may still reach into it
#endif
}

// A cluster needs multiprocessors that lie together, so some are left over. This is the least
// share of any loaded GPU's that clusters can fill, and an H100's until there is one.
std::atomic<double> share_in_clusters = 120.0 / 132;

bool load() {
  if (!kHasClusterSends || !load_kernel(multi_bit_quad, sizeof(Shared), 90)) return false;
  const double share = share_of_card(multi_bit_quad, {kBlocks, kThreads, sizeof(Shared), kBlocks});
  if (share > 0 && share < share_in_clusters) share_in_clusters = share;
  return share > 0;
}

std::optional<Pace> pace(const BootstrapShape& shape, std::uint32_t count, const Card& card) {
  auto pace = steady_pace<kGroupSize, 2, 11'700, kBlocks / 2>(shape, count, card);
  if (pace) pace->wave = std::max<unsigned>(std::lround(pace->wave * share_in_clusters), 1);
  return pace;
}

void merge(const BootstrapCall& call, const Merging& merging, const Gpu& gpu, Stream& stream) {
  launch(multi_bit_quad,
         {divide_up(call.count, kBlocks) * kBlocks, kThreads, sizeof(Shared), kBlocks},
         device_stream(stream), call, merging, gpu.twiddles.view(), gpu.twiddles.leading());
}

}  // namespace

const BootstrapVariant kMultiBitQuad{
    .name = "multi_bit_quad", .load = load, .pace = pace, .merge = merge};

}  // namespace cistern::detail
