#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuning/progress.hpp"
#include "tuning/summary.hpp"

namespace cistern::tuning {

struct ComparisonRequest {
  DeviceId device = DeviceId::host();
  std::string parameter_set;
  std::vector<WorkloadKind> workloads;
  std::vector<Policy> policies;
  WorkloadSettings settings;
  std::size_t rounds = 5;
};

struct PolicyResult {
  std::string policy;
  Summary summary;
  std::optional<Verdict> against_driver;  // if `driver` ran, and this is another policy
};

struct WorkloadResult {
  std::string name;
  std::string description;
  std::vector<PolicyResult> policies;
};

struct Comparison {
  DeviceInfo device;
  std::string parameter_set;
  std::uint64_t seed = 0;
  std::size_t key_bytes = 0;
  std::vector<WorkloadResult> workloads;
};

// Runs each workload under each policy. Throws WrongResult if any output decrypts wrongly.
Comparison compare_policies(const ComparisonRequest& request, const Progress& progress);

}  // namespace cistern::tuning
