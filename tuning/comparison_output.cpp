#include "tuning/comparison_output.hpp"

#include <iomanip>

#include <nlohmann/json.hpp>

#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"

namespace cistern::tuning {
namespace {

using detail::concat;
using detail::format_size;

constexpr const char* kHostNote =
    "This is the host device, not a GPU: sync and driver both mean no cache, +keep does nothing,\n"
    "and there is no reserved figure.";

const char* verdict_text(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFaster:
      return "faster";
    case Verdict::kSlower:
      return "slower";
    case Verdict::kWithinNoise:
      return "within noise";
    case Verdict::kTooFewRounds:
      break;
  }
  return "too few rounds";
}

std::string milliseconds(double seconds) {
  const double value = seconds * 1e3;
  return concat(std::fixed, std::setprecision(value < 1 ? 3 : (value < 100 ? 2 : 1)), value);
}

std::string rate(double value) {
  return concat(std::fixed, std::setprecision(value < 100 ? 1 : 0), value);
}

Row time_row(const PolicyResult& result) {
  const Summary& summary = result.summary;
  return {result.policy,
          milliseconds(summary.warm_up),
          milliseconds(summary.first_call),
          milliseconds(summary.median_call.median),
          milliseconds(summary.median_call.least) + "-" + milliseconds(summary.median_call.most),
          milliseconds(summary.p99_call),
          rate(summary.bootstraps_per_second.median),
          result.against_driver ? verdict_text(*result.against_driver) : "-"};
}

Row memory_row(const PolicyResult& result) {
  const PoolStatistics& pool = result.summary.pool;
  return {result.policy,
          milliseconds(result.summary.allocating),
          concat(pool.misses, "/", pool.allocations),
          format_size(pool.peak_requested_bytes),
          format_size(pool.peak_rounded_bytes),
          format_size(pool.peak_held_bytes),
          pool.peak_reserved_bytes ? format_size(*pool.peak_reserved_bytes) : "-"};
}

void write_tables(std::ostream& out, const Comparison& comparison) {
  out << "Device " << comparison.device.id.to_string() << ": " << device_details(comparison.device)
      << '\n';
  if (comparison.device.id.is_host()) out << kHostNote << '\n';
  out << "Parameters " << comparison.parameter_set << ", seed " << comparison.seed << ". Keys take "
      << format_size(comparison.key_bytes) << ", outside the pool.\n";
  for (const WorkloadResult& workload : comparison.workloads) {
    const std::size_t rounds = workload.policies.front().summary.rounds;
    out << '\n'
        << workload.name << ": " << workload.description << "; " << rounds
        << (rounds == 1 ? " round\n" : " rounds\n");
    std::vector<Row> times{{"policy", "warm-up ms", "first ms", "median ms", "over rounds",
                            "p99 ms", "bootstraps/s", "against driver"}};
    std::vector<Row> memory{
        {"policy", "allocating ms", "misses", "peak requested", "rounded", "held", "reserved"}};
    for (const PolicyResult& result : workload.policies) {
      times.push_back(time_row(result));
      memory.push_back(memory_row(result));
    }
    write_table(out, times, 1);
    out << '\n';
    write_table(out, memory, 1);
  }
  out << "\nEvery result was decrypted and is right.\n";
}

Json record(const Comparison& comparison, const WorkloadResult& workload,
            const PolicyResult& result) {
  const Summary& summary = result.summary;
  const PoolStatistics& pool = summary.pool;
  return {
      {"workload", workload.name},
      {"policy", result.policy},
      {"device", comparison.device.id.to_string()},
      {"device_name", comparison.device.name},
      {"params", comparison.parameter_set},
      {"seed", comparison.seed},
      {"shape", workload.description},
      {"rounds", summary.rounds},
      {"timed_calls", summary.timed_calls},
      {"warm_up_ms", summary.warm_up * 1e3},
      {"first_call_ms", summary.first_call * 1e3},
      {"median_ms", summary.median_call.median * 1e3},
      {"median_ms_min", summary.median_call.least * 1e3},
      {"median_ms_max", summary.median_call.most * 1e3},
      {"p99_ms", summary.p99_call * 1e3},
      {"bootstraps_per_second", summary.bootstraps_per_second.median},
      {"bootstraps_per_second_min", summary.bootstraps_per_second.least},
      {"bootstraps_per_second_max", summary.bootstraps_per_second.most},
      {"against_driver",
       result.against_driver ? Json(verdict_text(*result.against_driver)) : Json()},
      {"allocating_ms", summary.allocating * 1e3},
      {"allocations", pool.allocations},
      {"misses", pool.misses},
      {"peak_requested_bytes", pool.peak_requested_bytes},
      {"peak_rounded_bytes", pool.peak_rounded_bytes},
      {"peak_held_bytes", pool.peak_held_bytes},
      {"peak_reserved_bytes", pool.peak_reserved_bytes ? Json(*pool.peak_reserved_bytes) : Json()},
      {"key_bytes", comparison.key_bytes},
  };
}

}  // namespace

void write_comparison(std::ostream& out, const Comparison& comparison, Format format) {
  if (format == Format::kTable) return write_tables(out, comparison);

  Json records = Json::array();
  for (const WorkloadResult& workload : comparison.workloads) {
    for (const PolicyResult& result : workload.policies) {
      records.push_back(record(comparison, workload, result));
    }
  }
  if (format == Format::kCsv) return write_csv(out, records);

  Json document = json_heading(comparison.device);
  if (comparison.device.id.is_host()) document["note"] = kHostNote;
  document["results"] = std::move(records);
  write_json(out, document);
}

}  // namespace cistern::tuning
