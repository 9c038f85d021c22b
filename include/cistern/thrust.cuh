#pragma once

// A pool as Thrust's allocator. Needs nvcc.

#include <thrust/device_malloc_allocator.h>
#include <thrust/system/cuda/execution_policy.h>

#include <cstdint>
#include <utility>

#include <cistern/pool.hpp>

namespace cistern {

/// Allocates and frees in the order of one stream, and keeps its pool alive. Thrust's containers
/// work on the default stream, so for them leave `stream` as it is.
template <class T>
class ThrustAllocator : public thrust::device_malloc_allocator<T> {
 public:
  template <class Other>
  struct rebind {
    using other = ThrustAllocator<Other>;
  };

  explicit ThrustAllocator(Pool pool, cudaStream_t stream = thrust::cuda_cub::default_stream())
      : pool_(std::move(pool)), stream_{stream} {}
  template <class Other>
  ThrustAllocator(const ThrustAllocator<Other>& other)
      : ThrustAllocator(other.pool_, other.stream()) {}
  // Never moved from: a container goes on using its allocator after a move.
  ThrustAllocator(const ThrustAllocator& other) : ThrustAllocator(other.pool_, other.stream()) {}
  ThrustAllocator& operator=(const ThrustAllocator& other) {
    pool_ = other.pool_;
    stream_ = other.stream_;
    return *this;
  }
  ~ThrustAllocator() {}

  [[nodiscard]] cudaStream_t stream() const { return static_cast<cudaStream_t>(stream_.handle); }

  thrust::device_ptr<T> allocate(std::size_t count) {
    const std::size_t bytes = count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
    return thrust::device_ptr<T>(static_cast<T*>(pool_.allocate(bytes, stream_)));
  }
  /// Thrust calls this from destructors, so it reports nothing.
  void deallocate(thrust::device_ptr<T> block, std::size_t /*count*/) noexcept {
    try {
      pool_.free(block.get(), stream_);
    } catch (const Error&) {
    }
  }

  friend bool operator==(const ThrustAllocator& a, const ThrustAllocator& b) {
    return a.pool_ == b.pool_ && a.stream_.handle == b.stream_.handle;
  }
  friend bool operator!=(const ThrustAllocator& a, const ThrustAllocator& b) { return !(a == b); }

 private:
  template <class Other>
  friend class ThrustAllocator;

  Pool pool_;
  NativeStream stream_;
};

/// Runs an algorithm on `stream`, with its temporary storage from `pool`. Like `par_nosync`, it
/// waits for the stream only where the algorithm returns a value from the device.
inline auto thrust_policy(const Pool& pool, cudaStream_t stream) {
  return thrust::cuda::par_nosync(ThrustAllocator<char>(pool, stream)).on(stream);
}

}  // namespace cistern
