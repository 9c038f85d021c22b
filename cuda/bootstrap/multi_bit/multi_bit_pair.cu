// The multi-bit bootstrap for small batches. Summing a step's 16 terms is two thirds of the work
// but depends only on the input, so it is taken off the serial chain.
//
// The steps go in rounds, a kernel each. Its first blocks, two for each ciphertext, run the chain
// over the bundles that the round before made (see pair_chain.cuh). The rest make the next round's
// (see bundles.cuh). No block waits for another of its kernel but its twin, so nothing can
// deadlock, however few multiprocessors are free.

#include <algorithm>

#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/common/pair_chain.cuh"
#include "cuda/bootstrap/multi_bit/bundles.cuh"
#include "cuda/dispatch/round_schedule.hpp"
#include "cuda/dispatch/waves.hpp"

namespace cistern::detail {
namespace {

constexpr std::size_t kSharedBytes = std::max(sizeof(PairShared), sizeof(BundleMaker::Shared));
constexpr std::uint32_t kAccumulatorsInPage =
    ScratchPages::kPageBytes / sizeof(PairShared::accumulator);
static_assert(PairChain::kThreads == BundleMaker::kThreads);
static_assert(RoundSchedule::kItemsPerStep == BundleMaker::kItemsPerStep);

#if __CUDA_ARCH__ >= 900

struct OwnBundles {
  const ScratchPages& pages;
  std::uint32_t first_page;
  std::uint32_t stride;
  std::uint32_t count;

  CISTERN_DEVICE const Complex* operator[](std::uint32_t step) const {
    return pages.at<Complex>(first_page + step * stride);
  }
};

CISTERN_DEVICE void run_chain(const BootstrapCall& call, const Bundles& bundles,
                              const ScratchPages& pages, const TwiddleView& twiddles,
                              const LeadingTwiddles& leading) {
  const std::uint32_t position = blockIdx.x / 2;
  const OwnBundles ggsws{pages, bundles.first_page + position, call.count, bundles.steps};
  // The block's accumulator, from one round to the next.
  std::uint32_t* const carried = pages.at<std::uint32_t>(blockIdx.x / kAccumulatorsInPage) +
                                 blockIdx.x % kAccumulatorsInPage * kTeamPolynomial;
  const PairChain chain(twiddles, leading);
  PairChain::Coefficients own;
  if (bundles.first_step == 0) chain.load_table(call, position, own);
  wait_for_kernel_ahead();
  chain.start(ggsws);
  if (bundles.first_step > 0) {
    CISTERN_UNROLL
    for (int j = 0; j < PairChain::kCoefficients; ++j)
      own[j] = __ldcg(carried + threadIdx.x + PairChain::kThreads * j);
  }

  const DigitMaker digits(call.shape.base_log, threadIdx.x);
  const int first_slot = Bundles::slot(OctetFft::first_position());
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < bundles.steps; ++step) {
    // Any sooner, and its waiting blocks would keep other streams off the GPU.
    if (step + 4 >= bundles.steps) let_next_kernel_start();
    OctetFft::Points x;
    CISTERN_UNROLL
    for (int j = 0; j < PairChain::kCoefficients; ++j) part(x, j) = digits.assembled(own[j]);
    chain.external_product(x, ggsws, step, [&](int point) { return first_slot ^ point; });
    CISTERN_UNROLL
    for (int j = 0; j < PairChain::kCoefficients; ++j)
      own[j] = NarrowTorus::from_product(part(x, j));
  }

