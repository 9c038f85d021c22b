#include "benchmarks/harness.hpp"

#include <atomic>
#include <iostream>

#include "backend/device/device.hpp"
#include "backend/scheme/batch_limits.hpp"

namespace cistern::benchmarks {
namespace {

std::atomic<bool> any_failed = false;

std::vector<std::int64_t> read_batches(std::string_view text) {
  std::vector<std::int64_t> batches;
  for (const std::string_view piece : detail::split(text, ',')) {
    const auto batch = detail::read_whole_number(piece);
    detail::require(batch && *batch >= 1 && *batch <= detail::kLargestBatch, "bad batch size ",
                    detail::quote(piece), ": give 1 to ", detail::kLargestBatch);
    batches.push_back(static_cast<std::int64_t>(*batch));
  }
  return batches;
}

Setup read_setup(const std::vector<std::string_view>& arguments) {
  Setup setup;
  std::string_view device = "auto";
  for (const std::string_view argument : arguments) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--device=")) {
      device = value;
    } else if (argument.starts_with("--batches=")) {
      setup.batches = read_batches(value);
    } else {
      detail::require(argument == "--variants", "unknown option ", detail::quote(argument),
                      "; valid options: --device=D, --batches=N,..., --variants, --benchmark_...");
      setup.each_variant = true;
    }
  }
  setup.device = detail::open_device(DeviceId::parse(device))->info();
  if (setup.batches.empty()) {
    setup.batches = read_batches(setup.device.id.is_host() ? "1,8" : "1,32,64,128,256,1024,16896");
  }
  return setup;
}

}  // namespace

benchmark::internal::Benchmark* add(const std::string& name,
                                    std::function<void(benchmark::State&)> body) {
  return benchmark::RegisterBenchmark(name.c_str(), [body = std::move(body)](auto& state) {
    try {
      body(state);
    } catch (const std::exception& error) {
      any_failed = true;
      state.SkipWithError(error.what());
    }
  });
}

}  // namespace cistern::benchmarks

int main(int argc, char** argv) {
  using namespace cistern::benchmarks;
  benchmark::Initialize(&argc, argv);
  try {
    const Setup setup = read_setup({argv + 1, argv + argc});
    benchmark::AddCustomContext("device", setup.device.id.to_string() + " " + setup.device.name);
    register_benchmarks(setup);
  } catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 2;
  }
  const std::size_t ran = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return any_failed || ran == 0 ? 1 : 0;
}
