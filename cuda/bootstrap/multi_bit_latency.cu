// The multi-bit bootstrap for small batches. Summing a step's 16 terms is two thirds of the work
// but depends only on the input, so the whole GPU does that first and the serial chain just reads
// the sums. The two kernels take turns on the stream, and neither ever waits inside the other.
//
// `sum_terms`: a block takes 64 positions of one step at a time. Thread 2 p + r keeps row r of all
// 16 terms at position p in registers while it goes through the ciphertexts, so the key is read
// once. `run_chain`: one multiprocessor for each ciphertext (see chain.cuh).

#include <algorithm>

#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/chain.cuh"
#include "cuda/variant.hpp"

namespace cistern::detail {
namespace {

constexpr int kGroupSize = 4;
constexpr int kTerms = 1 << kGroupSize;
constexpr unsigned kSumThreads = 128;
constexpr unsigned kSumBlocksPerMultiprocessor = 3;
constexpr unsigned kItemsPerStep = 2 * kTeamPoints / kSumThreads;
constexpr unsigned kLargestWave = 160;  // ciphertexts
constexpr std::size_t kMostBundleBytes = 480 * kMiB;

// Some steps of some ciphertexts: as much as the scratch holds.
struct Round {
  std::uint32_t first_position;
  std::uint32_t positions;
  std::uint32_t first_step;
  std::uint32_t steps;
  Complex* bundles;        // [step][position][row][column][slot]
  std::uint32_t* carried;  // the accumulators, from one round to the next
};

// Lets the chain's lanes, which are 32 positions apart, read without bank conflicts.
CISTERN_DEVICE int bundle_slot(int position) { return position ^ (position / 32 % 8); }

struct SumShared {
  RootTable<2 * kTeamPolynomial> roots;
  alignas(16) std::uint16_t exponents[kLargestWave][kTerms];
};

__global__ void __launch_bounds__(kSumThreads, kSumBlocksPerMultiprocessor)
    sum_terms(const __grid_constant__ BootstrapCall call, Round round, TwiddleView twiddles) {
  SumShared& shared = dynamic_shared<SumShared>();
  shared.roots.fill(twiddles);
  constexpr ModulusSwitch kToExponent(kTeamPolynomial);
  for (std::uint32_t item = blockIdx.x; item < round.steps * kItemsPerStep; item += gridDim.x) {
    const std::uint32_t step = round.first_step + item / kItemsPerStep;
    const int position = item % kItemsPerStep * (kSumThreads / 2) + threadIdx.x / 2;
    const int row_offset = threadIdx.x % 2 * 2 * kTeamPoints;
    const Complex* const key = static_cast<const Complex*>(call.key) +
                               std::size_t{step} * kTerms * kGgswPoints + row_offset + position;
    Complex terms[kTerms][2];
    CISTERN_UNROLL
    for (int i = 0; i < 2 * kTerms; ++i) {
      const double2 value =
          __ldcs(reinterpret_cast<const double2*>(key + i / 2 * kGgswPoints + i % 2 * kTeamPoints));
      terms[i / 2][i % 2] = {value.x, value.y};
    }

    __syncthreads();
    for (std::uint32_t i = threadIdx.x; i < round.positions * kTerms; i += kSumThreads) {
      const std::uint64_t* const group =
          call.input(round.first_position + i / kTerms) + step * kGroupSize;
      shared.exponents[i / kTerms][i % kTerms] = kToExponent.of_term(group, kGroupSize, i % kTerms);
    }
    __syncthreads();

    const std::uint32_t point = 4 * (__brev(position) >> 22) + 1;
    Complex* to = round.bundles +
                  std::size_t{item / kItemsPerStep} * round.positions * kGgswPoints + row_offset +
                  bundle_slot(position);
    CISTERN_NO_UNROLL
    for (std::uint32_t c = 0; c < round.positions; ++c, to += kGgswPoints) {
      Complex sums[2] = {terms[0][0], terms[0][1]};
      CISTERN_UNROLL
      for (int term = 1; term < kTerms; ++term) {
        const Complex monomial = shared.roots[point * shared.exponents[c][term] % 4096];
        sums[0] = multiply_add(monomial, terms[term][0], sums[0]);
        sums[1] = multiply_add(monomial, terms[term][1], sums[1]);
      }
      to[0] = sums[0];
      to[kTeamPoints] = sums[1];
    }
  }
}

__global__ void __launch_bounds__(ChainFft::kThreads, 1)
    run_chain(const __grid_constant__ BootstrapCall call, Round round, TwiddleView twiddles,
              const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  const Chain chain({round.bundles + blockIdx.x * kGgswPoints,
                     std::size_t{round.positions} * kGgswPoints, round.steps},
                    twiddles, leading);
  const std::uint32_t position = round.first_position + blockIdx.x;
  std::uint32_t* const carried = round.carried + blockIdx.x * 2 * kTeamPolynomial + threadIdx.x;
  std::uint32_t own[Chain::kCoefficients];
  if (round.first_step == 0) {
    chain.load_table(call, position, own);
  } else {
    CISTERN_UNROLL
    for (int j = 0; j < Chain::kCoefficients; ++j) own[j] = carried[ChainFft::kThreads * j];
  }

  const DigitMaker digits(call.shape.base_log, chain.fft.line);
  const int first_slot = bundle_slot(chain.fft.first_position());
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < round.steps; ++step) {
    ChainFft::Outer x;
    CISTERN_UNROLL
    for (int j = 0; j < Chain::kCoefficients; ++j) part(x, j) = digits.assembled(own[j]);
    chain.external_product(x, step, [&](int point) { return first_slot ^ point; });
    CISTERN_UNROLL
    for (int j = 0; j < Chain::kCoefficients; ++j) own[j] = NarrowTorus::from_product(part(x, j));
  }

