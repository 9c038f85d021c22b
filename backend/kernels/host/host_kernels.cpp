#include "backend/device/host_queue.hpp"
#include "backend/kernels/bootstrap_counts.hpp"
#include "backend/kernels/host/host_bootstrap.hpp"
#include "backend/kernels/host/host_keyswitch.hpp"
#include "backend/kernels/host/host_packing.hpp"
#include "backend/kernels/host/host_wide_bootstrap.hpp"
#include "backend/kernels/kernels.hpp"
#include "backend/memory/device_stream.hpp"

namespace cistern::detail {
namespace {

void host_linear(const LinearCall& call) {
  for (std::uint32_t row = 0; row < call.row_count; ++row) {
    for (std::uint32_t member = 0; member < call.members; ++member) {
      for (std::uint32_t word = 0; word <= call.dimension; ++word) call.compute(row, member, word);
    }
  }
}

class HostKernels final : public Kernels {
 public:
  void convert_bootstrap_key(const BootstrapShape& shape, std::span<const std::uint64_t> standard,
                             void* converted, DeviceStream stream) const override {
    stream.copy_to_device(converted, standard.data(), standard.size_bytes());
    submit(stream, [=] { host_convert_key(shape, converted); });
  }

  void linear(const LinearCall& call, Stream& stream) const override {
    submit(device_stream(stream), [call] { host_linear(call); });
  }

  void keyswitch(const KeyswitchCall& call, Stream& stream) const override {
    submit(device_stream(stream), [call] { host_keyswitch(call); });
  }

  void bootstrap(const BootstrapCall& call, Stream& stream) const override {
    submit(device_stream(stream), [call] { host_bootstrap(call); });
    counts_.add(call.count, false);
  }

  [[nodiscard]] BootstrapStatistics statistics() const override { return counts_.with(0); }

  [[nodiscard]] std::size_t scratch_bytes(const BootstrapShape& /*shape*/,
                                          std::uint32_t /*count*/) const override {
    return 0;
  }

  void convert_wide_key(const BootstrapShape& shape, const Word128* standard, void* converted,
                        DeviceStream stream) const override {
    submit(stream, [=] { host_convert_wide_key(shape, standard, converted); });
  }

  void wide_bootstrap(const WideBootstrapCall& call, Stream& stream) const override {
    submit(device_stream(stream), [call] { host_bootstrap(call); });
  }

  void narrow_keyswitch(const NarrowKeyswitchCall& call, Stream& stream) const override {
    submit(device_stream(stream), [call] { host_keyswitch(call); });
  }

  void pack(const PackingCall<std::uint64_t>& call, Stream& stream) const override {
    submit(device_stream(stream), [call] { host_pack(call); });
  }

  void pack(const PackingCall<Word128>& call, Stream& stream) const override {
    submit(device_stream(stream), [call] { host_pack(call); });
  }

  [[nodiscard]] std::vector<std::string> variants(const KeyswitchShape& /*shape*/) const override {
    return {"host"};
  }
  [[nodiscard]] std::vector<std::string> variants(const BootstrapShape& /*shape*/) const override {
    return {"host"};
  }
  [[nodiscard]] std::vector<std::string> narrow_variants(
      const KeyswitchShape& /*shape*/) const override {
    return {"host"};
  }
  [[nodiscard]] std::vector<std::string> wide_variants(
      const BootstrapShape& /*shape*/) const override {
    return {"host"};
  }

 private:
  template <class Task>
  static void submit(DeviceStream stream, const Task& task) {
    host_queue(stream.handle).submit(task);
  }

  static inline BootstrapCounts counts_;
};

}  // namespace

std::unique_ptr<Kernels> make_host_kernels() { return std::make_unique<HostKernels>(); }

}  // namespace cistern::detail
