// The 128-bit bootstrap as two kernels a step, with the spectra in device memory between them. It
// runs on any card, and a batch of any size shares each read of the key.
//
// `transform`: a block has one polynomial of one ciphertext, and turns the products of one step
// into the digits of the next. step_products.cuh has the other kernel.

#include <algorithm>

#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/wide/step_products.cuh"
#include "cuda/dispatch/variant.hpp"
#include "cuda/dispatch/waves.hpp"
#include "cuda/dispatch/wide_rounds.hpp"

namespace cistern::detail {
namespace {

using namespace wide;

using Shared = Tile[kLimbs];
static_assert(sizeof(Spectra) + kParts * sizeof(Polynomial::Stored) == kWideScratchBytes);

template <int kLevels, int kBaseLog = kDigitBits / kLevels>
__global__ void __launch_bounds__(kTeamThreads, 3)
    transform(const __grid_constant__ WideBootstrapCall call, std::uint32_t step, Spectra* spectra,
              Polynomial::Stored* accumulators, TwiddleView twiddles,
              const __grid_constant__ LeadingTwiddles leading) {
  constexpr bool kClassic = kLevels == kClassicLevels;
  constexpr unsigned kBarrier = 0;
  Shared& tiles = dynamic_shared<Shared>();
  const InPlaceFft fft(twiddles, leading);
  const std::uint32_t position = blockIdx.x / kParts;
  const int part = blockIdx.x % kParts;
  Tile* const own = &spectra[position][part];
  const auto inner = fft.inner_inverse_twiddles();
  wait_for_kernel_ahead();
  let_next_kernel_start();

  Polynomial accumulator;
  if (step == 0) {
    accumulator = Polynomial(call, position, part);
  } else {
    // Every load is under way before the first is needed. A thread reads only what it copied.
    CISTERN_UNROLL
    for (int limb = 0; limb < kLimbs; ++limb) {
      CISTERN_UNROLL
      for (int j = 0; j < kPoints; ++j) {
        __pipeline_memcpy_async(&tiles[limb][fft.slot(j)], &own[kParts * limb][fft.slot(j)],
                                sizeof(Complex));
      }
      __pipeline_commit();
    }
    if (kClassic) accumulator = Polynomial(accumulators[blockIdx.x]);
    add_products<limb_bits(kBaseLog)>(accumulator, fft, inner, tiles, kBarrier,
                                      [&](int limb, Points& x) {
                                        __pipeline_wait_prior(kLimbs - 1 - limb);
                                        fft.load_slots(x, tiles[limb]);
                                      });
  }
  if (step == call.shape.steps()) return accumulator.extract(call, position, part, tiles);

  const auto emit = [&](int level, const Points& x) { fft.store_slots(x, own[kParts * level]); };
  if constexpr (kClassic) {
    accumulator.store(accumulators[blockIdx.x]);
    const std::uint32_t exponent = exponent_of(call.input(position)[step]);
    transform_digits(accumulator.digits_of_difference(exponent, tiles, kBarrier), fft, tiles,
                     kBarrier, emit);
  } else {
    transform_digits(accumulator.digits<kLevels, kBaseLog>(), fft, tiles, kBarrier, emit);
  }
}

template <int kOldestArchitecture>
bool load() {
  return load_kernel(transform<kClassicLevels>, sizeof(Shared), kOldestArchitecture) &&
         load_kernel(transform<kMultiBitLevels>, sizeof(Shared)) &&
         load_kernel(transform<kMultiBitLevels, kOlderBaseLog>, sizeof(Shared)) &&
         load_kernel(multiply_classic, 0) && load_kernel(multiply_multi_bit, 0);
}

void run_round(const WideBootstrapCall& call, bool may_overlap, const Gpu& gpu, Stream& stream) {
  const bool multi_bit = call.shape.multi_bit();
  const Buffer scratch = stream.allocate(
      call.count * (sizeof(Spectra) + (multi_bit ? 0 : kParts * sizeof(Polynomial::Stored))));
  auto* const spectra = static_cast<Spectra*>(scratch.data());
  auto* const accumulators = reinterpret_cast<Polynomial::Stored*>(spectra + call.count);
  const DeviceStream queue = device_stream(stream);
  // Before CUDA 12.3 a graph has no edge for a kernel that starts early.
  const bool early = may_overlap && !queue.is_captured();

  const unsigned warps_wanted =
      divide_up(call.count, multi_bit ? kMultiBitWarpCiphertexts : kClassicWarpCiphertexts);
  const unsigned warps = std::min(warps_wanted, kMostProductWarps);
  const Grid products{
      multi_bit ? dim3(kSpectrumPoints) : dim3(kChunks, divide_up(warps_wanted, warps)),
      warps * kWarpSize, 0, 1, early};
  auto* transforms = multi_bit ? transform<kMultiBitLevels> : transform<kClassicLevels>;
  if (call.shape.base_log == kOlderBaseLog) transforms = transform<kMultiBitLevels, kOlderBaseLog>;
  for (std::uint32_t step = 0;; ++step) {
    launch(transforms, {kParts * call.count, kTeamThreads, sizeof(Shared), 1, early && step > 0},
           queue, call, step, spectra, accumulators, gpu.twiddles.view(), gpu.twiddles.leading());
    if (step == call.shape.steps()) return;
    if (multi_bit) {
      launch(multiply_multi_bit, products, queue, call, step, spectra, gpu.twiddles.view().inverse);
    } else {
      launch(multiply_classic, products, queue, call, step, spectra);
    }
  }
}

template <bool kOverlap>
void run(const WideBootstrapCall& call, const Gpu& gpu, Stream& stream) {
  for_each_wave(call, kWideRound,
                [&](const auto& part) { run_round(part, kOverlap, gpu, stream); });
}

}  // namespace

const WideVariant kWideSteps{"wide_steps", load<80>, wide::covers, run<false>};
// Each kernel starts while the one ahead of it ends.
const WideVariant kWideOverlapped{"wide_overlapped", load<90>, wide::covers, run<true>};

}  // namespace cistern::detail
