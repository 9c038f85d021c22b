#include "bindings/tfhe_rs/summary.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "backend/support/text.hpp"
#include "bindings/tfhe_rs/backend.hpp"
#include "bindings/tfhe_rs/symbols.hpp"

namespace cistern::detail::tfhe_rs {
namespace {

using Counts = std::array<std::atomic<std::uint64_t>, kParts>;

Counts runs;
Counts passed_on;
std::atomic<std::uint64_t> fallbacks;

std::atomic<std::uint64_t>& count_of(Counts& counts, Part part) {
  return counts.at(static_cast<std::size_t>(part));
}

std::string listed(const Counts& counts) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < kParts; ++i) {
    const std::uint64_t count = counts.at(i);
    if (count > 0) items.push_back(concat(name_of(static_cast<Part>(i)), ' ', count));
  }
  return items.empty() ? "none" : join(items);
}

std::string mean_batch() {
  const BootstrapStatistics statistics = bootstrap_statistics();
  return statistics.batches > 0 ? concat("; mean batch: ", std::lround(statistics.mean_batch()))
                                : "";
}

}  // namespace

void count_run(Part part) { ++count_of(runs, part); }
void count_passed_on(Part part) { ++count_of(passed_on, part); }
void count_fallback() { ++fallbacks; }

void print_summary_at_exit(std::string opening) {
  static const std::string& kept = *new std::string(std::move(opening));
  static const pid_t process = getpid();
  std::atexit([] {
    if (getpid() != process) return;  // a forked child has only a copy of its parent's counts
    std::fprintf(stderr, "%s; calls run by Cistern: %s; passed on to TFHE-rs: %s%s\n", kept.c_str(),
                 listed(runs).c_str(), listed(passed_on).c_str(), mean_batch().c_str());
  });
}

}  // namespace cistern::detail::tfhe_rs

void cistern_tfhe_rs_counts(uint64_t* keyswitches, uint64_t* bootstraps, uint64_t* fallbacks) {
  namespace own = cistern::detail::tfhe_rs;
  if (keyswitches != nullptr) *keyswitches = own::count_of(own::runs, own::Part::kKeyswitch);
  if (bootstraps != nullptr) {
    *bootstraps = own::count_of(own::runs, own::Part::kBootstrap) +
                  own::count_of(own::runs, own::Part::kLarge);
  }
  if (fallbacks != nullptr) *fallbacks = own::fallbacks;
}
