#include "tuning/comparison.hpp"

#include <algorithm>

#include "backend/device/device.hpp"
#include "backend/support/profiling.hpp"
#include "backend/support/text.hpp"
#include "tuning/stopwatch.hpp"

namespace cistern::tuning {
namespace {

using detail::concat;

Round run_round(const Workload& workload, DeviceId device, const Policy& policy,
                const std::string& label) {
  const detail::ProfileRange range(label.c_str());
  const Stopwatch stopwatch;
  Pool pool(device, policy, {.measure_time = true});
  const double warm_up = stopwatch.seconds();
  Context context(std::move(pool));
  try {
    RoundTimes times = workload.run(context);
    return {warm_up, std::move(times), context.pool().statistics()};
  } catch (const WrongResult& error) {
    throw WrongResult(concat(label, ": ", error.what()));
  }
}

void judge_against_driver(std::vector<PolicyResult>& results) {
  const auto driver = std::find_if(results.begin(), results.end(),
                                   [](const auto& result) { return result.policy == "driver"; });
  if (driver == results.end()) return;
  for (PolicyResult& result : results) {
    if (&result != &*driver) result.against_driver = judge(result.summary, driver->summary);
  }
}

WorkloadResult compare_on(const WorkloadKind& kind, const EncryptedWork& work,
                          const ComparisonRequest& request, const Progress& progress) {
  const Workload workload = kind.make(work, request.settings);
  const std::vector<Policy>& policies = request.policies;

  // Thrown away: otherwise the first policy would pay for cold clocks and caches.
  progress.show(concat(kind.name, ": trial run"));
  run_round(workload, request.device, Policy::parse("driver"), concat(kind.name, " trial run"));

  // The policies take turns, and a different one goes first each round, so that drift in the
  // machine falls on all alike.
  std::vector<std::vector<Round>> rounds(policies.size());
  for (std::size_t round = 0; round < request.rounds; ++round) {
    for (std::size_t turn = 0; turn < policies.size(); ++turn) {
      const std::size_t i = (round + turn) % policies.size();
      progress.show(concat(kind.name, ": round ", round + 1, " of ", request.rounds, ", ",
                           policies[i].name()));
      rounds[i].push_back(run_round(workload, request.device, policies[i],
                                    concat(kind.name, " round: ", policies[i].name())));
    }
  }

  WorkloadResult result{std::string(kind.name), workload.description, {}};
  for (std::size_t i = 0; i < policies.size(); ++i) {
    result.policies.push_back({policies[i].name(), summarise(rounds[i]), std::nullopt});
  }
  judge_against_driver(result.policies);
  return result;
}

}  // namespace

Comparison compare_policies(const ComparisonRequest& request, const Progress& progress) {
  const Parameters parameters = Parameters::named(request.parameter_set);
  progress.show("making keys for " + request.parameter_set);
  const EncryptedWork work(parameters, request.device, request.settings.seed);
  Comparison comparison{detail::open_device(request.device)->info(),
                        request.parameter_set,
                        request.settings.seed,
                        work.key().size_bytes(),
                        {}};
  for (const WorkloadKind& kind : request.workloads) {
    comparison.workloads.push_back(compare_on(kind, work, request, progress));
  }
  return comparison;
}

}  // namespace cistern::tuning
