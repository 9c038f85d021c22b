#include "tuning/fit/tuner.hpp"

#include <algorithm>
#include <array>

#include "tuning/fit/headroom.hpp"
#include "tuning/fit/judge.hpp"

namespace cistern::tuning {
namespace {

// No wider: in another run, a small block that lives long may sit in a much larger one.
constexpr std::array<double, 4> kLendFactors{4, 2, 8, 1.5};
constexpr int kMostRegrowths = 6;
constexpr std::size_t kLeastSavingOneIn = 2000;
constexpr std::size_t kHeadroomOneIn = 32;

// Looks for the smallest inventory that misses nothing.
class LeanSearch {
 public:
  LeanSearch(Judge& judge, std::uint64_t effort) : judge_(judge), effort_(effort) {}

  Candidate run(const RangePeaks& peaks) {
    // The pool may learn late that a free has finished, so even these classes can miss.
    const Candidate best_cut{peaks.cheapest_classes()};
    Candidate best = regrow(best_cut, SIZE_MAX).value_or(best_cut);
    std::vector<Candidate> starts;
    for (const double lend : kLendFactors) {
      if (!has_worked(effort_ / 2)) {
        if (auto start = regrow({peaks.least_with_lending(), lend}, SIZE_MAX))
          starts.push_back(*start);
      }
      starts.push_back({best.classes, lend});
    }
    const auto bytes = [](const Candidate& candidate) { return total_bytes(candidate.classes); };
    std::ranges::stable_sort(starts, {}, bytes);
    best.lend = kLendFactors.front();  // never used on these traces, but it saves misses on others
    for (Candidate& start : starts) {
      while (shrink(start)) {
      }
      if (bytes(start) < bytes(best)) best = start;
    }
    return best;
  }

  // Adds the blocks that were missed, until none is. Nothing, if that takes `too_many` bytes.
  std::optional<Candidate> regrow(Candidate candidate, std::size_t too_many) {
    for (int round = 0; round < kMostRegrowths && !has_worked(effort_); ++round) {
      Outcome outcome = judge_.simulate(candidate);
      if (outcome.peak_held >= too_many) break;
      if (outcome.misses == 0) return candidate;
      candidate.classes = std::move(outcome.grown);
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool has_worked(std::uint64_t effort) const { return judge_.work() >= effort; }

  // Takes blocks from a class, and drops them or moves them to the class below.
  bool try_taking(Candidate& candidate, std::size_t index, std::size_t blocks, bool move_down) {
    Candidate trial = candidate;
    trial.classes[index].count -= blocks;
    if (move_down) trial.classes[index - 1].count += blocks;
    // A class with no blocks would send each of its requests down the slow path.
    if (trial.classes[index].count == 0) {
      if (index + 1 == trial.classes.size()) return false;
      trial.classes.erase(trial.classes.begin() + index);
    }
    const std::size_t before = total_bytes(candidate.classes);
    if (before - total_bytes(trial.classes) <= before / kLeastSavingOneIn) return false;
    const auto smaller = regrow(std::move(trial), before);
    if (smaller) candidate = *smaller;
    return smaller.has_value();
  }

  // One sweep, from the largest class down. True if it saved anything.
  bool shrink(Candidate& candidate) {
    const std::size_t before = total_bytes(candidate.classes);
    for (std::size_t index = candidate.classes.size(); index-- > 0;) {
      for (const bool move_down : {false, true}) {
        if (move_down && index == 0) continue;
        for (std::size_t blocks = detail::divide_up<std::size_t>(candidate.classes[index].count, 4);
             blocks > 0;) {
          blocks = std::min(blocks, candidate.classes[index].count);
          if (!try_taking(candidate, index, blocks, move_down)) blocks /= 2;
        }
      }
    }
    return total_bytes(candidate.classes) < before;
  }

  Judge& judge_;
  std::uint64_t effort_;
};

// Small blocks first: each saves a miss, for the fewest bytes.
Inventory within(Inventory classes, std::size_t budget) {
  for (auto& [bytes, count] : classes) {
    count = std::min(count, budget / bytes);
    budget -= count * bytes;
  }
  return classes;
}

// The most that the live blocks take at their classes' sizes. It is far cheaper than a simulation.
std::size_t peak_rounded(std::span<const Trace> traces, const Inventory& classes) {
  std::size_t peak = 0;
  for (const Trace& trace : traces) {
    std::size_t live = 0;
    for (const Event& event : trace.events) {
      if (!event.has_block()) continue;
      const std::size_t bytes = classes[class_of(classes, trace.block_bytes[event.block])].bytes;
      live = event.is_alloc() ? live + bytes : live - bytes;
      peak = std::max(peak, live);
    }
  }
  return peak;
}

// The pool keeps to a budget by giving idle blocks back, but padding and lending can push the live
// ones past it. So this tries ever finer classes, and each with several lending factors.
Candidate fit_budget(std::span<const Trace> traces, const RangePeaks& peaks, const Candidate& lean,
                     std::size_t budget, std::uint64_t effort) {
  const std::size_t peak = highest_peak(traces);
  const std::size_t allowed = budget >= peak ? budget : peak + peak / 20;
  std::vector<Inventory> class_sets{lean.classes};
  for (const double widest : {2.0, 1.5, 1.25, 1.1, 1.03, 1.0})
    class_sets.push_back(peaks.cheapest_classes(widest));

  Judge judge(traces);
  Candidate best{.budget = budget, .cached_above = false};  // holds only what is requested
  std::uint64_t fewest = UINT64_MAX;
  for (const Inventory& classes : class_sets) {
    if (peak_rounded(traces, classes) > allowed) continue;
    for (const double lend : {1.0, 2.0, 1.25, 4.0, 1.5, 1.1, 8.0}) {
      if (fewest == 0 || (judge.work() >= effort && fewest != UINT64_MAX)) return best;
      const Candidate candidate{within(classes, budget), lend, budget};
      const Outcome outcome = judge.simulate(candidate);
      if (outcome.peak_held > allowed || outcome.misses >= fewest) continue;
      best = candidate;
      fewest = outcome.misses;
    }
  }
  return best;
}

}  // namespace

std::size_t highest_peak(std::span<const Trace> traces) {
  return std::ranges::max_element(traces, {}, &Trace::peak_requested)->peak_requested;
}

Policy tune(std::span<const Trace> traces, std::optional<std::size_t> budget,
            std::uint64_t effort) {
  const RangePeaks peaks(traces);
  Judge judge(traces);
  Candidate lean = LeanSearch(judge, effort).run(peaks);
  const std::size_t bytes = total_bytes(lean.classes);
  if (budget && bytes > *budget)
    return fit_budget(traces, peaks, lean, *budget, effort / 2).policy();

  lean.budget = budget.value_or(SIZE_MAX);
  const std::size_t most = std::min(bytes + bytes / kHeadroomOneIn, lean.budget);
  // More blocks change who borrows which, and that can cause a miss.
  LeanSearch repair(judge, judge.work() + effort / 2);
  for (std::size_t room = most - bytes; room > bytes / 100; room = room * 3 / 4) {
    Candidate roomy = lean;
    roomy.classes = with_headroom(lean.classes, traces, bytes + room);
    if (const auto whole = repair.regrow(roomy, most + 1)) return whole->policy();
  }
  return lean.policy();
}

}  // namespace cistern::tuning
