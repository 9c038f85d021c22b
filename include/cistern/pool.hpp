#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <cistern/device.hpp>
#include <cistern/policy.hpp>
#include <cistern/stream.hpp>

namespace cistern {

namespace detail {
class PoolCore;
}

struct PoolOptions {
  /// Fills `PoolStatistics::allocator_time`, at the cost of two clock reads a call.
  bool measure_time = false;
};

/// Counted since the pool was made. Keys are not in the pool, and so not in these figures.
struct PoolStatistics {
  std::uint64_t allocations = 0;
  std::uint64_t misses = 0;  ///< Requests after warm-up that reached the device layer.

  std::size_t requested_bytes = 0;  ///< Live blocks, at the size asked for.
  std::size_t rounded_bytes = 0;    ///< Live blocks, at their bucket's size.
  std::size_t held_bytes = 0;       ///< Taken from the device layer: live, idle and warm-up blocks.
  std::size_t peak_requested_bytes = 0;
  std::size_t peak_rounded_bytes = 0;
  std::size_t peak_held_bytes = 0;
  /// The CUDA pool's own high-water mark. There is none on the host device or under `sync`.
  std::optional<std::size_t> peak_reserved_bytes;

  /// Time inside allocate and free, summed over threads, if the options asked for it.
  std::optional<std::chrono::nanoseconds> allocator_time;
};

/// A bucketed, stream-ordered memory pool on one device. It is thread-safe, and its memory returns
/// to the device when it, its streams and their buffers are all gone, in any order.
class Pool {
 public:
  /// Sets the pool up and warms it with the policy's blocks.
  Pool(DeviceId device, const Policy& policy, PoolOptions options = {});
  Pool(Pool&&) noexcept = default;
  Pool& operator=(Pool&&) noexcept = default;
  ~Pool() = default;

  /// `name` labels the stream in a profiler.
  [[nodiscard]] Stream create_stream(const std::string& name = "cistern");

  [[nodiscard]] const DeviceInfo& device() const;
  [[nodiscard]] const Policy& policy() const;
  [[nodiscard]] PoolStatistics statistics() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::PoolCore> state_;
};

}  // namespace cistern
