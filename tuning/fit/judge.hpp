#pragma once

#include <cistern/policy.hpp>

#include "tuning/fit/range_peaks.hpp"

namespace cistern::tuning {

// A policy that the search may choose.
struct Candidate {
  Inventory classes{};
  double lend = 1;
  std::size_t budget = SIZE_MAX;
  bool cached_above = true;

  [[nodiscard]] Policy policy() const;
};

// Over all the traces, each played on a fresh pool.
struct Outcome {
  std::uint64_t misses = 0;
  std::size_t peak_held = 0;
  Inventory grown;  // each class with the most blocks that a trace left in it
};

// Tries candidates on the real pool, and counts the work. A count, not a clock, ends a search, so
// that the same input gives the same policy.
class Judge {
 public:
  explicit Judge(std::span<const Trace> traces) : traces_(traces) {}

  Outcome simulate(const Candidate& candidate);
  // In about the time of one call to the pool.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  std::span<const Trace> traces_;
  std::uint64_t work_ = 0;
};

}  // namespace cistern::tuning
