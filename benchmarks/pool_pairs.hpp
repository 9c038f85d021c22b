#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "benchmarks/harness.hpp"

namespace cistern::benchmarks {

// From an index list to 512 ciphertexts of classic_2_2.
inline constexpr std::array<std::size_t, 8> kPairSizes{256,     7'352,   16'392,    32'768,
                                                       131'136, 524'544, 2'098'176, 8'392'704};

// Times pair(bytes), which allocates and frees, once it has seen every size.
template <class Pair>
void time_pairs(benchmark::State& state, const Pair& pair) {
  for (const std::size_t bytes : kPairSizes) pair(bytes);
  std::size_t turn = 0;
  for ([[maybe_unused]] auto iteration : state) pair(kPairSizes[turn++ % kPairSizes.size()]);
  // The time of a pair as each thread sees it.
  state.counters["pair"] = {static_cast<double>(state.iterations()),
                            benchmark::Counter::kAvgThreadsRate | benchmark::Counter::kInvert};
}

inline void add_pairs(const std::string& name, std::function<void(benchmark::State&)> body) {
  add("pool/pair/" + name, std::move(body))->Threads(1)->Threads(4)->Threads(16)->UseRealTime();
}

// The driver's pool, CUB's cache and Thrust's scans. Defined only with CUDA.
void register_peers(DeviceId gpu);

}  // namespace cistern::benchmarks
