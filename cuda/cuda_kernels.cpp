#include <map>
#include <mutex>

#include "backend/engine/hardware_queues.hpp"
#include "backend/engine/work_under_way.hpp"
#include "backend/kernels/bootstrap_counts.hpp"
#include "backend/kernels/kernels.hpp"
#include "backend/support/profiling.hpp"
#include "cuda/bootstrap/common/convert_key.hpp"
#include "cuda/bootstrap/integer/integer_key.hpp"
#include "cuda/bootstrap/wide/convert_wide_key.hpp"
#include "cuda/device/runtime.hpp"
#include "cuda/dispatch/bootstrap_dispatcher.hpp"
#include "cuda/dispatch/dispatcher.hpp"
#include "cuda/keyswitch/packing.hpp"
#include "cuda/linear/linear.hpp"

namespace cistern::detail {
namespace {

struct LoadedGpu {
  explicit LoadedGpu(Device& device)
      : gpu{card_of(device.info()), DeviceTwiddles(device)}, doors(device) {}

  Gpu gpu;
  Doors doors;
  std::size_t queues = hardware_queues();
  Dispatcher<KeyswitchCall> keyswitches{kKeyswitchDispatch};
  BootstrapDispatcher bootstraps{kBootstrapVariants, gpu.card, queues};
  Dispatcher<NarrowKeyswitchCall> narrow_keyswitches{kNarrowDispatch};
  Dispatcher<WideKeyswitchCall> wide_keyswitches{kWideKeyswitchDispatch};
  Dispatcher<WideBootstrapCall> wide_bootstraps{kWideDispatch};
  WorkUnderWay work;
  WorkUnderWay wide_work;
  BootstrapCounts counts;
  ProfileCounter under_way{"bootstraps under way"};
};

// Once for each GPU, and never released: graphs and pending work may outlive every context.
LoadedGpu& load(Device& device) {
  static auto& mutex = *new std::mutex;
  static auto& loaded = *new std::map<int, LoadedGpu>;
  const int ordinal = device.info().id.ordinal();
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(ordinal)) {
    const CurrentDevice current(ordinal);
    const OutsideCapture outside;
    load_key_conversion();
    load_wide_key_conversion();
    load_linear_step();
    load_packing();
    loaded.try_emplace(ordinal, device);
  }
  return loaded.at(ordinal);
}

class CudaKernels final : public Kernels {
 public:
  explicit CudaKernels(Device& device)
      : ordinal_(device.info().id.ordinal()), loaded_(load(device)) {}

  void convert_bootstrap_key(const BootstrapShape& shape, std::span<const std::uint64_t> standard,
                             void* converted, DeviceStream stream) const override {
    const CurrentDevice current(ordinal_);
    if (shape.integer) return upload_integer_key(shape, standard, converted, stream);
    stream.copy_to_device(converted, standard.data(), standard.size_bytes());
    convert_key_in_place(shape, converted, loaded_.gpu, stream);
  }

  void linear(const LinearCall& call, Stream& stream) const override {
    const CurrentDevice current(ordinal_);
    run_linear_step(call, device_stream(stream));
  }

  void keyswitch(const KeyswitchCall& call, Stream& stream) const override {
    const CurrentDevice current(ordinal_);
    loaded_.keyswitches.run(call, forced().keyswitch, loaded_.gpu, stream);
  }

  void bootstrap(const BootstrapCall& call, Stream& stream) const override {
    const CurrentDevice current(ordinal_);
    // Squashing holds its multiprocessors for long, so a kernel that needs many would only wait.
    const Load squashing{loaded_.wide_work.load_beside(device_stream(stream)).batch, 0};
    loaded_.work.add(device_stream(stream), call.count, [&](const Load& others) {
      loaded_.under_way.sample(call.count + others.batch);
      const bool merged = loaded_.bootstraps.run(call, forced().bootstrap, loaded_.gpu, stream,
                                                 others + squashing, &loaded_.doors);
      loaded_.counts.add(call.count, merged);
    });
  }

  void among_callers(Stream& stream, std::size_t usual_batch,
                     const std::function<void(std::size_t)>& submit) const override {
    loaded_.work.add(device_stream(stream), usual_batch,
                     [&](const Load& others) { submit(others.running(loaded_.queues).calls); });
  }

  [[nodiscard]] BootstrapStatistics statistics() const override {
    return loaded_.counts.with(loaded_.doors.batches());
  }

  [[nodiscard]] std::size_t scratch_bytes(const BootstrapShape& shape,
                                          std::uint32_t count) const override {
    return loaded_.bootstraps.scratch_bytes(shape, count);
  }

  void convert_wide_key(const BootstrapShape& shape, const Word128* standard, void* converted,
                        DeviceStream stream) const override {
    const CurrentDevice current(ordinal_);
    run_wide_key_conversion(shape, standard, converted, loaded_.gpu, stream);
  }

  void wide_bootstrap(const WideBootstrapCall& call, Stream& stream) const override {
    const CurrentDevice current(ordinal_);
    loaded_.wide_work.add(device_stream(stream), call.count, [&](const Load& others) {
      loaded_.wide_bootstraps.run(call, forced().bootstrap, loaded_.gpu, stream, others.batch);
    });
  }

  void narrow_keyswitch(const NarrowKeyswitchCall& call, Stream& stream) const override {
    const CurrentDevice current(ordinal_);
    loaded_.narrow_keyswitches.run(call, forced().keyswitch, loaded_.gpu, stream);
  }

  void pack(const PackingCall<std::uint64_t>& call, Stream& stream) const override {
    pack_with(loaded_.keyswitches, forced().keyswitch, call, stream);
  }

  void pack(const PackingCall<Word128>& call, Stream& stream) const override {
    pack_with(loaded_.wide_keyswitches, "", call, stream);
  }

  [[nodiscard]] std::vector<std::string> variants(const KeyswitchShape& shape) const override {
    return loaded_.keyswitches.names(shape);
  }
  [[nodiscard]] std::vector<std::string> variants(const BootstrapShape& shape) const override {
    return loaded_.bootstraps.names(shape);
  }
  [[nodiscard]] std::vector<std::string> narrow_variants(
      const KeyswitchShape& shape) const override {
    return loaded_.narrow_keyswitches.names(shape);
  }
  [[nodiscard]] std::vector<std::string> wide_variants(const BootstrapShape& shape) const override {
    return loaded_.wide_bootstraps.names(shape);
  }

 private:
  template <class Word>
  void pack_with(const Dispatcher<BasicKeyswitchCall<Word>>& keyswitches, std::string_view variant,
                 const PackingCall<Word>& call, Stream& stream) const {
    const CurrentDevice current(ordinal_);
    const Buffer scratch = stream.allocate(sizeof(Word) * call.count * call.shape.glwe_words());
    auto* const switched = static_cast<Word*>(scratch.data());
    keyswitches.run(call.keyswitch_into(switched), variant, loaded_.gpu, stream);
    finish_packing(call, switched, device_stream(stream));
  }

  int ordinal_;
  LoadedGpu& loaded_;
};

}  // namespace

std::unique_ptr<Kernels> make_cuda_kernels(Device& device) {
  return std::make_unique<CudaKernels>(device);
}

}  // namespace cistern::detail
