// The pool on callers' CUDA streams, and what it leaves alone.

#include <thread>

#include <cistern/memory_resource.cuh>

#include "backend/memory/device_stream.hpp"
#include "backend/support/bytes.hpp"
#include "tests/memory/scattered_blocks.hpp"
#include "tests/memory/schedule.hpp"
#include "tests/support/cuda.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/gate.hpp"

namespace cistern::test {
namespace {

using detail::kKiB;
using detail::kMiB;
using testing::HasSubstr;

class CudaStreams : public PoolTest {};
INSTANTIATE_TEST_SUITE_P(Gpu, CudaStreams, testing::Values(Where::kGpu),
                         testing::PrintToStringParamName());

// The address that a stream is given, and frees again.
void* touch(Pool& pool, void* stream) {
  void* const block = pool.allocate(kKiB, {stream});
  pool.free(block, {stream});
  return block;
}

TEST_P(CudaStreams, RandomSchedulesKeepEveryPattern) {
  const auto gpu = detail::open_device(device());
  const auto nap = [](void*) { std::this_thread::sleep_for(std::chrono::microseconds(100)); };
  Schedule schedule{*gpu,
                    [&](void* stream) {
                      const detail::CurrentDevice current(device().ordinal());
                      must(cudaLaunchHostFunc(detail::native(stream), nap, nullptr));
                    },
                    {},
                    0,
                    4,
                    1000};
  void* pinned = nullptr;
  must(cudaMallocHost(&pinned, schedule.sample_bytes()));
  const Owner<void*> owner(pinned, cudaFreeHost);
  schedule.samples = {static_cast<std::uint8_t*>(pinned), schedule.sample_bytes()};

  for (const char* policy : {"auto", "pow2+cap=1M", "tiers:1K*8,32K*4+wipe", "driver", "+check"}) {
    ++schedule.seed;
    Pool pool = make(policy);
    const ScheduleOutcome outcome = run_schedule(pool, schedule);
    EXPECT_GT(outcome.sampled, 1000) << policy;
    EXPECT_EQ(outcome.corrupted + outcome.device_errors, 0) << policy;
    if (std::string_view(policy).find("cap=") == std::string_view::npos) {
      EXPECT_EQ(outcome.out_of_memory, 0) << policy;
    }
    pool.trim();
    const PoolStatistics statistics = pool.statistics();
    EXPECT_EQ(statistics.allocations, outcome.allocations) << policy;
    EXPECT_EQ(statistics.held_bytes + statistics.overruns, 0) << policy;
  }
}

TEST_P(CudaStreams, AStalledStreamThatIsDestroyedKeepsItsBlockFromItsHeirs) {
  Pool pool = make("exact");
  auto doomed = callers_stream();
  Gate gate = [&] {
    Stream adopted = pool.adopt({doomed.get()});
    return Gate(adopted);
  }();
  void* const block = touch(pool, doomed.get());
  doomed.reset();
  std::array<void*, 40> taken{};
  for (void*& address : taken) address = pool.allocate(kKiB, {callers_stream().get()});
  EXPECT_THAT(taken, testing::Not(testing::Contains(block)));

  gate.open();
  must(cudaDeviceSynchronize());
  EXPECT_EQ(touch(pool, callers_stream().get()), block);
}

TEST_P(CudaStreams, ARecycledHandleIsANewStreamAndCachesStayFew) {
  Pool pool = make("exact");
  for (int i = 0; i < 300; ++i) {
    touch(pool, callers_stream().get());
    must(cudaDeviceSynchronize());
  }
  EXPECT_EQ(pool.statistics().misses, 1);
  EXPECT_THAT(pool.statistics().streams, testing::AllOf(testing::Gt(1), testing::Le(32)));
}

TEST_P(CudaStreams, AStalledPerThreadStreamIsNotAnotherThreads) {
  Pool pool = make("exact");
  Stream own = pool.adopt({cudaStreamPerThread});
  const Gate gate(own);
  void* const block = touch(pool, cudaStreamPerThread);
  EXPECT_EQ(touch(pool, cudaStreamPerThread), block);
  std::thread([&] { EXPECT_NE(touch(pool, cudaStreamPerThread), block); }).join();
}

TEST_P(CudaStreams, AStalledLegacyStreamHasTwoNamesAndHoldsUpNoOther) {
  Pool pool = make("exact");
  const auto other = callers_stream();
  Stream legacy = pool.adopt({});
  const Gate gate(legacy);
  void* const block = touch(pool, nullptr);
  EXPECT_EQ(touch(pool, cudaStreamLegacy), block);
  EXPECT_NE(touch(pool, other.get()), block);
  pool.free(pool.allocate(256 * kMiB, {other.get()}), {other.get()});
  must(cudaStreamSynchronize(other.get()));
  pool.trim();
  EXPECT_EQ(pool.statistics().held_bytes, kKiB);
}

TEST_P(CudaStreams, AThreadWithNoCurrentDeviceStillHasNone) {
  std::thread([&] {
    Context context(device());
    Stream stream = context.create_stream();
    static_cast<void>(stream.allocate(kMiB));
    touch(context.pool(), nullptr);
    stream.synchronize();
    context.pool().trim();
    CUcontext current = nullptr;
    detail::check(detail::driver().get_current_context(&current), "tell the current GPU");
    EXPECT_EQ(current, nullptr);
  }).join();
}

TEST_P(CudaStreams, TotalsPassFourGibibytesAndTrimReturnsThem) {
  constexpr std::size_t kBytes = (std::size_t{1} << 32) + 1;
  if (detail::open_device(device())->free_bytes() < 3 * kBytes) GTEST_SKIP() << "a small GPU";
  Pool pool = make("auto");
  Stream stream = pool.create_stream();
  {
    const std::array blocks{stream.allocate(kBytes), stream.allocate(kBytes / 2 + 1)};
    detail::device_stream(stream).fill(static_cast<char*>(blocks[0].data()) + kBytes - 1, 1, 1);
    EXPECT_EQ(pool.statistics().requested_bytes, kBytes + kBytes / 2 + 1);
    EXPECT_GT(pool.statistics().reserved_bytes, kBytes + kBytes / 2);
  }
  must(cudaStreamSynchronize(detail::native(stream.native_handle())));
  pool.trim();
  EXPECT_EQ(pool.statistics().held_bytes, 0);
  EXPECT_EQ(pool.statistics().reserved_bytes, 0);
}

TEST_P(CudaStreams, AFullCardEmptiesTheCacheThenRefusesAndLeavesNoCudaError) {
  Pool pool = make("exact");
  Stream stream = pool.create_stream();
  const std::size_t most = detail::open_device(device())->free_bytes() / 5 * 3;
  static_cast<void>(stream.allocate(most));
  const Buffer larger = stream.allocate(most + kMiB);
  EXPECT_THAT(refusal<OutOfMemory>(
                  [&] { return stream.allocate(pool.device().memory_bytes - most - 2 * kMiB); }),
              HasSubstr("the device has"));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_NE(stream.allocate(kMiB).data(), nullptr);
}

TEST_P(CudaStreams, ACapBoundsWhatScatteredBlocksTakeFromTheCard) {
  Pool pool = make("auto+cap=1G");
  Stream stream = pool.create_stream();
  std::vector<Buffer> small = every_16th_block(stream, 960 * kMiB);
  std::vector<Buffer> large;
  EXPECT_THAT(allocate_until_refused(stream, 64 * kMiB, large), HasSubstr("its cap is 1"));
  const PoolStatistics full = pool.statistics();
  EXPECT_LE(full.reserved_bytes, 1056 * kMiB);
  RecordProperty("reserved_mib", static_cast<int>(full.reserved_bytes.value_or(0) / kMiB));
  RecordProperty("peak_mib", static_cast<int>(full.peak_reserved_bytes.value_or(0) / kMiB));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);

