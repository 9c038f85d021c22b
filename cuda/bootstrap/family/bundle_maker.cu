// Each warp makes one part of a step's bundles, as in bundle_part.cuh. The warps of a block have
// the same ciphertexts, and neighbours find each other's monomials in L1.

#include "cuda/bootstrap/family/bundle_maker.hpp"

#include "cuda/bootstrap/family/bundle_part.cuh"
#include "cuda/dispatch/step_work.hpp"

namespace cistern::detail {
namespace {

constexpr unsigned kWarps = 4;
constexpr unsigned kCiphertexts = BundlePart::kMostCiphertexts;

template <int kTerms>
__global__ void __launch_bounds__(kWarps* kWarpSize, kTerms == 16 ? 2 : 4)
    make_bundles(const __grid_constant__ BootstrapCall call, Stretch stretch,
                 const Complex* __restrict__ monomials) {
  const std::uint32_t chunks = divide_up(call.count, kCiphertexts);
  const std::uint32_t first = blockIdx.x % chunks * kCiphertexts;
  const BundlePart part{blockIdx.y, first, min(kCiphertexts, call.count - first),
                        blockIdx.x / chunks * kWarps + threadIdx.x / kWarpSize};
  auto* const exponents = dynamic_shared<std::uint32_t[kCiphertexts][kTerms]>();
  // Ahead of the key's loads, or the whole block would wait for those of its first warp.
  part.find_exponents(call, stretch, threadIdx.x, exponents);
  const auto get_exponents = [&] {
    __syncthreads();
    return exponents;
  };
  part.make<kTerms>(call, stretch, get_exponents,
                    [&](std::uint32_t i) { return load_cached(monomials + i); });
}

constexpr std::size_t kSharedBytes = sizeof(std::uint32_t[kCiphertexts][16]);
constexpr std::array kKernels{make_bundles<4>, make_bundles<8>, make_bundles<16>};

}  // namespace

bool load_bundle_maker() {
  return std::ranges::all_of(kKernels,
                             [](auto kernel) { return load_kernel(kernel, kSharedBytes); });
}

Rounds::Launch bundle_maker(const Gpu& gpu, Stream& stream) {
  return [&](const BootstrapCall& call, const Stretch& stretch) {
    const dim3 blocks(BundlePart::warps(call.shape) / kWarps * divide_up(call.count, kCiphertexts),
                      stretch.steps);
    launch(kKernels.at(call.shape.group_size - 2), {blocks, kWarps * kWarpSize, kSharedBytes},
           device_stream(stream), call, stretch, gpu.twiddles.monomials());
  };
}

Pace with_bundles(Pace chain, const BootstrapShape& shape, std::uint32_t count, const Card& card,
                  double share) {
  if (!shape.multi_bit()) return chain;
  count = std::min(count, chain.wave);
  constexpr double kBytesPerClock = 10;  // a multiprocessor's share of the memory's bandwidth
  // The key is read once. A bundle is written, and slows the chain that reads it back.
  const double bytes = static_cast<double>(ggsw_bytes(shape)) * (shape.terms() + 1.5 * count);
  const double operations = StepWork(shape).bundle * count / card.multiprocessors;
  const double clocks =
      card.clocks(bytes / kBytesPerClock / card.multiprocessors + operations / 128, operations);
  return {chain.wave, chain.clocks + share * clocks, shape.terms() * 3 / 2};
}

}  // namespace cistern::detail
