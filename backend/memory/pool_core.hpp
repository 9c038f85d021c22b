#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <cistern/pool.hpp>

#include "backend/device/device.hpp"
#include "backend/memory/policy_rules.hpp"
#include "backend/memory/pool_counters.hpp"
#include "backend/memory/stream_cache.hpp"

namespace cistern::detail {

// The pool behind the public handles. A request is served by, in this order: the stream's own idle
// blocks, finished blocks of any other stream, and the device's heap. It waits for other streams
// only when the device is out of memory.
class PoolCore {
 public:
  PoolCore(std::shared_ptr<Device> device, const Policy& policy, PoolOptions options);
  PoolCore(const PoolCore&) = delete;
  PoolCore& operator=(const PoolCore&) = delete;
  ~PoolCore();

  [[nodiscard]] Block allocate(std::size_t bytes, StreamCache& cache);
  void free(Block block, std::size_t requested_bytes, StreamCache& cache) noexcept;

  // A cache takes part in the pool between these two calls. Its blocks stay when it leaves.
  void attach(StreamCache& cache);
  void detach(StreamCache& cache) noexcept;

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] PoolStatistics statistics() const;

 private:
  void warm_up();
  void* take_from_others(std::size_t bucket, const StreamCache& asker);
  void* grow(std::size_t bytes, std::size_t bucket, DeviceStream& stream);
  void* take_from_heap(std::size_t bucket, DeviceStream& stream);
  void return_to_heap(Block block, DeviceStream& stream);
  void empty(StreamCache& cache);
  [[nodiscard]] ScopedTimer time_call();

  std::shared_ptr<Device> device_;
  Policy policy_;
  const PolicyRules& rules_;
  PoolOptions options_;
  std::unique_ptr<DeviceHeap> heap_;
  PoolCounters counters_;

  // Holds the warm-up blocks and those of destroyed streams. Its stream runs no work.
  StreamCache spare_;
  std::mutex caches_mutex_;  // taken before any cache's own
  std::vector<StreamCache*> caches_{&spare_};
};

// The state behind a Stream. Its buffers share it, and it shares the pool.
class PoolStream {
 public:
  PoolStream(std::shared_ptr<PoolCore> pool, const std::string& name)
      : pool_(std::move(pool)), cache_(pool_->device(), name) {
    pool_->attach(cache_);
  }
  PoolStream(const PoolStream&) = delete;
  PoolStream& operator=(const PoolStream&) = delete;
  ~PoolStream() { pool_->detach(cache_); }

  [[nodiscard]] PoolCore& pool() const { return *pool_; }
  [[nodiscard]] StreamCache& cache() { return cache_; }

 private:
  std::shared_ptr<PoolCore> pool_;
  StreamCache cache_;
};

DeviceStream& device_stream(const Stream& stream);

}  // namespace cistern::detail
