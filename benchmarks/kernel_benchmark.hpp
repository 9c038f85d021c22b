#pragma once

#include "benchmarks/harness.hpp"

namespace cistern::benchmarks {

enum class Operation { kKeyswitch, kBootstrap };

// Times one operation from the call to a synchronised stream, on real keys and random messages,
// for each parameter set and batch size, and from many threads at once. All outputs are decrypted.
void register_kernel_benchmarks(const Setup& setup, Operation operation);

}  // namespace cistern::benchmarks
