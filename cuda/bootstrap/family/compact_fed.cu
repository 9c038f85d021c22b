// A small multi-bit batch leaves most of the card idle during its chains, so there the next round's
// bundles are made meanwhile. A launch's first blocks each run one ciphertext's chain, as in
// compact_chain.cuh. In the others, each warp makes one part of a bundle after another, as in
// bundle_part.cuh. No block waits for another.

#include "cuda/bootstrap/family/bundle_maker.hpp"
#include "cuda/bootstrap/family/bundle_part.cuh"
#include "cuda/bootstrap/family/compact_chain.cuh"
#include "cuda/dispatch/waves.hpp"

namespace cistern::detail {
namespace {

constexpr int kGroupSize = 4;  // smaller groups have too little work in their bundles
constexpr int kTerms = 1 << kGroupSize;
constexpr unsigned kThreads = 2 * compact::kThreads;
constexpr unsigned kWarps = kThreads / kWarpSize;
constexpr std::size_t kSharedBytes = compact::kSharedBytes<true>;
constexpr std::size_t kStateBytes = sizeof(compact::Shared::accumulator);

// The chains' share of L1 leaves too little of it for the monomials.
struct MakerShared {
  Complex monomials[2 * kTeamPolynomial];
  std::uint32_t exponents[kWarps][BundlePart::kMostCiphertexts][kTerms];
};
static_assert(sizeof(MakerShared) <= kSharedBytes);

CISTERN_DEVICE void make_parts(const BootstrapCall& call, const Stretch& next,
                               const Complex* monomials) {
  auto& shared = dynamic_shared<MakerShared>();
  CISTERN_UNROLL
  for (unsigned i = 0; i < 2 * kTeamPolynomial; i += kThreads)
    shared.monomials[i + threadIdx.x] = load_cached(monomials + i + threadIdx.x);
  __syncthreads();

  const std::uint32_t chunks = divide_up(call.count, BundlePart::kMostCiphertexts);
  const std::uint32_t warps = BundlePart::warps(call.shape);
  auto* const exponents = shared.exponents[threadIdx.x / kWarpSize];
  // A last, short turn goes to one warp of each block, which then has the multiprocessor to itself.
  const std::uint32_t makers = gridDim.x - call.count;
  CISTERN_NO_UNROLL
  for (std::uint32_t task = threadIdx.x / kWarpSize * makers + blockIdx.x - call.count;
       task < next.steps * warps * chunks; task += kWarps * makers) {
    const std::uint32_t first = call.count * (task % chunks) / chunks;
    const BundlePart part{task / chunks / warps, first,
                          call.count * (task % chunks + 1) / chunks - first, task / chunks % warps};
    const auto get_exponents = [&] {
      __syncwarp();
      part.find_exponents(call, next, threadIdx.x % kWarpSize, exponents);
      __syncwarp();
      return exponents;
    };
    part.make<kTerms>(call, next, get_exponents,
                      [&](std::uint32_t i) { return shared.monomials[i]; });
  }
}

__global__ void __launch_bounds__(kThreads, 1)
    compact_fed_round(const __grid_constant__ BootstrapCall call, Stretch ready, Stretch next,
                      TwiddleView twiddles, const Complex* monomials,
                      const __grid_constant__ LeadingTwiddles leading) {
  if (blockIdx.x < call.count)
    return compact::run_chain<true, true>(call, ready, twiddles, leading);
  make_parts(call, next, monomials);
}

bool load() { return load_kernel(compact_fed_round, kSharedBytes) && load_bundle_maker(); }

// With more chains, the rest of the card cannot keep up with them.
std::uint32_t wave_of(const Card& card) { return std::max(card.multiprocessors * 3 / 8, 1U); }

// The bundles of two rounds exist at once, in up to 128 MiB.
std::uint32_t longest_round(const BootstrapShape& shape, std::uint32_t positions) {
  return std::min({shape.steps(), 96U, 1024 / positions});
}

std::size_t scratch_of_wave(const BootstrapShape& shape, std::uint32_t positions) {
  return positions * (kStateBytes + 2 * longest_round(shape, positions) * ggsw_bytes(shape));
}

std::size_t scratch_bytes(const BootstrapShape& shape, std::uint32_t count, const Card& card) {
  return most_scratch(count, wave_of(card),
                      [&](std::uint32_t positions) { return scratch_of_wave(shape, positions); });
}

std::optional<Pace> pace(const BootstrapShape& shape, std::uint32_t count, const Card& card) {
  if (!is_tuned_shape(shape, kGroupSize)) return std::nullopt;
  const Pace chain{wave_of(card),
                   card.clocks(compact::step_clocks(shape, true, 1), StepWork(shape).chain)};
  // The makers' traffic still slows the chains, by about half of what it would take alone.
  return with_bundles(chain, shape, count, card, 0.5);
}

void run_wave(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  const Buffer scratch = stream.allocate(scratch_of_wave(call.shape, call.count));
  const std::uint32_t longest = longest_round(call.shape, call.count);
  auto* const states = static_cast<std::byte*>(scratch.data());
  std::byte* const bundles = states + call.count * kStateBytes;
  std::byte* spare = bundles + std::size_t{longest} * call.count * ggsw_bytes(call.shape);
  // More than are needed would only crowd the chains' reads.
  const std::uint32_t makers =
      std::clamp(gpu.card.multiprocessors - call.count, 1U, 16 + 4 * call.count);

  // Nothing hides the making of the first round, so that is short.
  Stretch ready{0, std::min(longest, 16U), bundles, states};
  bundle_maker(gpu, stream)(call, ready);
  while (ready.steps > 0) {
    const std::uint32_t done = ready.first_step + ready.steps;
    const Stretch next{done, std::min({3 * ready.steps, longest, call.shape.steps() - done}),
                       std::exchange(spare, ready.bundles), states};
    launch(compact_fed_round, {call.count + (next.steps > 0 ? makers : 0), kThreads, kSharedBytes},
           device_stream(stream), call, ready, next, gpu.twiddles.view(), gpu.twiddles.monomials(),
           gpu.twiddles.leading());
    ready = next;
  }
}

void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  for_each_wave(call, wave_of(gpu.card), [&](const auto& part) { run_wave(part, gpu, stream); });
}

}  // namespace

const BootstrapVariant kCompactFed{"compact_fed", load, pace, run, scratch_bytes};

}  // namespace cistern::detail
