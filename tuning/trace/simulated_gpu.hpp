#pragma once

#include "backend/device/counting_device.hpp"

namespace cistern::tuning {

// A GPU with no memory and no kernels. Its caller moves its clock, and says until when each stream
// is busy. Its heap predicts what a CUDA pool would reserve. It is not thread-safe.
class SimulatedGpu final : public detail::CountingDevice {
 public:
  using Tick = std::uint64_t;

  void advance_to(Tick now) { now_ = now; }
  static void keep_busy(detail::StreamHandle stream, Tick until);

  detail::StreamHandle create_stream(const std::string& name) override;
  void destroy_stream(detail::StreamHandle stream) noexcept override;
  bool is_idle(detail::StreamHandle stream) override;
  std::uint64_t stream_id(detail::StreamHandle stream) override;
  std::unique_ptr<detail::DeviceEvent> create_event() override;
  std::unique_ptr<detail::DeviceHeap> create_heap(detail::HeapOptions options) override;

 private:
  Tick now_ = 0;
  std::uint64_t streams_ = 0;
  std::size_t heaps_ = 0;
};

}  // namespace cistern::tuning