  small.clear();
  large.clear();
  EXPECT_NE(stream.allocate(1024 * kMiB).data(), nullptr);
}

TEST_P(CudaStreams, ABlockInTheMiddleOfACappedHeapLeavesRoomForALargeOne) {
  Pool pool = make("auto+cap=256M");
  Stream stream = pool.create_stream();
  const Buffer middle = block_after_a_gap(stream);
  for (int i = 0; i < 3; ++i) EXPECT_NE(stream.allocate(200 * kMiB).data(), nullptr);
  EXPECT_LE(pool.statistics().reserved_bytes, 288 * kMiB);
}

// The driver must refuse at its limit, and then reuse a free that the stream has waited for.
TEST_P(CudaStreams, AtTheCapAStreamQueuesForALargeBlockAndTheHostGoesOn) {
  int version = 0;
  must(cudaDriverGetVersion(&version));
  if (std::min(version, CUDART_VERSION) < 12020) GTEST_SKIP() << "CUDA's pools have no limit";
  for (const char* policy : {"auto+cap=256M", "driver+cap=256M"}) {
    Pool pool = make(policy);
    Stream stalled = pool.create_stream();
    Stream other = pool.create_stream();
    Buffer first = stalled.allocate(200 * kMiB);
    Gate gate(stalled);
    detail::device_stream(stalled).fill(first.data(), 1, first.size());
    first = {};
    const Buffer second = other.allocate(200 * kMiB);
    detail::device_stream(other).fill(second.data(), 2, second.size());
    gate.open();
    stalled.synchronize();
    char byte = 0;
    detail::device_stream(other).copy_to_host(&byte, second.data(), 1);
    other.synchronize();
    EXPECT_EQ(byte, 2) << policy;
    EXPECT_LE(pool.statistics().peak_reserved_bytes, 288 * kMiB) << policy;
  }
}

TEST_P(CudaStreams, ARetiredPoolsLimitDoesNotPassToTheNext) {
  static_cast<void>(make("auto+cap=1M"));
  EXPECT_NE(make("driver").create_stream().allocate(256 * kMiB).data(), nullptr);
}

TEST_P(CudaStreams, AnEventTellsThatItWasRecordedInACaptureThatHasEnded) {
  const auto gpu = detail::open_device(device());
  const auto stream = callers_stream();
  const auto event = gpu->create_event();
  const auto graph = capture(stream.get(), [&] { event->record(stream.get()); });
  EXPECT_TRUE(event->captured());
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  event->record(stream.get());
  EXPECT_FALSE(event->captured());
}

TEST_P(CudaStreams, UnderQueuedScratchAutoReservesAboutWhatTheDriverDoes) {
  const auto reserved = [&](const char* policy) {
    Pool pool = make(policy);
    std::vector<Stream> streams;
    while (streams.size() < 8) streams.push_back(pool.create_stream());
    for (int call = 0; call < 4; ++call) {
      std::vector<Gate> gates;
      for (Stream& stream : streams) {
        gates.emplace_back(stream);
        const Buffer slots = stream.allocate(5 * kMiB);
        for (const std::size_t mib : {87, 42, 146, 124}) {
          static_cast<void>(stream.allocate(4 * mib * kKiB));
          static_cast<void>(stream.allocate(mib * kMiB));
        }
      }
      gates.clear();
      for (Stream& stream : streams) stream.synchronize();
    }
    return pool.statistics().peak_reserved_bytes.value_or(0);
  };
  const std::size_t driver = reserved("driver");
  EXPECT_GT(driver, 146 * kMiB);
  EXPECT_LE(reserved("auto"), driver + driver / 10 + 32 * kMiB);
}

#ifdef CISTERN_HAS_MEMORY_RESOURCE

class Resource : public DeviceTest<> {};
CISTERN_TEST_ON_BOTH_DEVICES(Resource);

TEST_P(Resource, ServesAReferenceOfCudaMr) {
  Pool pool(device(), Policy::parse("exact"));
  MemoryResource resource(pool);
  cuda::mr::async_resource_ref<cuda::mr::device_accessible> reference(resource);
  void* const block = reference.allocate_async(100, 256, cudaStreamPerThread);
  EXPECT_EQ(pool.statistics().requested_bytes, 100);
  reference.deallocate_async(block, 100, 256, cudaStreamPerThread);
  EXPECT_EQ(reference.allocate(100, 8), block);
  reference.deallocate(block, 100, 8);
  EXPECT_EQ(pool.statistics().live_blocks, 0);
  EXPECT_THAT(refusal([&] { return reference.allocate(1, 512); }), HasSubstr("aligned to 256"));
  EXPECT_TRUE(resource == MemoryResource(pool));
  EXPECT_FALSE(resource == MemoryResource(Pool(device())));
}

#endif

}  // namespace
}  // namespace cistern::test
