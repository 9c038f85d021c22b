#pragma once

#include "backend/device/host_device.hpp"

namespace cistern::test {

// Passes every call on to another device. A test overrides the ones that it watches or breaks.
class ForwardingDevice : public detail::Device {
 public:
  using Handle = detail::StreamHandle;

  explicit ForwardingDevice(std::shared_ptr<detail::Device> inner = detail::open_host_device())
      : inner_(std::move(inner)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return inner_->info(); }
  std::size_t free_bytes() override { return inner_->free_bytes(); }
  Handle create_stream(const std::string& name) override { return inner_->create_stream(name); }
  void destroy_stream(Handle stream) noexcept override { inner_->destroy_stream(stream); }
  void synchronize(Handle stream) override { inner_->synchronize(stream); }
  void synchronize_all() override { inner_->synchronize_all(); }
  bool is_idle(Handle stream) override { return inner_->is_idle(stream); }
  std::uint64_t stream_id(Handle stream) override { return inner_->stream_id(stream); }
  bool owns(Handle stream) override { return inner_->owns(stream); }
  bool is_captured(Handle stream) override { return inner_->is_captured(stream); }
  std::uint64_t capture_id(Handle stream) override { return inner_->capture_id(stream); }
  void after_graph(Handle stream, const std::function<void()>& action) override {
    inner_->after_graph(stream, action);
  }
  void copy_to_device(void* to, const void* from, std::size_t bytes, Handle stream) override {
    inner_->copy_to_device(to, from, bytes, stream);
  }
  void copy_to_host(void* to, const void* from, std::size_t bytes, Handle stream) override {
    inner_->copy_to_host(to, from, bytes, stream);
  }
  void fill(void* to, std::uint8_t value, std::size_t bytes, Handle stream) override {
    inner_->fill(to, value, bytes, stream);
  }
  std::unique_ptr<detail::DeviceEvent> create_event() override { return inner_->create_event(); }
  std::unique_ptr<detail::DeviceHeap> create_heap(detail::HeapOptions options) override {
    return inner_->create_heap(options);
  }
  detail::DeviceMemory allocate(std::size_t bytes) override { return inner_->allocate(bytes); }

 private:
  std::shared_ptr<detail::Device> inner_;
};

}  // namespace cistern::test
