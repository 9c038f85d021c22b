#include <algorithm>

#include "backend/support/text.hpp"
#include "tuning/command_line.hpp"
#include "tuning/commands.hpp"
#include "tuning/comparison_output.hpp"

namespace cistern::tuning {
namespace {

// The inputs, the results and a copy of each take 4 GiB of host memory at this size.
constexpr std::uint64_t kLargestBatch = 65'536;
constexpr std::uint64_t kMostCalls = 1'000'000;
constexpr std::uint64_t kMostThreads = 256;
constexpr std::uint64_t kMostRounds = 1'000;

std::vector<Option> bench_options() {
  return {
      {"workload", "W", "bootstrap or mixed; may be repeated (default: both)", true},
      {"policy", "P",
       "a pool policy, see 'cistern info'; may be repeated (default: sync, driver, tiered, pow2, "
       "auto, and CISTERN_POOL if it is set)",
       true},
      {"params", "SET", "a parameter set (default: classic_2_2)"},
      {"batch", "N", "the batch size of bootstrap, and the largest of mixed"},
      {"calls", "N", "calls in a round, for each thread"},
      {"threads", "N", "threads and streams of mixed"},
      {"rounds", "N", "rounds for each policy (default: 5)"},
      {"seed", "N", "chooses messages, tables, sizes and lifetimes, but not keys (default: 1)"},
  };
}

WorkloadKind find_workload(const std::string& name) {
  std::vector<std::string> names;
  for (const WorkloadKind& kind : kWorkloads) {
    if (kind.name == name) return kind;
    names.emplace_back(kind.name);
  }
  throw InvalidArgument(detail::concat("unknown workload ", detail::quote(name),
                                       "; valid workloads: ", detail::join(names)));
}

std::vector<WorkloadKind> read_workloads(const std::vector<std::string>& names) {
  if (names.empty()) return {kWorkloads.begin(), kWorkloads.end()};
  std::vector<WorkloadKind> kinds(names.size());
  std::transform(names.begin(), names.end(), kinds.begin(), find_workload);
  return kinds;
}

std::vector<Policy> read_policies(std::vector<std::string> names) {
  if (names.empty()) {
    names = {"sync", "driver", "tiered", "pow2", "auto"};
    const std::string own = Policy::from_environment().name();
    if (std::count(names.begin(), names.end(), own) == 0) names.push_back(own);
  }
  std::vector<Policy> policies;
  policies.reserve(names.size());
  for (const std::string& name : names) policies.push_back(Policy::parse(name));
  return policies;
}

ComparisonRequest read_request(const CommandLine& line) {
  ComparisonRequest request;
  request.workloads = read_workloads(line.all("workload"));
  request.policies = read_policies(line.all("policy"));
  request.parameter_set = line.text("params").value_or("classic_2_2");
  Parameters::named(request.parameter_set);
  request.settings = {.seed = line.number("seed", 0, UINT64_MAX).value_or(request.settings.seed),
                      .batch = line.number("batch", 1, kLargestBatch),
                      .calls = line.number("calls", 2, kMostCalls),
                      .threads = line.number("threads", 1, kMostThreads)};
  request.rounds = line.number("rounds", 1, kMostRounds).value_or(request.rounds);
  request.device = line.device();
  return request;
}

}  // namespace

void run_bench(const Arguments& arguments, const Console& console) {
  const CommandLine line(arguments, bench_options());
  if (line.wants_help()) {
    console.out << "Usage: cistern bench [OPTIONS]\n\n" << line.help();
    return;
  }
  const Format format = line.format();
  const ComparisonRequest request = read_request(line);
  if (request.device.is_host() && line.text("device") != "cpu") {
    console.err << "No GPU (" << why_no_gpu() << "): running on the host device.\n";
  }
  const Comparison comparison = compare_policies(request, Progress(console));
  write_comparison(console.out, comparison, format);
}

}  // namespace cistern::tuning
