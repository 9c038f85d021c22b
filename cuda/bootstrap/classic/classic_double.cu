// The classic bootstrap for two ciphertexts on a multiprocessor. Each has a group of 128 threads,
// laid out as in chain_accumulator.cuh, and they share one copy of the step's key. The second group
// runs a third of a step behind the first, and has the next key fetched once it has used this one.

#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/classic/chain_accumulator.cuh"

namespace cistern::detail {
namespace {

constexpr unsigned kGroups = 2;
constexpr unsigned kThreads = kGroups * ChainFft::kThreads;

struct Shared {
  Complex ggsw[4][kTeamPoints];
  struct Group {
    ChainFft::Tile tile;
    AccumulatorCopy accumulator;
  } groups[kGroups];
  RootTable<kTeamPoints> roots;
  CopyBarrier filled;
};

#if __CUDA_ARCH__ >= 900

// The one copy leaves too little time to wait for memory. A whole warp calls it.
constexpr unsigned kBlocksForEachPrefetch = 16;
CISTERN_DEVICE void prefetch_ggsw(const BootstrapCall& call, std::uint32_t step) {
  if (step >= call.shape.lwe_dimension || !elect_one()) return;
  bulk_prefetch(static_cast<const Complex*>(call.key) + std::size_t{step} * kGgswPoints,
                sizeof(Shared::ggsw));
}

#endif

__global__ void __launch_bounds__(kThreads, 1)
    classic_double(const __grid_constant__ BootstrapCall call, TwiddleView twiddles,
                   const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  constexpr unsigned kFirstHasUsedKey = 1 + kGroups;  // a barrier, after the groups' own
  Shared& shared = dynamic_shared<Shared>();
  if (threadIdx.x == 0) shared.filled.initialise(1);
  shared.roots.fill(twiddles);
  __syncthreads();
  const int warp = uniform_warp_number();
  const int group = warp / 4;
  const std::uint32_t position = kGroups * blockIdx.x + group;
  if (position >= call.count) return;
  const bool leads = group == 0 && position + 1 < call.count;
  const bool fetches = !leads && warp % 4 == 0;
  const bool prefetches = fetches && blockIdx.x % kBlocksForEachPrefetch == 0;
  const auto sync = [&] { barrier_sync<ChainFft::kThreads>(1 + group); };
  if (fetches) fetch_ggsw(call, 0, shared.ggsw, shared.filled);

  const ChainFft fft(shared.groups[group].tile, twiddles, leading,
                     threadIdx.x % ChainFft::kThreads);
  const std::uint64_t* const input = call.input(position);
  ChainAccumulator accumulator(call, position, fft, shared.groups[group].accumulator);
  const DigitMaker digits(call.shape.base_log, fft.line);
  const int first_slot = classic_slot(fft.first_position());
  std::uint64_t mask_word = input[0];
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < call.shape.lwe_dimension; ++step) {
    const std::uint32_t exponent = ModulusSwitch(kTeamPolynomial)(mask_word);
    mask_word = input[step + 1];
    if (prefetches) prefetch_ggsw(call, step + 2);
    sync();
    ChainFft::Outer x;
    accumulator.rotate(
        exponent, [&](std::uint32_t word) { return digits.converted(word); }, x);
    fft.start_forward(x);
    group == 0 ? sync() : barrier_sync<kThreads>(kFirstHasUsedKey);
    shared.filled.wait(step);
    ChainFft::Inner spectra[2];
    ChainFft::Inner products[2];
    fft.finish_forward(spectra);
    const auto ggsw = [&](int entry, int point) {
      return shared.ggsw[entry][first_slot + kLine * point];
    };
    multiply_by_ggsw<ProductOrder::kByPoint>(spectra, ggsw, products);
    if (leads) barrier_arrive<kThreads>(kFirstHasUsedKey);
    fft.start_inverse(products);
    sync();
    if (fetches) fetch_ggsw(call, step + 1, shared.ggsw, shared.filled);
    fft.finish_inverse(x, [&](int j) { return conjugate(shared.roots.at(fft.line, 2 * j)); });
    accumulator.add(x);
  }
  accumulator.extract(call, position);
#endif
}

bool load() { return load_kernel(classic_double, sizeof(Shared), 90); }

void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  launch(classic_double, {divide_up(call.count, kGroups), kThreads, sizeof(Shared)},
         device_stream(stream), call, gpu.twiddles.view(), gpu.twiddles.leading());
}

}  // namespace

const BootstrapVariant kClassicDouble{"classic_double", load, steady_pace<1, 4, 7700>, run};

}  // namespace cistern::detail
