// The classic bootstrap for middle batches: one multiprocessor for each ciphertext, laid out as in
// chain_accumulator.cuh, while the copy engine fetches the key ahead of it.

#include "cuda/bootstrap/classic/chain_accumulator.cuh"

namespace cistern::detail {
namespace {

struct Shared {
  Complex ggsws[2][4][kTeamPoints];
  ChainFft::Tile tile;
  RootTable<kTeamPoints> roots;
  CopyBarrier filled[2];
  AccumulatorCopy accumulator;
};

__global__ void __launch_bounds__(ChainFft::kThreads, 1)
    classic_single(const __grid_constant__ BootstrapCall call, TwiddleView twiddles,
                   const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  Shared& shared = dynamic_shared<Shared>();
  const ChainFft fft(shared.tile, twiddles, leading);
  const bool fetches = uniform_warp_number() == 0;
  const auto fetch = [&](std::uint32_t step) {
    if (fetches) fetch_ggsw(call, step, shared.ggsws[step % 2], shared.filled[step % 2]);
  };
  if (threadIdx.x < 2) shared.filled[threadIdx.x].initialise(1);
  __syncthreads();
  fetch(0);
  shared.roots.fill(twiddles);

  const std::uint64_t* const input = call.input(blockIdx.x);
  ChainAccumulator accumulator(call, blockIdx.x, fft, shared.accumulator);
  const DigitMaker digits(call.shape.base_log, fft.line);
  const int first_slot = classic_slot(fft.first_position());
  std::uint64_t mask_word = input[0];
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < call.shape.lwe_dimension; ++step) {
    const std::uint32_t exponent = ModulusSwitch(kTeamPolynomial)(mask_word);
    mask_word = input[step + 1];
    fetch(step + 1);
    __syncthreads();
    ChainFft::Outer x;
    accumulator.rotate(
        exponent, [&](std::uint32_t word) { return digits.assembled(word); }, x);
    shared.filled[step % 2].wait(step / 2);
    fft.start_forward(x);
    __syncthreads();
    ChainFft::Inner spectra[2];
    ChainFft::Inner products[2];
    fft.finish_forward(spectra);
    const auto ggsw = [&](int entry, int point) {
      return shared.ggsws[step % 2][entry][first_slot + kLine * point];
    };
    multiply_by_ggsw<ProductOrder::kByColumn>(spectra, ggsw, products);
    fft.start_inverse(products);
    __syncthreads();
    fft.finish_inverse(x, [&](int j) { return conjugate(shared.roots.at(fft.line, 2 * j)); });
    accumulator.add(x);
  }
  accumulator.extract(call, blockIdx.x);
#endif
}

bool load() { return load_kernel(classic_single, sizeof(Shared), 90); }

void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  launch(classic_single, {call.count, ChainFft::kThreads, sizeof(Shared)}, device_stream(stream),
         call, gpu.twiddles.view(), gpu.twiddles.leading());
}

}  // namespace

const BootstrapVariant kClassicSingle{"classic_single", load, steady_pace<1, 2, 4500>, run};

}  // namespace cistern::detail
