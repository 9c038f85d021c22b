#include <algorithm>

#include "backend/kernels/kernels.hpp"
#include "backend/memory/pool_core.hpp"
#include "backend/support/text.hpp"
#include "cuda/bootstrap/convert_key.hpp"
#include "cuda/device/runtime.hpp"
#include "cuda/dispatch.hpp"

namespace cistern::detail {
namespace {

// The rows of a dispatch table that the current GPU can run.
template <class Call>
class Dispatcher {
 public:
  Dispatcher() = default;
  explicit Dispatcher(std::span<const DispatchRow<Call>> table) {
    for (const DispatchRow<Call>& row : table) {
      if (row.variant->load()) rows_.push_back(row);
    }
  }

  [[nodiscard]] std::vector<std::string> names(const decltype(Call::shape)& shape) const {
    std::vector<std::string> names;
    for (const auto& [variant, largest] : rows_) {
      if (variant->covers(shape) && std::count(names.begin(), names.end(), variant->name) == 0) {
        names.emplace_back(variant->name);
      }
    }
    return names;
  }

  void run(const Call& call, std::string_view forced, const Gpu& gpu, Stream& stream) const {
    for (const auto& [variant, largest] : rows_) {
      const bool wanted =
          forced.empty() ? call.count <= largest * gpu.multiprocessors : variant->name == forced;
      if (wanted && variant->covers(call.shape)) return variant->run(call, gpu, stream);
    }
    throw InvalidArgument(concat("kernel variant ", quote(forced), " cannot run this shape here; ",
                                 "valid variants: ", join(names(call.shape))));
  }

 private:
  std::vector<DispatchRow<Call>> rows_;
};

class CudaKernels final : public Kernels {
 public:
  explicit CudaKernels(Device& device)
      : ordinal_(device.info().id.ordinal()),
        gpu_{static_cast<std::uint32_t>(device.info().processors), DeviceTwiddles(device)} {
    const CurrentDevice current(ordinal_);
    load_key_conversion();
    keyswitches_ = Dispatcher<KeyswitchCall>(kKeyswitchDispatch);
    bootstraps_ = Dispatcher<BootstrapCall>(kBootstrapDispatch);
  }

  void convert_bootstrap_key(const BootstrapShape& shape, std::span<const std::uint64_t> standard,
                             void* converted, Stream& stream) const override {
    const CurrentDevice current(ordinal_);
    device_stream(stream).copy_to_device(converted, standard.data(), standard.size_bytes());
    convert_key_in_place(shape, converted, gpu_, stream);
  }

  void keyswitch(const KeyswitchCall& call, Stream& stream) const override {
    const CurrentDevice current(ordinal_);
    keyswitches_.run(call, forced().keyswitch, gpu_, stream);
  }

  void bootstrap(const BootstrapCall& call, Stream& stream) const override {
    const CurrentDevice current(ordinal_);
    bootstraps_.run(call, forced().bootstrap, gpu_, stream);
  }

  [[nodiscard]] std::vector<std::string> variants(const KeyswitchShape& shape) const override {
    return keyswitches_.names(shape);
  }
  [[nodiscard]] std::vector<std::string> variants(const BootstrapShape& shape) const override {
    return bootstraps_.names(shape);
  }

 private:
  int ordinal_;
  Gpu gpu_;
  Dispatcher<KeyswitchCall> keyswitches_;
  Dispatcher<BootstrapCall> bootstraps_;
};

}  // namespace

std::unique_ptr<Kernels> make_cuda_kernels(Device& device) {
  return std::make_unique<CudaKernels>(device);
}

}  // namespace cistern::detail