  if (round.first_step + round.steps < call.shape.lwe_dimension / kGroupSize) {
    CISTERN_UNROLL
    for (int j = 0; j < Chain::kCoefficients; ++j) carried[ChainFft::kThreads * j] = own[j];
    return;
  }
  CISTERN_UNROLL
  for (int j = 0; j < Chain::kCoefficients; ++j) chain.stored(j) = own[j];
  chain.extract(call, position);
#endif
}

bool load() {
  return load_kernel(sum_terms, sizeof(SumShared)) &&
         load_kernel(run_chain, sizeof(ChainShared), 90);
}

bool covers(const BootstrapShape& shape) { return is_tuned_shape(shape, kGroupSize); }

// The most items that a part has, when `total` is cut evenly into parts of at most `limit`.
std::uint32_t even_part(std::uint32_t total, std::size_t limit) {
  return divide_up(total, static_cast<std::uint32_t>(divide_up<std::size_t>(total, limit)));
}

void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  const std::uint32_t wave = even_part(call.count, std::min(gpu.multiprocessors, kLargestWave));
  const std::size_t step_bytes = std::size_t{wave} * kGgswPoints * sizeof(Complex);
  const std::uint32_t steps = even_part(call.shape.steps(), kMostBundleBytes / step_bytes);
  const Buffer bundles = stream.allocate(steps * step_bytes);
  const Buffer carried =
      stream.allocate(steps < call.shape.steps() ? wave * sizeof(ChainShared::accumulator) : 0);

  for (std::uint32_t position = 0; position < call.count; position += wave) {
    for (std::uint32_t step = 0; step < call.shape.steps(); step += steps) {
      const Round round{position,
                        std::min(wave, call.count - position),
                        step,
                        std::min(steps, call.shape.steps() - step),
                        static_cast<Complex*>(bundles.data()),
                        static_cast<std::uint32_t*>(carried.data())};
      const unsigned blocks =
          std::min(round.steps * kItemsPerStep, gpu.multiprocessors * kSumBlocksPerMultiprocessor);
      launch(sum_terms, {blocks, kSumThreads, sizeof(SumShared)}, device_stream(stream), call,
             round, gpu.twiddles.view());
      launch(run_chain, {round.positions, ChainFft::kThreads, sizeof(ChainShared)},
             device_stream(stream), call, round, gpu.twiddles.view(), gpu.twiddles.leading());
    }
  }
}

}  // namespace

const BootstrapVariant kMultiBitLatency{"multi_bit_latency", load, covers, run};

}  // namespace cistern::detail
