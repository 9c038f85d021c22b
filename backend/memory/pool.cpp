#include <cistern/pool.hpp>

#include <utility>

#include "backend/memory/pool_core.hpp"
#include "backend/support/access.hpp"
#include "backend/support/profiling.hpp"
#include "backend/support/text.hpp"

namespace cistern {

using detail::Access;

Pool::Pool(DeviceId device, const Policy& policy, PoolOptions options) {
  const detail::ProfileRange range("init");
  state_ = std::make_shared<detail::PoolCore>(detail::open_device(device), policy, options);
}

Stream Pool::create_stream(const std::string& name) {
  return Stream(std::make_shared<detail::PoolStream>(Access::shared_state(*this), name));
}

const DeviceInfo& Pool::device() const { return Access::state(*this).device().info(); }
const Policy& Pool::policy() const { return Access::state(*this).policy(); }
PoolStatistics Pool::statistics() const { return Access::state(*this).statistics(); }

Buffer Stream::allocate(std::size_t bytes) {
  detail::PoolStream& stream = Access::state(*this);
  Buffer buffer;
  if (bytes == 0) return buffer;
  const detail::Block block = stream.pool().allocate(bytes, stream.cache());
  buffer.stream_ = state_;
  buffer.data_ = block.address;
  buffer.size_ = bytes;
  buffer.bucket_ = block.bytes;
  return buffer;
}

void Stream::synchronize() { Access::state(*this).cache().synchronize(); }

void Stream::wait(Stream& other) {
  detail::require(device() == other.device(), "a stream of device ", device().to_string(),
                  " cannot wait for one of device ", other.device().to_string());
  detail::device_stream(*this).wait(detail::device_stream(other));
}

DeviceId Stream::device() const { return Access::state(*this).pool().device().info().id; }
void* Stream::native_handle() const { return detail::device_stream(*this).native_handle(); }

Buffer::~Buffer() {
  if (stream_) stream_->pool().free({data_, bucket_}, size_, stream_->cache());
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(stream_, other.stream_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(bucket_, other.bucket_);
}

}  // namespace cistern
