// What the pool is measured against on a GPU.

#include <thrust/scan.h>

#include <cub/util_allocator.cuh>
#include <numeric>
#include <random>

#include <cistern/thrust.cuh>

#include "benchmarks/pool_pairs.hpp"
#include "cuda/device/runtime.hpp"

namespace cistern::benchmarks {
namespace {

using detail::check;

constexpr int kScansPerWait = 16;

// A stream as a caller would make it, in a thread that has chosen its GPU.
class CallersStream {
 public:
  explicit CallersStream(int ordinal) {
    check(cudaSetDevice(ordinal), "select the GPU");
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "create a stream");
  }
  ~CallersStream() {
    cudaStreamSynchronize(handle);
    cudaStreamDestroy(handle);
  }

  cudaStream_t handle = nullptr;
};

void time_driver(benchmark::State& state, int ordinal) {
  const CallersStream stream(ordinal);
  cudaMemPool_t pool = nullptr;
  std::uint64_t unlimited = UINT64_MAX;
  check(cudaDeviceGetDefaultMemPool(&pool, ordinal), "find the default pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &unlimited), "keep memory");
  time_pairs(state, [&](std::size_t bytes) {
    void* block = nullptr;
    check(cudaMallocAsync(&block, bytes, stream.handle), "allocate");
    check(cudaFreeAsync(block, stream.handle), "free");
  });
}

void time_cub(benchmark::State& state, int ordinal) {
  // Powers of two from 256 B to 1 GiB, with no limit on the cache.
  static auto& cache = *new cub::CachingDeviceAllocator(2, 8, 30);
  const CallersStream stream(ordinal);
  time_pairs(state, [&](std::size_t bytes) {
    void* block = nullptr;
    check(cache.DeviceAllocate(ordinal, &block, bytes, stream.handle), "allocate");
    check(cache.DeviceFree(ordinal, block), "free");
  });
}

// The calls that a pair on a caller's stream cannot do without, and nothing else.
void time_floor(benchmark::State& state, int ordinal, bool bare) {
  const CallersStream stream(ordinal);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  const detail::Driver& driver = detail::driver();
  time_pairs(state, [&](std::size_t /*bytes*/) {
    CUstreamCaptureStatus status{};
    unsigned long long id = 0;
    for (int call = 0; call < 2; ++call) {
      check(driver.stream_is_capturing(stream.handle, &status), "inspect a stream");
      if (bare) check(driver.stream_id(stream.handle, &id), "identify a stream");
    }
    if (bare) check(driver.record_event(event, stream.handle), "record an event");
  });
  check(cudaEventDestroy(event), "destroy an event");
}

// `policy_on(stream)` gives the execution policy.
template <class PolicyOn>
void time_scans(benchmark::State& state, Pool& pool, const PolicyOn& policy_on) {
  const CallersStream stream(pool.device().id.ordinal());
  std::vector<unsigned> numbers(state.range(0));
  std::generate(numbers.begin(), numbers.end(), std::mt19937(state.thread_index()));
  const std::size_t bytes = numbers.size() * sizeof(unsigned);
  auto* const input = static_cast<unsigned*>(pool.allocate(2 * bytes, {stream.handle}));
  unsigned* const output = input + numbers.size();
  check(cudaMemcpyAsync(input, numbers.data(), bytes, cudaMemcpyDefault, stream.handle), "copy");

  const auto scan = [&] {
    for (int i = 0; i < kScansPerWait; ++i) {
      thrust::inclusive_scan(policy_on(stream.handle), input, output, output);
    }
    check(cudaStreamSynchronize(stream.handle), "finish the scans");
  };
  scan();
  for ([[maybe_unused]] auto iteration : state) scan();
  state.SetItemsProcessed(state.iterations() * kScansPerWait);

  std::vector<unsigned> sums(numbers.size());
  check(cudaMemcpy(sums.data(), output, bytes, cudaMemcpyDefault), "copy");
  pool.free(input, {stream.handle});
  std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
  if (sums != numbers) throw Error("a scan is wrong");
}

void add_scans(const std::string& name, std::function<void(benchmark::State&)> body) {
  add("pool/scans/" + name, std::move(body))
      ->Arg(10'000)
      ->Arg(1'000'000)
      ->Threads(16)
      ->UseRealTime();
}

}  // namespace

void register_peers(DeviceId gpu) {
  add_pairs("cudaMallocAsync", [=](auto& state) { time_driver(state, gpu.ordinal()); });
  add_pairs("cub", [=](auto& state) { time_cub(state, gpu.ordinal()); });
  add_pairs("floor/adopted", [=](auto& state) { time_floor(state, gpu.ordinal(), false); });
  add_pairs("floor/bare", [=](auto& state) { time_floor(state, gpu.ordinal(), true); });

  Pool pool(gpu, Policy::parse("auto"));
  add_scans("thrust_default", [pool](benchmark::State& state) mutable {
    time_scans(state, pool,
               [](cudaStream_t stream) { return thrust::cuda::par_nosync.on(stream); });
  });
  add_scans("auto", [pool](benchmark::State& state) mutable {
    time_scans(state, pool, [&](cudaStream_t stream) { return thrust_policy(pool, stream); });
  });
}

}  // namespace cistern::benchmarks
