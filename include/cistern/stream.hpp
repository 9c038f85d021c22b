#pragma once

#include <cstddef>
#include <memory>

#include <cistern/device.hpp>

namespace cistern {

namespace detail {
struct Access;
struct Block;
class PoolStream;
}  // namespace detail

/// A caller's own `cudaStream_t`. Null is the legacy default stream, whatever the caller's compile
/// flags: pass `cudaStreamPerThread` for the other.
struct NativeStream {
  void* handle = nullptr;
};

/// A block of device memory from a pool. It is freed in the order of the stream that allocated it,
/// so it may be destroyed while work on that stream still uses it. Before using it on another
/// stream, and again before destroying it afterwards, join the two with `Stream::wait`.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer();

  /// A device address aligned to 256 bytes, or null if the buffer is empty.
  [[nodiscard]] void* data() const { return data_; }
  /// The size that was asked for.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  friend class Stream;
  friend struct detail::Access;
  Buffer(void* borrowed, std::size_t size) : data_(borrowed), size_(size) {}
  void swap(Buffer& other) noexcept;

  std::shared_ptr<detail::PoolStream> stream_;
  detail::Block* block_ = nullptr;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// An ordered queue of work on one device, tied to the pool that made it. It is thread-safe.
/// It may be destroyed with work pending, and before its buffers.
class Stream {
 public:
  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) noexcept = default;
  ~Stream() = default;

  /// Takes a block from the stream's pool, for use by later work on this stream.
  [[nodiscard]] Buffer allocate(std::size_t bytes);
  /// Blocks until all work submitted so far has finished. Reports an `Overrun` found since.
  void synchronize();
  /// Makes later work on this stream wait for the work submitted to `other` so far.
  void wait(Stream& other);

  [[nodiscard]] DeviceId device() const;
  /// The `cudaStream_t` on a GPU, for the caller's own launches and for stream capture.
  [[nodiscard]] void* native_handle() const;

 private:
  friend struct detail::Access;
  friend class Pool;
  explicit Stream(std::shared_ptr<detail::PoolStream> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::PoolStream> state_;
};

}  // namespace cistern
