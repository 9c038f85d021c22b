#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cistern {

/// The figures of one bucket, or of a whole pool. They add up:
/// allocations = hits + misses, and held = requested + padding + idle + graph.
struct PoolCounts {
  std::uint64_t allocations = 0;
  std::uint64_t hits = 0;    ///< Served from the cache.
  std::uint64_t misses = 0;  ///< Served by the device layer.
  std::uint64_t waits = 0;   ///< Made their stream wait for another, for want of room.

  std::size_t live_blocks = 0;
  std::size_t requested_bytes = 0;  ///< Live blocks, at the size asked for.
  std::size_t padding_bytes = 0;    ///< The rest of those blocks.
  std::size_t idle_bytes = 0;       ///< In the cache.
  std::size_t graph_bytes = 0;      ///< Freed, but kept for a CUDA graph that still exists.
  std::size_t held_bytes = 0;       ///< Taken from the device layer.
};

struct BucketStatistics : PoolCounts {
  /// The size of its blocks. Past 1024 buckets, the history of emptied ones is merged under 0.
  std::size_t bucket_bytes = 0;
};

/// Counted since the pool was made. Keys are not in the pool, and so not in these figures.
struct PoolStatistics : PoolCounts {
  std::vector<BucketStatistics> buckets;  ///< Smallest first. They sum to the totals.

  std::size_t peak_requested_bytes = 0;
  std::size_t peak_rounded_bytes = 0;  ///< Live blocks, padding included.
  std::size_t peak_held_bytes = 0;
  /// What the CUDA pool has taken from the GPU. There is none on the host device or under `sync`.
  std::optional<std::size_t> reserved_bytes;
  std::optional<std::size_t> peak_reserved_bytes;

  /// The policy's warm-up, and how much of it was done: less if it had to be scaled down.
  std::size_t warm_up_wanted_bytes = 0;
  std::size_t warm_up_bytes = 0;

  std::uint64_t overruns = 0;  ///< Found by `+check`.
  std::size_t streams = 0;     ///< That the pool keeps a cache and two events for.

  /// Why the recording of a trace has stopped. Empty if it has not, or if there is none.
  std::string trace_problem;

  /// Time inside allocate and free, summed over threads, if the options asked for it.
  std::optional<std::chrono::nanoseconds> allocator_time;
};

}  // namespace cistern
