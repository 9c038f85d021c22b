#include "tuning/summary.hpp"

#include <algorithm>
#include <cmath>

namespace cistern::tuning {
namespace {

constexpr std::size_t kRoundsForVerdict = 5;

template <class Figure>
Spread spread(std::span<const Round> rounds, Figure figure) {
  std::vector<double> values(rounds.size());
  std::transform(rounds.begin(), rounds.end(), values.begin(), figure);
  return {percentile(values, 0), percentile(values, 0.5), percentile(values, 1)};
}

void keep_worst(PoolStatistics& worst, const PoolStatistics& round) {
  worst.allocations = std::max(worst.allocations, round.allocations);
  worst.misses = std::max(worst.misses, round.misses);
  worst.peak_requested_bytes = std::max(worst.peak_requested_bytes, round.peak_requested_bytes);
  worst.peak_rounded_bytes = std::max(worst.peak_rounded_bytes, round.peak_rounded_bytes);
  worst.peak_held_bytes = std::max(worst.peak_held_bytes, round.peak_held_bytes);
  worst.peak_reserved_bytes = std::max(worst.peak_reserved_bytes, round.peak_reserved_bytes);
}

double seconds_allocating(const Round& round) {
  return std::chrono::duration<double>(round.pool.allocator_time.value()).count();
}

}  // namespace

double percentile(std::vector<double> samples, double share) {
  std::sort(samples.begin(), samples.end());
  const double rank = std::ceil(share * static_cast<double>(samples.size()));
  return samples.at(static_cast<std::size_t>(std::max(rank, 1.0)) - 1);
}

Summary summarise(std::span<const Round> rounds) {
  Summary summary;
  std::vector<double> calls;
  for (const Round& round : rounds) {
    calls.insert(calls.end(), round.times.calls.begin(), round.times.calls.end());
    keep_worst(summary.pool, round.pool);
  }
  summary.rounds = rounds.size();
  summary.warm_up = spread(rounds, [](auto& round) { return round.warm_up; }).median;
  summary.first_call = spread(rounds, [](auto& round) { return round.times.first_call; }).median;
  summary.median_call =
      spread(rounds, [](auto& round) { return percentile(round.times.calls, 0.5); });
  summary.p99_call = percentile(calls, 0.99);
  summary.timed_calls = calls.size();
  summary.bootstraps_per_second = spread(rounds, [](auto& round) {
    return static_cast<double>(round.times.bootstraps) / round.times.elapsed;
  });
  summary.allocating = spread(rounds, seconds_allocating).median;
  return summary;
}

Verdict judge(const Summary& policy, const Summary& baseline) {
  if (std::min(policy.rounds, baseline.rounds) < kRoundsForVerdict) return Verdict::kTooFewRounds;
  if (policy.median_call.most < baseline.median_call.least) return Verdict::kFaster;
  if (policy.median_call.least > baseline.median_call.most) return Verdict::kSlower;
  return Verdict::kWithinNoise;
}

}  // namespace cistern::tuning
