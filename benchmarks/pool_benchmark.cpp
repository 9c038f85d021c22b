// Times an allocation and its free, each thread on its own stream of one shared pool. The sizes
// are those of batches of classic_2_2 ciphertexts.

#include <cistern/cistern.hpp>

#include "benchmarks/harness.hpp"

namespace cistern::benchmarks {
namespace {

constexpr std::size_t kCiphertextBytes = 2049 * sizeof(std::uint64_t);

void allocate_and_free(benchmark::State& state, Pool& pool) {
  const std::size_t bytes = static_cast<std::size_t>(state.range(0)) * kCiphertextBytes;
  Stream stream = pool.create_stream("benchmark");
  benchmark::DoNotOptimize(stream.allocate(bytes).data());
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(stream.allocate(bytes).data());
  }
  stream.synchronize();
  state.SetItemsProcessed(state.iterations());
}

}  // namespace

void register_benchmarks(const Setup& setup) {
  for (const std::string policy : {"sync", "driver", "tiered+uncached", "tiered", "pow2", "auto"}) {
    const auto pool = std::make_shared<Pool>(setup.device.id, Policy::parse(policy));
    add("pool/" + policy, [pool](benchmark::State& state) { allocate_and_free(state, *pool); })
        ->ArgName("batch")
        ->ArgsProduct({setup.batches})
        ->Threads(1)
        ->Threads(4)
        ->Threads(16)
        ->UseRealTime();
  }
}

}  // namespace cistern::benchmarks
