#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace cistern::detail {

// A byte count and its high-water mark.
class Gauge {
 public:
  void add(std::size_t bytes) {
    const std::size_t level = now_ += bytes;
    std::size_t peak = peak_;
    while (level > peak && !peak_.compare_exchange_weak(peak, level)) {
    }
  }
  void subtract(std::size_t bytes) { now_ -= bytes; }
  [[nodiscard]] std::size_t now() const { return now_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }

 private:
  std::atomic<std::size_t> now_ = 0;
  std::atomic<std::size_t> peak_ = 0;
};

struct PoolCounters {
  std::atomic<std::uint64_t> allocations = 0;
  std::atomic<std::uint64_t> misses = 0;
  std::atomic<std::int64_t> nanoseconds = 0;
  Gauge requested;
  Gauge rounded;
  Gauge held;
};

// Adds the time that it lives to a counter, if it is given one.
class ScopedTimer {
 public:
  explicit ScopedTimer(std::atomic<std::int64_t>* nanoseconds)
      : nanoseconds_(nanoseconds),
        start_(nanoseconds != nullptr ? Clock::now() : Clock::time_point{}) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() {
    if (nanoseconds_ == nullptr) return;
    *nanoseconds_ += std::chrono::nanoseconds(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  std::atomic<std::int64_t>* nanoseconds_;
  Clock::time_point start_;
};

}  // namespace cistern::detail