  if (bundles.first_step + bundles.steps == call.shape.lwe_dimension / kGroupSize)
    return chain.extract(call, position, own);
  CISTERN_UNROLL
  for (int j = 0; j < PairChain::kCoefficients; ++j)
    carried[threadIdx.x + PairChain::kThreads * j] = own[j];
}

#endif

__global__ void __launch_bounds__(PairChain::kThreads, 2)
    multi_bit_round(const __grid_constant__ BootstrapCall call, Bundles ready, Bundles next,
                    const __grid_constant__ ScratchPages pages, TwiddleView twiddles,
                    const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  const std::uint32_t chain_blocks = ready.steps > 0 ? 2 * call.count : 0;
  if (blockIdx.x < chain_blocks) return run_chain(call, ready, pages, twiddles, leading);
  let_next_kernel_start();
  const BundleMaker maker(call, next, pages, twiddles, blockIdx.x - chain_blocks,
                          gridDim.x - chain_blocks);
  wait_for_kernel_ahead();
  maker.run();
#endif
}

bool load() { return kHasClusterSends && load_kernel(multi_bit_round, kSharedBytes, 90); }

std::uint32_t wave_of(const Card& card) {
  return std::min(card.multiprocessors, Bundles::kMostPositions);
}

// The accumulators between rounds come first, and then the bundles of two rounds.
constexpr std::uint32_t accumulator_pages(std::uint32_t positions) {
  return divide_up(2 * positions, kAccumulatorsInPage);
}

constexpr std::uint32_t pages_of(std::uint32_t positions, std::uint32_t bundles_in_round) {
  return accumulator_pages(positions) + 2 * bundles_in_round;
}

static_assert(pages_of(Bundles::kMostPositions, RoundSchedule::kMostBundles) <=
              ScratchPages::kMostPages);

std::size_t scratch_bytes(const BootstrapShape& shape, std::uint32_t count, const Card& card) {
  return most_scratch(count, wave_of(card), [&](std::uint32_t positions) {
    const RoundSchedule schedule(positions, shape.steps(), card.multiprocessors);
    return PagedScratch::bytes_for(pages_of(positions, positions * schedule.most_steps));
  });
}

std::optional<Pace> pace(const BootstrapShape& shape, std::uint32_t count, const Card& card) {
  if (!is_tuned_shape(shape, kGroupSize)) return std::nullopt;
  constexpr std::uint32_t kKeyReading = 24;  // the blocks that make bundles for even a lone one
  const StepWork work(shape);
  const double load = static_cast<double>(std::min(count, wave_of(card))) / card.multiprocessors;
  return Pace{wave_of(card),
              card.clocks(std::max(3450.0, 1500 + 12'500 * load),
                          std::max(work.chain / 2, load * (work.chain + work.bundle))),
              kKeyReading};
}

void run_wave(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  const std::uint32_t positions = call.count;
  const RoundSchedule schedule(positions, call.shape.steps(), gpu.card.multiprocessors);
  const std::uint32_t half = positions * schedule.most_steps;
  PagedScratch scratch(stream, pages_of(positions, half));
  const DeviceStream queue = device_stream(stream);
  const auto round = [&](const Bundles& ready, const Bundles& next, const Grid& grid) {
    launch(multi_bit_round, grid, queue, call, ready, next,
           scratch.first(next.first_page + next.steps * positions), gpu.twiddles.view(),
           gpu.twiddles.leading());
  };

  const std::uint32_t first_page = accumulator_pages(positions);
  Bundles ready{0, schedule.first_steps, first_page};
  round({}, ready, {2 * gpu.card.multiprocessors, PairChain::kThreads, kSharedBytes, 2});

  // With over half of its shared memory, a block has a multiprocessor to itself.
  const std::size_t alone_bytes = std::max(kSharedBytes, gpu.card.shared_bytes / 2 + 2 * kKiB);
  // Before CUDA 12.3 a graph has no such edge.
  const bool may_overlap = !queue.is_captured();
  while (ready.steps > 0) {
    const std::uint32_t done = ready.first_step + ready.steps;
    const Bundles next{done, std::min(schedule.steps_after(ready.steps), call.shape.steps() - done),
                       ready.first_page == first_page ? first_page + half : first_page};
    round(ready, next,
          {2 * positions + (next.steps > 0 ? schedule.makers : 0), PairChain::kThreads,
           schedule.apart ? alone_bytes : kSharedBytes, 2, may_overlap});
    ready = next;
  }
}

void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  for_each_wave(call, wave_of(gpu.card), [&](const auto& part) { run_wave(part, gpu, stream); });
}

}  // namespace

const BootstrapVariant kMultiBitPair{"multi_bit_pair", load, pace, run, scratch_bytes};

}  // namespace cistern::detail
