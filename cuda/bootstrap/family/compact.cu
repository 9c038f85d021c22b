// A block runs one ciphertext's chain, as in compact_chain.cuh. In `compact` two blocks share a
// multiprocessor, and in `compact_lone` each has one to itself.

#include "cuda/bootstrap/family/bundle_maker.hpp"
#include "cuda/bootstrap/family/compact_chain.cuh"

namespace cistern::detail {
namespace {

using namespace compact;

constexpr std::uint32_t kResidents = 2;

template <bool kMultiBit, bool kLone>
__global__ void __launch_bounds__(kLone ? 2 * kThreads : kThreads, kLone ? 1 : kResidents)
    compact_chain(const __grid_constant__ BootstrapCall call, Stretch stretch, TwiddleView twiddles,
                  const __grid_constant__ LeadingTwiddles leading) {
  run_chain<kMultiBit, kLone>(call, stretch, twiddles, leading);
}

template <bool kLone>
Rounds rounds_of(const BootstrapShape& shape, const Card& card) {
  return {(kLone ? 1 : kResidents) * card.multiprocessors,
          shape.multi_bit() ? sizeof(Shared::accumulator) : 0};
}

template <bool kLone>
bool load() {
  return load_kernel(compact_chain<false, kLone>, kSharedBytes<kLone>) &&
         load_kernel(compact_chain<true, kLone>, kSharedBytes<kLone>) && load_bundle_maker();
}

template <bool kLone>
std::optional<Pace> pace(const BootstrapShape& shape, std::uint32_t count, const Card& card) {
  if (!is_tuned_shape(shape, shape.group_size)) return std::nullopt;
  const std::uint32_t wave = rounds_of<kLone>(shape, card).wave;
  const std::uint32_t blocks = on_busiest(count, wave, card);
  return with_bundles(
      {wave, card.clocks(step_clocks(shape, kLone, blocks), blocks * StepWork(shape).chain)}, shape,
      count, card);
}

template <bool kLone>
void run(const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
  const auto kernel =
      call.shape.multi_bit() ? compact_chain<true, kLone> : compact_chain<false, kLone>;
  rounds_of<kLone>(call.shape, gpu.card)
      .run(call, stream, bundle_maker(gpu, stream),
           [&](const BootstrapCall& part, const Stretch& stretch) {
             launch(kernel, {part.count, kLone ? 2 * kThreads : kThreads, kSharedBytes<kLone>},
                    device_stream(stream), part, stretch, gpu.twiddles.view(),
                    gpu.twiddles.leading());
           });
}

template <bool kLone>
constexpr BootstrapVariant variant(std::string_view name) {
  return {name, load<kLone>, pace<kLone>, run<kLone>, scratch_of<rounds_of<kLone>>};
}

}  // namespace

const BootstrapVariant kCompactLone = variant<true>("compact_lone");
const BootstrapVariant kCompact = variant<false>("compact");

}  // namespace cistern::detail
