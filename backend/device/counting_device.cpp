#include "backend/device/counting_device.hpp"

#include <atomic>

#include "backend/support/bytes.hpp"

namespace cistern::detail {
namespace {

// Distinct, aligned and never dereferenced.
void* next_address() {
  static std::atomic<std::uintptr_t> last = 0;
  return reinterpret_cast<void*>(last += kAlignment);  // NOLINT(performance-no-int-to-ptr)
}

class FinishedEvent final : public DeviceEvent {
 public:
  void record(StreamHandle /*stream*/) override {}
  bool finished() override { return true; }
  void hold_up(StreamHandle /*stream*/) override {}
};

class CountingHeap final : public DeviceHeap {
 public:
  void* allocate(std::size_t /*bytes*/, StreamHandle /*stream*/) override { return next_address(); }
  void free(void* /*block*/, StreamHandle /*stream*/) override {}
};

class CountingDevice final : public Device {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  StreamHandle create_stream(const std::string& /*name*/) override { return next_address(); }
  void destroy_stream(StreamHandle /*stream*/) noexcept override {}
  void synchronize(StreamHandle /*stream*/) override {}
  void synchronize_all() override {}
  std::uint64_t stream_id(StreamHandle stream) override {
    return reinterpret_cast<std::uintptr_t>(stream) + 1;
  }

  void copy_to_device(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/,
                      StreamHandle /*stream*/) override {}
  void copy_to_host(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/,
                    StreamHandle /*stream*/) override {}
  void fill(void* /*to*/, std::uint8_t /*value*/, std::size_t /*bytes*/,
            StreamHandle /*stream*/) override {}

  std::unique_ptr<DeviceEvent> create_event() override { return std::make_unique<FinishedEvent>(); }
  std::unique_ptr<DeviceHeap> create_heap(HeapOptions /*options*/) override {
    return std::make_unique<CountingHeap>();
  }
  DeviceMemory allocate(std::size_t /*bytes*/) override {
    return {next_address(), [](void* /*memory*/) {}};
  }

 private:
  DeviceInfo info_{.name = "simulation", .memory_bytes = kLargestSize};
};

}  // namespace

std::shared_ptr<Device> open_counting_device() { return std::make_shared<CountingDevice>(); }

}  // namespace cistern::detail
