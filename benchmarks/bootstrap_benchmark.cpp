#include "benchmarks/kernel_benchmark.hpp"

void cistern::benchmarks::register_benchmarks(const Setup& setup) {
  register_kernel_benchmarks(setup, Operation::kBootstrap);
}
