// The pool on streams that are captured in a graph, or that their threads could capture at any
// time.

#include "backend/support/text.hpp"
#include "tests/memory/on_mock_gpu.hpp"
#include "tests/support/devices.hpp"

namespace cistern::test {
namespace {

using namespace detail;
using testing::Each;
using testing::HasSubstr;

class AdoptedOnMockGpu : public OnMockGpu {
 protected:
  // A pool, the caller's stream, and one of the pool's own.
  std::tuple<Pool, Stream, Stream> start(const char* policy) {
    Pool pool = make(policy);
    return {pool, pool.adopt({callers.handle}), pool.create_stream()};
  }

  const OwnedStream callers{*device, "caller"};
};

// Its thread could be beginning a capture, and the driver would then crash.
TEST_F(AdoptedOnMockGpu, AMissLeavesItToAnAdoptedStreamToRecordItsEvent) {
  auto [pool, adopted, other] = start("auto");
  const void* const idle = adopted.allocate(1).data();
  pool.free_idle(pool.allocate(20 * kMiB, adopted));
  callers.synchronize();
  const Buffer first = other.allocate(1);
  const Buffer past_the_limit = other.allocate(30 * kMiB);
  EXPECT_NE(first.data(), idle);
  EXPECT_EQ(gpu.records, 0);

  for (int i = 0; i < 10; ++i) static_cast<void>(adopted.allocate(1));
  EXPECT_EQ(gpu.records, 1);
  adopted.synchronize();
  EXPECT_EQ(other.allocate(1).data(), idle);
}

TEST_F(AdoptedOnMockGpu, AnAdoptedStreamsEventPassesItsBlocksOn) {
  auto [pool, adopted, other] = start("exact");
  const void* const idle = adopted.allocate(1).data();
  const Buffer miss = other.allocate(1);
  static_cast<void>(adopted.allocate(1024));
  callers.synchronize();
  EXPECT_EQ(other.allocate(1).data(), idle);
}

TEST_F(AdoptedOnMockGpu, AtTheCapAnAdoptedStreamRecordsAllButItsFirstEvent) {
  auto [pool, adopted, other] = start("exact+cap=1K");
  const auto gate = gpu.stall(callers.handle);
  for (int round = 0; round < 2000; ++round) {
    static_cast<void>(adopted.allocate(1024));
    const std::uint64_t before = gpu.records;
    static_cast<void>(other.allocate(1024));
    ASSERT_EQ(gpu.records - before, round == 0 ? 1 : 0) << round;
  }
}

// The capture begins at any one of the pool's calls to the device, and ends at any later one.
TEST_F(OnMockGpu, ABriefCaptureOfAnotherStreamFailsNoRequest) {
  constexpr int kCalls = 16;
  for (int begin = 0; begin < kCalls; ++begin) {
    for (int end = begin + 1; end <= kCalls; ++end) {
      SCOPED_TRACE(concat("from call ", begin, " to call ", end));
      Pool pool = make("exact");
      Stream captured = pool.create_stream();
      Stream other = pool.create_stream();
      void* const handle = captured.native_handle();
      auto gate = gpu.stall(handle);
      const void* const busy = captured.allocate(1).data();
      int calls = 0;
      gpu.before_call = [&] {
        gpu.set_capture(handle, begin <= calls && calls < end);
        ++calls;
      };
      Buffer block;
      EXPECT_NO_THROW(block = other.allocate(1));
      EXPECT_NO_THROW(pool.trim());
      gpu.before_call = nullptr;
      gpu.set_capture(handle, 0);
      EXPECT_LE(calls, kCalls);
      EXPECT_NE(block.data(), busy);
      EXPECT_EQ(pool.statistics().idle_bytes, 256);

      gate.set_value();
      device->synchronize(handle);
      pool.trim();
      EXPECT_EQ(pool.statistics().idle_bytes, 0);
    }
  }
}

TEST_F(OnMockGpu, AGraphReusesItsOwnBlocksAndKeepsThemUntilItIsGone) {
  for (const char* policy : {"exact", "driver"}) {
    Pool pool = make(policy);
    Stream stream = pool.create_stream();
    Buffer older = stream.allocate(1024);
    std::vector<void*> pinned{older.data()};
    capture(stream.native_handle(), 1, [&] {
      pinned.push_back(stream.allocate(1024).data());
      older = {};
      EXPECT_EQ(stream.allocate(1024).data(), pinned.back());
    });
    stream.synchronize();
    pool.trim();
    EXPECT_EQ(pool.statistics().graph_bytes, 2048) << policy;
    EXPECT_THAT(pinned, Each(testing::Ne(stream.allocate(1024).data())));

    gpu.destroy_graph(1);
    EXPECT_EQ(pool.statistics().graph_bytes, 0) << policy;
    EXPECT_EQ(pool.statistics().held_bytes, policy[0] == 'e' ? 3072 : 0) << policy;
  }
}

TEST_F(OnMockGpu, ACaptureTakesNoBlockThatPendingWorkUsesEvenOnItsOwnStream) {
  Pool pool = make("exact");
  Stream stream = pool.create_stream();
  {
    const auto gate = gpu.stall(stream.native_handle());
    const void* const busy = stream.allocate(1).data();
    capture(stream.native_handle(), 1, [&] { EXPECT_NE(stream.allocate(1).data(), busy); });
  }
  gpu.destroy_graph(1);
}

TEST_F(OnMockGpu, AGraphsBlocksAreCheckedAndWipedOnlyWhenItIsGone) {
  Pool pool = make("exact+check+wipe");
  Stream stream = pool.create_stream();
  char* bytes = nullptr;
  capture(stream.native_handle(), 1,
          [&] { bytes = static_cast<char*>(stream.allocate(8).data()); });
  std::fill_n(bytes, 9, 1);  // a replay
  stream.synchronize();
  gpu.destroy_graph(1);
  EXPECT_THAT(std::string(bytes, 9), Each(0));
  EXPECT_THAT(refusal<Overrun>([&] { stream.synchronize(); }), HasSubstr("block of 8 bytes"));
}

TEST_F(OnMockGpu, ABrokenCaptureLosesNoBlock) {
  Pool pool = make("driver");
  Stream stream = pool.create_stream();
  Buffer older = stream.allocate(1);
  capture(stream.native_handle(), kBrokenCapture, [&] {
    EXPECT_THROW(static_cast<void>(stream.allocate(1)), DeviceError);
    older = {};
  });
  stream.synchronize();
  EXPECT_NE(stream.allocate(2).data(), nullptr);
  EXPECT_EQ(pool.statistics().held_bytes, 0);
}

TEST_F(OnMockGpu, AGraphKeepsItsPoolAlive) {
  {
    Stream stream = make("exact").create_stream();
    capture(stream.native_handle(), 1, [&] { static_cast<void>(stream.allocate(1)); });
  }
  EXPECT_EQ(gpu.heap_bytes, 256);
  gpu.destroy_graph(1);
}

TEST_F(OnMockGpu, APoolWithALiveBlockEndsAfterItsWorkAndBreaksNoCapture) {
  const OwnedStream user(*device, "user");
  const OwnedStream elsewhere(*device, "elsewhere");
  std::optional<Pool> pool = make("auto");
  static_cast<void>(pool->allocate(1, NativeStream{user.handle}));
  std::atomic<std::size_t> held_during_its_work = 0;
  gpu.queue(user.handle).submit([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    held_during_its_work = gpu.heap_bytes.load();
  });
  capture(elsewhere.handle, 1, [&] { pool.reset(); });
  EXPECT_EQ(held_during_its_work, 256);
}

}  // namespace
}  // namespace cistern::test
