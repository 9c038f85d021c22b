#pragma once

#include <span>
#include <string>
#include <vector>

#include "tuning/workload.hpp"

namespace cistern::tuning {

// One run of a workload on a fresh pool. Times are in seconds.
struct Round {
  double warm_up = 0;
  RoundTimes times;
  PoolStatistics pool;
};

// A figure that each round gives once.
struct Spread {
  double least = 0;
  double median = 0;
  double most = 0;
};

// All the rounds of one policy.
struct Summary {
  std::size_t rounds = 0;
  double warm_up = 0;
  double first_call = 0;
  Spread median_call;
  double p99_call = 0;  // over the calls of all rounds
  std::size_t timed_calls = 0;
  Spread bootstraps_per_second;
  double allocating = 0;
  PoolStatistics pool;  // each count and peak from its worst round
};

enum class Verdict { kFaster, kSlower, kWithinNoise, kTooFewRounds };

// The smallest sample that at least `share` of them do not exceed.
double percentile(std::vector<double> samples, double share);

Summary summarise(std::span<const Round> rounds);

// A policy is faster only if the median call of each of its rounds beats that of every round of the
// baseline. With five rounds a side, noise alone separates two equals once in 126 times.
Verdict judge(const Summary& policy, const Summary& baseline);

}  // namespace cistern::tuning
