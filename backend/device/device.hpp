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
// A CUDA pool takes memory from the card in multiples of this.
inline constexpr std::size_t kReservationStep = std::size_t{32} << 20;

// A cudaStream_t, or the host's equivalent. As in CUDA, 0 and 1 are the legacy default stream and 2
// is the calling thread's.
using StreamHandle = void*;
inline bool is_default_stream(StreamHandle stream) {
  return reinterpret_cast<std::uintptr_t>(stream) <= 2;
}
inline bool is_per_thread_stream(StreamHandle stream) {
  return reinterpret_cast<std::uintptr_t>(stream) == 2;
}

// A capture that an illegal call has invalidated. It will give no graph.
inline constexpr std::uint64_t kBrokenCapture = UINT64_MAX;

class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

// A point in a stream's work. It stays valid after that stream is destroyed.
class DeviceEvent : public Interface {
 public:
  virtual void record(StreamHandle stream) = 0;
  // Whether the work before the last `record` is done. Never blocks.
  [[nodiscard]] virtual bool finished() = 0;
  // Makes later work on `stream` wait for that work.
  virtual void hold_up(StreamHandle stream) = 0;
  // Whether the last `record` fell into a capture, and so marks no real work. Asking before that
  // capture has ended would break it.
  [[nodiscard]] virtual bool captured() { return false; }
};

struct HeapOptions {
  bool synchronous = false;           // cudaMalloc and cudaFree instead of a CUDA pool
  std::size_t keep_bytes = SIZE_MAX;  // the CUDA pool's release threshold
  bool may_join_streams = true;       // to reuse memory, the driver may make a stream wait
  std::size_t most_bytes = SIZE_MAX;  // that it may reserve; ignored before CUDA 12.2
};

struct Reserved {
  std::size_t now;
  std::size_t peak;
};

// The stream-ordered allocator under a pool's cache. Never give it a stream that is being captured.
class DeviceHeap : public Interface {
 public:
  // Null if the device is out of memory.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, StreamHandle stream) = 0;
  virtual void free(void* block, StreamHandle stream) = 0;
  // Gives the system what finished frees have left unused.
  virtual void trim() {}
  [[nodiscard]] virtual std::optional<Reserved> reserved() const { return std::nullopt; }
};

// Long-lived memory outside any heap. Releasing it waits for all of the device's pending work.
using DeviceMemory = std::unique_ptr<void, std::function<void(void*)>>;

class Device : public Interface {
 public:
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual std::size_t free_bytes() { return info().memory_bytes; }

  [[nodiscard]] virtual StreamHandle create_stream(const std::string& name) = 0;
  // Does not wait: pending work still runs.
  virtual void destroy_stream(StreamHandle stream) noexcept = 0;
  virtual void synchronize(StreamHandle stream) = 0;
  virtual void synchronize_all() = 0;
  // True only if all its work is done. Never blocks, but would break a capture.
  [[nodiscard]] virtual bool is_idle(StreamHandle /*stream*/) { return false; }

  // Unique in the process, unlike a handle, and never 0. Asking for it would break a capture.
  [[nodiscard]] virtual std::uint64_t stream_id(StreamHandle stream) = 0;
  // Whether a caller's stream is one of this device.
  [[nodiscard]] virtual bool owns(StreamHandle /*stream*/) { return true; }
  // Whether the stream is part of a capture, broken or not. Any thread may ask.
  [[nodiscard]] virtual bool is_captured(StreamHandle /*stream*/) { return false; }
  // Unique to that capture: 0 if there is none, or kBrokenCapture. It throws if the capture ends
  // meanwhile, so it is only for a thread that is submitting work to the stream.
  [[nodiscard]] virtual std::uint64_t capture_id(StreamHandle /*stream*/) { return 0; }
  // Calls `action`, on a thread that may use the device, once the graph being captured, all its
  // copies and all their launches are gone.
  virtual void after_graph(StreamHandle /*capturing*/, const std::function<void()>& /*action*/) {}

  // The source may be changed as soon as this returns.
  virtual void copy_to_device(void* to, const void* from, std::size_t bytes,
                              StreamHandle stream) = 0;
  // The destination is complete after the next `synchronize`. It may be device memory too.
  virtual void copy_to_host(void* to, const void* from, std::size_t bytes, StreamHandle stream) = 0;
  virtual void fill(void* to, std::uint8_t value, std::size_t bytes, StreamHandle stream) = 0;

  [[nodiscard]] virtual std::unique_ptr<DeviceEvent> create_event() = 0;
  [[nodiscard]] virtual std::unique_ptr<DeviceHeap> create_heap(HeapOptions options) = 0;
  // Throws OutOfMemory.
  [[nodiscard]] virtual DeviceMemory allocate(std::size_t bytes) = 0;
};

// A stream with its device.
struct DeviceStream {
  Device* device;
  StreamHandle handle;

  [[nodiscard]] bool is_captured() const { return device->is_captured(handle); }
  void synchronize() const { device->synchronize(handle); }
  void copy_to_device(void* to, const void* from, std::size_t bytes) const {
    if (bytes > 0) device->copy_to_device(to, from, bytes, handle);
  }
  void copy_to_host(void* to, const void* from, std::size_t bytes) const {
    if (bytes > 0) device->copy_to_host(to, from, bytes, handle);
  }
  void copy_on_device(void* to, const void* from, std::size_t bytes) const {
    copy_to_host(to, from, bytes);
  }
  void fill(void* to, std::uint8_t value, std::size_t bytes) const {
    device->fill(to, value, bytes, handle);
  }
};

class OwnedStream : public DeviceStream {
 public:
  OwnedStream(Device& owner, const std::string& name)
      : DeviceStream{&owner, owner.create_stream(name)} {}
  OwnedStream(const OwnedStream&) = delete;
  OwnedStream& operator=(const OwnedStream&) = delete;
  ~OwnedStream() { device->destroy_stream(handle); }
};

// Throws InvalidArgument, with the valid choices, if there is no such device.
std::shared_ptr<Device> open_device(DeviceId id);

}  // namespace cistern::detail
