#pragma once

#include <cstddef>
#include <memory>

#include <cistern/device.hpp>

namespace cistern {

namespace detail {
struct Access;
class PoolStream;
}  // namespace detail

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
  void swap(Buffer& other) noexcept;

  std::shared_ptr<detail::PoolStream> stream_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t bucket_ = 0;
};

/// An ordered queue of work on one device, tied to the pool that made it. It is thread-safe.
/// Once the stream and all its buffers are gone, its pending work is waited for.
class Stream {
 public:
  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) noexcept = default;
  ~Stream() = default;

  /// Takes a block from the stream's pool, for use by later work on this stream.
  [[nodiscard]] Buffer allocate(std::size_t bytes);
  /// Blocks until all work submitted so far has finished.
  void synchronize();
  /// Makes later work on this stream wait for the work submitted to `other` so far.
  void wait(Stream& other);

  [[nodiscard]] DeviceId device() const;
  /// The `cudaStream_t` on a GPU; null on the host device.
  [[nodiscard]] void* native_handle() const;

 private:
  friend struct detail::Access;
  friend class Pool;
  explicit Stream(std::shared_ptr<detail::PoolStream> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::PoolStream> state_;
};

}  // namespace cistern
