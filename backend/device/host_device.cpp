#include "backend/device/host_device.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <vector>

#include "backend/device/host_queue.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/parallel.hpp"
#include "backend/support/process.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

std::string processor_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "CPU";
}

std::size_t physical_memory() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  return bytes;
}

// Where the kernel overcommits, a block larger than the machine would fail only on first use.
void* allocate_aligned(std::size_t bytes) {
  if (bytes > physical_memory()) return nullptr;
  return std::aligned_alloc(kAlignment, round_up(bytes, kAlignment));
}

class HostEvent final : public DeviceEvent {
 public:
  void record(StreamHandle stream) override {
    queue_ = host_queue(stream).shared_from_this();
    position_ = queue_->submitted();
  }
  bool finished() override { return !queue_ || queue_->reached(position_); }
  void hold_up(StreamHandle stream) override {
    if (finished()) return;
    host_queue(stream).submit(
        [queue = queue_, position = position_] { queue->wait_for(position); });
  }

 private:
  std::shared_ptr<HostQueue> queue_;
  std::uint64_t position_ = 0;
};

bool is_drained(HostQueue& queue) { return queue.reached(queue.submitted()); }

class HostHeap final : public DeviceHeap {
 public:
  void* allocate(std::size_t bytes, StreamHandle /*stream*/) override {
    return allocate_aligned(bytes);
  }
  void free(void* block, StreamHandle stream) override {
    HostQueue& queue = host_queue(stream);
    if (is_drained(queue)) return std::free(block);
    queue.submit([block] { std::free(block); });
  }
};

class HostDevice final : public Device {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  StreamHandle create_stream(const std::string& name) override {
    return HostQueue::start(name).get();
  }
  void destroy_stream(StreamHandle stream) noexcept override { host_queue(stream).close(); }

  void synchronize(StreamHandle stream) override {
    HostQueue& queue = host_queue(stream);
    queue.wait_for(queue.submitted());
    queue.rethrow_failure();
  }
  void synchronize_all() override { synchronize_host_queues(); }
  bool is_idle(StreamHandle stream) override { return is_drained(host_queue(stream)); }

  std::uint64_t stream_id(StreamHandle stream) override { return host_queue(stream).id(); }

  void copy_to_device(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    HostQueue& queue = host_queue(stream);
    if (is_drained(queue)) {
      std::memcpy(to, from, bytes);
      return;
    }
    // Earlier tasks may still use the destination, and the caller may change the source.
    const auto* const source = static_cast<const std::byte*>(from);
    queue.submit([to, staged = std::vector(source, source + bytes)] {
      std::memcpy(to, staged.data(), staged.size());
    });
  }
  void copy_to_host(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    host_queue(stream).submit([=] { std::memcpy(to, from, bytes); });
  }
  void fill(void* to, std::uint8_t value, std::size_t bytes, StreamHandle stream) override {
    host_queue(stream).submit([=] { std::memset(to, value, bytes); });
  }

  std::unique_ptr<DeviceEvent> create_event() override { return std::make_unique<HostEvent>(); }
  std::unique_ptr<DeviceHeap> create_heap(HeapOptions /*options*/) override {
    return std::make_unique<HostHeap>();
  }

  DeviceMemory allocate(std::size_t bytes) override {
    void* const memory = allocate_aligned(bytes);
    if (memory == nullptr) throw OutOfMemory("the host has no room for " + format_size(bytes));
    return {memory, [](void* block) {
              if (must_leak()) return;
              synchronize_host_queues();
              std::free(block);
            }};
  }

 private:
  DeviceInfo info_{
      .name = processor_name(), .memory_bytes = physical_memory(), .processors = usable_cores()};
};

}  // namespace

std::shared_ptr<Device> open_host_device() {
  watch_process();
  return std::make_shared<HostDevice>();
}

}  // namespace cistern::detail
