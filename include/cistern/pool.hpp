#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <cistern/device.hpp>
#include <cistern/error.hpp>
#include <cistern/policy.hpp>
#include <cistern/pool_statistics.hpp>
#include <cistern/stream.hpp>

namespace cistern {

namespace detail {
class PoolCore;
}

struct PoolOptions {
  /// Fills `PoolStatistics::allocator_time`, at the cost of two clock reads a call.
  bool measure_time = false;
  /// Takes the warm-up blocks on a background thread. The pool can be used meanwhile.
  bool warm_up_in_background = false;
};

/// A bucketed, stream-ordered memory pool on one device. It is thread-safe. Its memory returns to
/// the device when its copies, streams, buffers and graphs are all gone, in any order. A copy is
/// another handle to the same pool.
class Pool {
 public:
  /// Sets the pool up and warms it with the policy's blocks.
  explicit Pool(DeviceId device = DeviceId::automatic(),
                const Policy& policy = Policy::from_environment(), PoolOptions options = {});

  /// `name` labels the stream in a profiler.
  [[nodiscard]] Stream create_stream(const std::string& name = "cistern");
  /// A `Stream` for one of the caller's, which must outlive it and its buffers. That promise
  /// saves the event that each free on a bare `NativeStream` records.
  [[nodiscard]] Stream adopt(NativeStream stream);

  /// Like cudaMallocAsync. The block is aligned to 256 bytes; 0 bytes give null.
  [[nodiscard]] void* allocate(std::size_t bytes, Stream& stream);
  [[nodiscard]] void* allocate(std::size_t bytes, NativeStream stream);
  /// Like cudaFreeAsync: any thread and any stream may free, if every use of the block is ordered
  /// before this point of `stream`. Null is ignored. A double or foreign free is refused.
  void free(void* block, Stream& stream);
  void free(void* block, NativeStream stream);
  /// Frees a block that no pending work uses.
  void free_idle(void* block);

  /// Gives the device back every idle block whose work has finished. Waits for no caller's stream.
  void trim();

  [[nodiscard]] bool is_warm() const;
  /// Blocks until the warm-up is over, and throws what it threw.
  void wait_until_warm() const;

  [[nodiscard]] const DeviceInfo& device() const;
  [[nodiscard]] const Policy& policy() const;
  [[nodiscard]] PoolStatistics statistics() const;
  /// Lets go of the pool, as destroying this handle does, and returns its last statistics. Their
  /// live blocks are the leak report.
  PoolStatistics shut_down();

  friend bool operator==(const Pool&, const Pool&) = default;

 private:
  friend struct detail::Access;
  explicit Pool(std::shared_ptr<detail::PoolCore> state) : state_(std::move(state)) {}
  std::shared_ptr<detail::PoolCore> state_;
};

}  // namespace cistern
