#include "backend/device/host_device.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <vector>

#include "backend/device/host_stream.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/parallel.hpp"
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
  void record(DeviceStream& stream) override {
    queue_ = HostStream::from(stream).queue();
    position_ = queue_->submitted();
  }
  bool finished() override { return !queue_ || queue_->reached(position_); }

 private:
  std::shared_ptr<HostQueue> queue_;
  std::uint64_t position_ = 0;
};

class HostHeap final : public DeviceHeap {
 public:
  void* allocate(std::size_t bytes, DeviceStream& /*stream*/) override {
    return allocate_aligned(bytes);
  }
  void free(void* block, DeviceStream& stream) override {
    HostStream::from(stream).submit([block] { std::free(block); });
  }
  [[nodiscard]] std::optional<std::size_t> peak_reserved_bytes() const override {
    return std::nullopt;
  }
};

class HostDevice final : public Device, public std::enable_shared_from_this<HostDevice> {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<DeviceStream> create_stream(const std::string& name) override {
    auto stream = std::make_unique<HostStream>(name);
    const std::scoped_lock lock(mutex_);
    std::erase_if(queues_, [](const auto& queue) { return queue.expired(); });
    queues_.push_back(stream->queue());
    return stream;
  }

  std::unique_ptr<DeviceEvent> create_event() override { return std::make_unique<HostEvent>(); }

  std::unique_ptr<DeviceHeap> create_heap(HeapOptions /*options*/) override {
    return std::make_unique<HostHeap>();
  }

  DeviceMemory allocate(std::size_t bytes) override {
    void* const memory = allocate_aligned(bytes);
    if (memory == nullptr) throw OutOfMemory("the host has no room for " + format_size(bytes));
    return {memory, [device = shared_from_this()](void* block) {
              device->synchronize();
              std::free(block);
            }};
  }

 private:
  void synchronize() {
    std::unique_lock lock(mutex_);
    const auto queues = queues_;
    lock.unlock();
    for (const auto& entry : queues) {
      if (const auto queue = entry.lock()) queue->wait_for(queue->submitted());
    }
  }

  DeviceInfo info_{
      .name = processor_name(), .memory_bytes = physical_memory(), .processors = usable_cores()};
  std::mutex mutex_;
  std::vector<std::weak_ptr<HostQueue>> queues_;
};

}  // namespace

std::shared_ptr<Device> open_host_device() {
  static const auto device = std::make_shared<HostDevice>();
  return device;
}

}  // namespace cistern::detail
