// The classic bootstrap for the smallest batches: two multiprocessors for each ciphertext (see
// pair_chain.cuh). A thread keeps its coefficients in registers, with a copy in shared memory from
// which the rotation is read.

#include "cuda/bootstrap/common/pair_chain.cuh"

namespace cistern::detail {
namespace {

#if __CUDA_ARCH__ >= 900
struct KeyGgsws {
  const Complex* key;
  std::uint32_t count;

  CISTERN_DEVICE const Complex* operator[](std::uint32_t step) const {
    return key + std::size_t{step} * kGgswPoints;
  }
};
#endif

__global__ void __launch_bounds__(PairChain::kThreads, 2)
    classic_pair(const __grid_constant__ BootstrapCall call, TwiddleView twiddles,
                 const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  const std::uint32_t steps = call.shape.lwe_dimension;
  const std::uint32_t position = blockIdx.x / 2;
  const KeyGgsws ggsws{static_cast<const Complex*>(call.key), steps};
  const PairChain chain(twiddles, leading);
  chain.start(ggsws);
  PairChain::Coefficients own;
  chain.load_table(call, position, own);
  std::uint32_t* const stored = chain.shared.accumulator + threadIdx.x;
  CISTERN_UNROLL
  for (int j = 0; j < PairChain::kCoefficients; ++j) stored[PairChain::kThreads * j] = own[j];

  constexpr ModulusSwitch kToExponent(kTeamPolynomial);
  const DigitMaker digits(call.shape.base_log, threadIdx.x);
  const int first_slot = classic_slot(OctetFft::first_position());
  const std::uint64_t* const input = call.input(position);
  std::uint64_t mask_word = input[0];
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < steps; ++step) {
    const std::uint32_t from = 4 * (threadIdx.x - kToExponent(mask_word));
    mask_word = input[step + 1];
    __syncthreads();
    OctetFft::Points x;
    CISTERN_UNROLL
    for (int j = 0; j < PairChain::kCoefficients; ++j) {
      const std::uint32_t rotated = word_at_byte<sizeof(PairShared::accumulator)>(
          chain.shared.accumulator, from + 4 * PairChain::kThreads * j);
      part(x, j) = digits.assembled(rotated - own[j]);
    }
    chain.external_product(x, ggsws, step, [&](int point) { return first_slot + kLine * point; });
    CISTERN_UNROLL
    for (int j = 0; j < PairChain::kCoefficients; ++j) {
      stored[PairChain::kThreads * j] = own[j] += NarrowTorus::from_product(part(x, j));
    }
  }
  chain.extract(call, position, own);
#endif
}

bool load() { return kHasClusterSends && load_kernel(classic_pair, sizeof(PairShared), 90); }

void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  launch(classic_pair, {2 * call.count, PairChain::kThreads, sizeof(PairShared), 2},
         device_stream(stream), call, gpu.twiddles.view(), gpu.twiddles.leading());
}

}  // namespace

const BootstrapVariant kClassicPair{"classic_pair", load, steady_pace<1, 1, 3400>, run};

}  // namespace cistern::detail
