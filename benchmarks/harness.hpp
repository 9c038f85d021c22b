#pragma once

#include <functional>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <cistern/device.hpp>

namespace cistern::benchmarks {

// Options that every benchmark program takes, beside Google Benchmark's own.
struct Setup {
  DeviceInfo device;                  // --device=auto|cpu|N
  std::vector<std::int64_t> batches;  // --batches=1,32,1024
  bool each_variant = false;          // --variants: time each kernel variant too
};

// Registers `body`. If it throws, the benchmark is marked as failed and so is the program.
benchmark::internal::Benchmark* add(const std::string& name,
                                    std::function<void(benchmark::State&)> body);

// Defined by each program.
void register_benchmarks(const Setup& setup);

}  // namespace cistern::benchmarks
