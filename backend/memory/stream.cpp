#include <cistern/stream.hpp>

#include <utility>

#include "backend/memory/pool_stream.hpp"
#include "backend/support/access.hpp"
#include "backend/support/text.hpp"

namespace cistern {

using detail::Access;
using detail::Place;
using detail::PoolStream;

Buffer Stream::allocate(std::size_t bytes) {
  const PoolStream& stream = Access::state(*this);
  Buffer buffer;
  if (bytes == 0) return buffer;
  buffer.block_ = stream.at_place([&](const Place& place) {
    return &stream.pool().allocate(bytes, place, detail::Holder::kBuffer);
  });
  buffer.stream_ = state_;
  buffer.data_ = buffer.block_->address;
  buffer.size_ = bytes;
  return buffer;
}

void Stream::synchronize() {
  const PoolStream& stream = Access::state(*this);
  stream.at_place([&](const Place& place) {
    detail::require(place.capture_id == 0, "cannot wait for a stream that is being captured");
    stream.pool().synchronize(place);
  });
  stream.pool().report_overrun();
}

void Stream::wait(Stream& other) {
  const PoolStream& waiter = Access::state(*this);
  const PoolStream& awaited = Access::state(other);
  const detail::StreamHandle handle = waiter.device_stream().handle;
  if (device() != other.device()) {
    // A default stream's handle would name the other GPU's.
    detail::require(
        !device().is_host() && !other.device().is_host() && !detail::is_default_stream(handle),
        detail::is_default_stream(handle) ? "a default" : "a", " stream of device ",
        device().to_string(), " cannot wait for one of device ", other.device().to_string());
  }
  // Waiting for a captured stream joins its capture.
  if (awaited.capturing()) static_cast<void>(waiter.expose());
  awaited.hold_up(handle);
}

DeviceId Stream::device() const { return Access::state(*this).pool().device().info().id; }
void* Stream::native_handle() const { return Access::state(*this).expose(); }

detail::DeviceStream detail::device_stream(const Stream& stream) {
  return Access::state(stream).device_stream();
}

Buffer::~Buffer() {
  if (!stream_ || detail::must_leak()) return;
  detail::quietly([&] {
    stream_->at_place([&](const Place& place) { stream_->pool().free(*block_, place); });
  });
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(stream_, other.stream_);
  std::swap(block_, other.block_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
}

}  // namespace cistern
