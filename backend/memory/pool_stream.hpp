#pragma once

#include <memory>
#include <optional>

#include "backend/memory/device_stream.hpp"
#include "backend/memory/pool_core.hpp"

namespace cistern::detail {

// The state behind a Stream. Its buffers share it, and it shares the pool.
class PoolStream {
 public:
  // A stream of our own.
  PoolStream(std::shared_ptr<PoolCore> pool, const std::string& name)
      : pool_(std::move(pool)),
        owned_(std::in_place, pool_->device(), name),
        handle_(owned_->handle),
        id_(pool_->device().stream_id(handle_)),
        cache_(&pool_->caches().open_own(handle_)) {
    pool_->trace(TraceEvent::kStreamCreate, id_);
  }
  // A caller's.
  PoolStream(std::shared_ptr<PoolCore> pool, NativeStream stream)
      : pool_(std::move(pool)), handle_(stream.handle) {
    const Lease place = pool_->caches().lease(handle_);
    // Another thread cannot safely record an event on a default stream, and a stream in a capture
    // cannot be identified. Each call looks those up afresh.
    if (is_default_stream(handle_) || place.capture_id != 0) return;
    CacheSet::adopt(place);
    id_ = place.stream_id;
    cache_ = &place.cache;
  }
  PoolStream(const PoolStream&) = delete;
  PoolStream& operator=(const PoolStream&) = delete;
  ~PoolStream() {
    if (cache_ == nullptr) return;
    pool_->caches().close_own(*cache_);
    if (owned_) quietly([&] { pool_->trace(TraceEvent::kStreamDestroy, id_); });
  }

  // Returns action(place).
  template <class Action>
  decltype(auto) at_place(const Action& action) const {
    if (cache_ == nullptr) return action(pool_->caches().lease(handle_));
    const std::uint64_t capture = may_capture() ? pool_->device().capture_id(handle_) : 0;
    return action(Place{*cache_, handle_, capture, id_, false});
  }

  [[nodiscard]] bool capturing() const { return may_capture() && device_stream().is_captured(); }
  [[nodiscard]] PoolCore& pool() const { return *pool_; }
  [[nodiscard]] DeviceStream device_stream() const { return {&pool_->device(), handle_}; }

  // From now on the stream may be captured at any time.
  [[nodiscard]] StreamHandle expose() const {
    if (cache_ != nullptr && !cache_->frees.may_capture()) cache_->frees.expose();
    return handle_;
  }

  // Makes later work on `waiter` wait for this stream's work so far.
  void hold_up(StreamHandle waiter) const {
    const std::scoped_lock lock(join_mutex_);
    if (!join_) join_ = pool_->device().create_event();
    join_->record(handle_);
    join_->hold_up(waiter);
  }

 private:
  [[nodiscard]] bool may_capture() const {
    return cache_ == nullptr || cache_->frees.may_capture();
  }

  std::shared_ptr<PoolCore> pool_;
  std::optional<OwnedStream> owned_;
  StreamHandle handle_;
  std::uint64_t id_ = 0;
  StreamCache* cache_ = nullptr;
  mutable std::mutex join_mutex_;
  mutable std::unique_ptr<DeviceEvent> join_;
};

}  // namespace cistern::detail
