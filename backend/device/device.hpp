#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <cistern/device.hpp>

// What the layers above need of a device. Objects of one device are never mixed with another's.
namespace cistern::detail {

inline constexpr std::size_t kAlignment = 256;

class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

class DeviceStream : public Interface {
 public:
  virtual void synchronize() = 0;
  // Later work on this stream waits for what `other` has been given so far.
  virtual void wait(DeviceStream& other) = 0;
  // The source may be changed as soon as this returns.
  virtual void copy_to_device(void* to, const void* from, std::size_t bytes) = 0;
  // The destination is complete after the next `synchronize`.
  virtual void copy_to_host(void* to, const void* from, std::size_t bytes) = 0;
  [[nodiscard]] virtual void* native_handle() const = 0;
};

class DeviceEvent : public Interface {
 public:
  virtual void record(DeviceStream& stream) = 0;
  // Whether the work before the last `record` is done. Never blocks.
  [[nodiscard]] virtual bool finished() = 0;
};

struct HeapOptions {
  bool synchronous = false;           // cudaMalloc and cudaFree instead of a CUDA pool
  std::size_t keep_bytes = SIZE_MAX;  // the CUDA pool's release threshold
};

// The stream-ordered allocator under a pool's cache.
class DeviceHeap : public Interface {
 public:
  // Null if the device is out of memory.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, DeviceStream& stream) = 0;
  virtual void free(void* block, DeviceStream& stream) = 0;
  [[nodiscard]] virtual std::optional<std::size_t> peak_reserved_bytes() const = 0;
};

// Long-lived memory outside any heap. Releasing it waits for all of the device's pending work.
using DeviceMemory = std::unique_ptr<void, std::function<void(void*)>>;

class Device : public Interface {
 public:
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual std::unique_ptr<DeviceStream> create_stream(const std::string& name) = 0;
  [[nodiscard]] virtual std::unique_ptr<DeviceEvent> create_event() = 0;
  [[nodiscard]] virtual std::unique_ptr<DeviceHeap> create_heap(HeapOptions options) = 0;
  // Throws OutOfMemory.
  [[nodiscard]] virtual DeviceMemory allocate(std::size_t bytes) = 0;
};

// Throws InvalidArgument, with the valid choices, if there is no such device.
std::shared_ptr<Device> open_device(DeviceId id);

}  // namespace cistern::detail
