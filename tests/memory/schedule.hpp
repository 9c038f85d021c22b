#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include <cistern/pool.hpp>

#include "backend/device/device.hpp"

// A seeded random schedule over stalled, dying and recycled streams of every kind. Each block is
// filled with a pattern, and sampled just before its free, with no synchronisation: if the pool
// lets a block change hands too early, a sample holds the other owner's pattern.
namespace cistern::test {

struct Schedule {
  // For the schedule's own streams and work. It must not fail, whatever the pool's device does.
  detail::Device& device;
  // Keeps a stream busy for a moment.
  std::function<void(detail::StreamHandle)> stall;
  // Host memory that the device can write without blocking, `sample_bytes()` long.
  std::span<std::uint8_t> samples;
  std::uint64_t seed = 0;
  int threads = 3;
  int steps = 400;  // for each thread

  [[nodiscard]] std::size_t sample_bytes() const {
    return std::size_t{2} * static_cast<std::size_t>(threads * steps);
  }
};

struct ScheduleOutcome {
  std::size_t allocations = 0;
  std::size_t sampled = 0;
  std::size_t corrupted = 0;
  std::size_t out_of_memory = 0;
  std::size_t device_errors = 0;
};

// Returns when the device has finished, with every block freed.
ScheduleOutcome run_schedule(Pool& pool, const Schedule& schedule);

}  // namespace cistern::test
