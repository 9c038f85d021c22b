#include <cistern/pool.hpp>

#include "backend/memory/pool_stream.hpp"
#include "backend/support/access.hpp"
#include "backend/support/text.hpp"

namespace cistern {
namespace {

using detail::Access;
using detail::Holder;
using detail::Place;
using detail::PoolCore;
using detail::PoolStream;

const PoolStream& stream_of(const PoolCore& pool, const Stream& stream) {
  const PoolStream& state = Access::state(stream);
  detail::require(&state.pool() == &pool, "the stream belongs to another pool");
  return state;
}

// Static and thread-local objects may free their blocks after the device has gone.
bool is_nothing_to_free(const void* block) { return block == nullptr || detail::process_exiting; }

}  // namespace

Pool::Pool(DeviceId device, const Policy& policy, PoolOptions options) {
  const detail::ProfileRange range("init");
  auto opened = detail::open_device(device);
  *this =
      detail::make_pool(std::move(opened), policy, detail::PoolSetup::from_environment(options));
}

Stream Pool::create_stream(const std::string& name) {
  return Stream(detail::share<PoolStream>(Access::shared_state(*this), name));
}

Stream Pool::adopt(NativeStream stream) {
  return Stream(detail::share<PoolStream>(Access::shared_state(*this), stream));
}

void* Pool::allocate(std::size_t bytes, Stream& stream) {
  PoolCore& pool = Access::state(*this);
  return stream_of(pool, stream).at_place([&](const Place& place) {
    return bytes == 0 ? nullptr : pool.allocate(bytes, place, Holder::kCaller).address;
  });
}

void* Pool::allocate(std::size_t bytes, NativeStream stream) {
  PoolCore& pool = Access::state(*this);
  if (bytes == 0) return nullptr;
  return pool.allocate(bytes, pool.caches().lease(stream.handle), Holder::kCaller).address;
}

void Pool::free(void* block, Stream& stream) {
  if (is_nothing_to_free(block)) return;
  PoolCore& pool = Access::state(*this);
  stream_of(pool, stream).at_place([&](const Place& place) {
    pool.free(pool.claim(block), place);
  });
  pool.report_overrun();
}

void Pool::free(void* block, NativeStream stream) {
  if (is_nothing_to_free(block)) return;
  PoolCore& pool = Access::state(*this);
  const detail::Lease place = pool.caches().lease(stream.handle);
  pool.free(pool.claim(block), place);
  pool.report_overrun();
}

void Pool::free_idle(void* block) {
  if (is_nothing_to_free(block)) return;
  PoolCore& pool = Access::state(*this);
  pool.free_idle(pool.claim(block));
  pool.report_overrun();
}

void Pool::trim() { Access::state(*this).trim(); }

bool Pool::is_warm() const {
  return Access::state(*this).warm().wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void Pool::wait_until_warm() const { Access::state(*this).warm().get(); }
const DeviceInfo& Pool::device() const { return Access::state(*this).device().info(); }
const Policy& Pool::policy() const { return Access::state(*this).policy(); }
PoolStatistics Pool::statistics() const { return Access::state(*this).statistics(); }

PoolStatistics Pool::shut_down() {
  PoolStatistics last = statistics();
  state_.reset();
  return last;
}

}  // namespace cistern
