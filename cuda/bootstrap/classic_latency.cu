// The classic bootstrap for small batches: one multiprocessor for each ciphertext (see chain.cuh).
// Thread 2 t + c keeps coefficients t + 64 j of polynomial c in registers, with a copy in shared
// memory from which the rotation is read.

#include "cuda/bootstrap/chain.cuh"
#include "cuda/variant.hpp"

namespace cistern::detail {
namespace {

__global__ void __launch_bounds__(ChainFft::kThreads, 1)
    classic_latency(const __grid_constant__ BootstrapCall call, TwiddleView twiddles,
                    const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  const std::uint32_t steps = call.shape.lwe_dimension;
  const Chain chain({static_cast<const Complex*>(call.key), kGgswPoints, steps}, twiddles, leading);
  std::uint32_t own[Chain::kCoefficients];
  chain.load_table(call, blockIdx.x, own);
  CISTERN_UNROLL
  for (int j = 0; j < Chain::kCoefficients; ++j) chain.stored(j) = own[j];

  constexpr ModulusSwitch kToExponent(kTeamPolynomial);
  const DigitMaker digits(call.shape.base_log, chain.fft.line);
  const int first_slot =
      chain.fft.first_position() % kLine * kLine + chain.fft.first_position() / kLine;
  const std::uint64_t* const input = call.input(blockIdx.x);
  std::uint64_t mask_word = input[0];
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < steps; ++step) {
    const std::uint32_t from = 4 * (threadIdx.x - 2 * kToExponent(mask_word));
    mask_word = input[step + 1];
    __syncthreads();
    ChainFft::Outer x;
    CISTERN_UNROLL
    for (int j = 0; j < Chain::kCoefficients; ++j) {
      const std::uint32_t rotated = word_at_byte<sizeof(ChainShared::accumulator)>(
          chain.shared.accumulator, from + 4 * ChainFft::kThreads * j);
      part(x, j) = digits.assembled(rotated - own[j]);
    }
    chain.external_product(x, step, [&](int point) { return first_slot + kLine * point; });
    CISTERN_UNROLL
    for (int j = 0; j < Chain::kCoefficients; ++j) {
      chain.stored(j) = own[j] += NarrowTorus::from_product(part(x, j));
    }
  }
  chain.extract(call, blockIdx.x);
#endif
}

bool load() { return load_kernel(classic_latency, sizeof(ChainShared), 90); }
bool covers(const BootstrapShape& shape) { return is_tuned_shape(shape, 1); }

void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  launch(classic_latency, {call.count, ChainFft::kThreads, sizeof(ChainShared)},
         device_stream(stream), call, gpu.twiddles.view(), gpu.twiddles.leading());
}

}  // namespace

const BootstrapVariant kClassicLatency{"classic_latency", load, covers, run};

}  // namespace cistern::detail
