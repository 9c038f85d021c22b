// The commands that run built-in workloads: bench and record.

#include <algorithm>

#include "backend/device/device.hpp"
#include "backend/engine/hardware_queues.hpp"
#include "backend/support/printable.hpp"
#include "backend/support/text.hpp"
#include "cli/commands.hpp"
#include "cli/result_writer.hpp"
#include "tuning/compare/comparison.hpp"

namespace cistern::tuning {
namespace {

// The inputs, the results and a copy of each take 4 GiB of host memory at this size.
constexpr std::uint64_t kLargestBatch = 65'536;
constexpr std::uint64_t kMostCalls = 1'000'000;
constexpr std::uint64_t kMostThreads = 256;

std::vector<Option> with_workload_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{"params", "SET", "a parameter set (default: classic_2_2)"},
       {"batch", "N", "the batch size; for mixed and integers, the largest"},
       {"calls", "N", "calls in a round, for each thread"},
       {"threads", "N", "threads, each with a stream"},
       {"seed", "N", "chooses messages, tables, sizes and lifetimes, but not keys (default: 1)"}});
  return options;
}

workloads::WorkloadKind find_workload(const std::string& name) {
  std::vector<std::string> names;
  for (const workloads::WorkloadKind& kind : workloads::kWorkloads) {
    if (kind.name == name) return kind;
    names.emplace_back(kind.name);
  }
  throw InvalidArgument(detail::concat("unknown workload ", detail::quote(name),
                                       "; valid workloads: ", detail::join(names)));
}

ComparisonRequest read_request(const CommandLine& line) {
  ComparisonRequest request;
  for (const std::string& name : line.all("workload"))
    request.workloads.push_back(find_workload(name));
  request.parameter_set = line.text("params").value_or("classic_2_2");
  Parameters::named(request.parameter_set);
  request.settings = {.seed = line.number("seed", 0, UINT64_MAX).value_or(request.settings.seed),
                      .batch = line.number("batch", 1, kLargestBatch),
                      .calls = line.number("calls", 2, kMostCalls),
                      .threads = line.number("threads", 1, kMostThreads)};
  request.rounds = line.number("rounds", 1, kMostRounds).value_or(request.rounds);
  return request;
}

// A recording may be the only one of its run.
constexpr detail::FileKind kNoFile{"empty (a recording never overwrites a file)",
                                   [](std::string_view /*head*/) { return false; }};

}  // namespace

void run_bench(const Arguments& arguments, const Console& console) {
  const std::vector<std::string> defaults{"sync", "driver", "tiered", "pow2", "auto", "tuned"};
  const CommandLine line(
      arguments,
      with_workload_options({{"workload", "W",
                              "see 'cistern info'; may be repeated (default: bootstrap, mixed, "
                              "transfer and service; with no GPU, the first two and a simulation)",
                              true},
                             policy_option(defaults),
                             {"rounds", "N", "rounds for each policy (default: 5)"},
                             ResultWriter::option()}));
  if (line.wants_help()) {
    console.out << "Usage: cistern bench [OPTIONS]\n\n" << line.help();
    return;
  }
  detail::ask_for_all_hardware_queues();  // as under TFHE-rs, which `service` stands for
  ComparisonRequest request = read_request(line);
  const PolicyList policies(line.all("policy"), defaults, console);
  ResultWriter writer("bench", line);
  request.wants_traces = writer.has_report();
  request.device = announce_device(line, console);
  if (request.workloads.empty()) {
    request.workloads = {find_workload("bootstrap"), find_workload("mixed")};
    request.simulate_service = request.device.is_host();
    if (!request.simulate_service) {
      request.workloads.push_back(find_workload("transfer"));
      request.workloads.push_back(find_workload("service"));
    }
  }
  const Results results = compare_policies(request, policies, Progress(console));
  writer.write(results, console);
}

void run_record(const Arguments& arguments, const Console& console) {
  const CommandLine line(
      arguments,
      with_workload_options({{"workload", "W", "see 'cistern info'"},
                             {"output", "TRACE.csv", "the trace to write, which must not exist"}}));
  if (line.wants_help()) {
    console.out << "Usage: cistern record --workload W -o TRACE.csv [OPTIONS]\n\n" << line.help();
    return;
  }
  const workloads::WorkloadKind kind = find_workload(line.required("workload"));
  const ComparisonRequest request = read_request(line);
  const Format format = line.format();
  const std::string path = line.required("output");
  detail::OutputFile output(path, kNoFile);
  const DeviceId device = announce_device(line, console);

  const workloads::EncryptedWork work(Parameters::named(request.parameter_set), device,
                                      request.settings.seed);
  const std::string text = record_workload(kind.make(work, request.settings), device);
  output.commit(text);

  const Trace trace = parse_trace(path, text);
  const DeviceInfo info = detail::open_device(device)->info();
  Json record = json_heading(info);
  record.update({{"workload", kind.name},
                 {"trace", path},
                 {"allocations", trace.block_bytes.size()},
                 {"peak_requested_bytes", trace.peak_requested}});
  std::ostream& out = output.is_standard_output() ? console.err : console.out;
  if (format == Format::kJson) return write_json(out, record);
  if (format == Format::kCsv) return write_csv(out, Json::array({record}));
  out << "Wrote " << detail::printable(path) << ": "
      << counted(trace.block_bytes.size(), "allocation") << " of " << kind.name
      << " with a peak of " << detail::format_size(trace.peak_requested) << ", on device "
      << device.to_string() << " (" << info.name << ").\n";
}

}  // namespace cistern::tuning
