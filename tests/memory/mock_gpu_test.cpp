// What the host device cannot show: a full card, reserved memory, recycled handles and a lost GPU.

#include "backend/memory/device_stream.hpp"
#include "backend/memory/pool_core.hpp"
#include "backend/support/text.hpp"
#include "tests/memory/on_mock_gpu.hpp"
#include "tests/memory/scattered_blocks.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/forwarding_device.hpp"

namespace cistern::test {
namespace {

using namespace detail;
using testing::HasSubstr;

TEST_F(OnMockGpu, IdleBlocksMakeWayAndThenTheRequestIsRefused) {
  gpu.room = 6144;
  Pool pool = make("tiers:1K*3,2K");
  Stream stream = pool.create_stream();
  std::vector<Buffer> live;
  while (live.size() < 3) live.push_back(stream.allocate(2000));
  EXPECT_THAT(refusal<OutOfMemory>([&] { return stream.allocate(1); }),
              HasSubstr("the pool holds 6.00 KiB"));
  live.clear();
  EXPECT_NE(stream.allocate(1).data(), nullptr);
  EXPECT_EQ(pool.statistics().held_bytes, 1024);
}

TEST_F(OnMockGpu, AFullCardStillServesTheUnroundedSize) {
  gpu.room = 5000;
  Pool pool = make("pow2");
  EXPECT_NE(pool.create_stream().allocate(4500).data(), nullptr);
  EXPECT_EQ(pool.statistics().peak_held_bytes, 4500);
  EXPECT_EQ(pool.statistics().held_bytes, 0) << "no class would ask for it again";
}

TEST_F(OnMockGpu, AWarmUpIsScaledDownToWhatIsFree) {
  gpu.room = 20 << 10;
  const PoolStatistics statistics = make("tiers:1K*16,2K*8").statistics();
  EXPECT_EQ(statistics.warm_up_wanted_bytes, 32 << 10);
  EXPECT_EQ(statistics.warm_up_bytes, 16 << 10);
  EXPECT_EQ(statistics.buckets.at(1).idle_bytes, 8 << 10);
}

TEST_F(OnMockGpu, OnlyABareStreamsFreeRecordsAnEvent) {
  Pool pool = make("exact");
  const OwnedStream callers(*device, "caller");
  const auto records_for = [&](auto&& stream) {
    pool.free(pool.allocate(1, stream), stream);
    const std::uint64_t before = gpu.records;
    for (int i = 0; i < 10; ++i) pool.free(pool.allocate(1, stream), stream);
    return gpu.records - before;
  };
  EXPECT_EQ(records_for(pool.create_stream()), 0);
  EXPECT_EQ(records_for(pool.adopt({callers.handle})), 0);
  EXPECT_EQ(records_for(NativeStream{callers.handle}), 10);
}

TEST_F(OnMockGpu, ARecycledHandleDoesNotInheritUnfinishedBlocks) {
  Pool pool = make("exact");
  const NativeStream doomed{device->create_stream("doomed")};
  const auto gate = gpu.stall(doomed.handle);
  void* const block = pool.allocate(1, doomed);
  pool.free(block, doomed);
  device->destroy_stream(doomed.handle);
  const OwnedStream heir(*device, "heir");
  ASSERT_EQ(heir.handle, doomed.handle);
  EXPECT_NE(pool.adopt({heir.handle}).allocate(1).data(), block);
}

TEST_F(OnMockGpu, ABusyStreamKeepsItsCacheWhileOthersComeAndGo) {
  Pool pool = make("exact");
  const OwnedStream busy(*device, "busy");
  for (int i = 0; i < 500; ++i) {
    const OwnedStream brief(*device, "brief");
    for (const NativeStream stream : {NativeStream{busy.handle}, {brief.handle}}) {
      pool.free(pool.allocate(1, stream), stream);
    }
  }
  EXPECT_LE(pool.statistics().streams, 33);
}

// The driver gave the block out again before its last owner's work had run.
TEST_F(OnMockGpu, AnUncachedBlockFreedWithNoStreamWaitsForItsAllocation) {
  Pool pool = make("driver");
  const OwnedStream callers(*device, "caller");
  auto gate = gpu.stall(callers.handle);
  pool.free_idle(pool.allocate(100, {callers.handle}));
  EXPECT_EQ(gpu.heap_bytes, 100);
  gate.set_value();
  callers.synchronize();
  pool.free_idle(pool.allocate(1, {callers.handle}));
  EXPECT_EQ(gpu.heap_bytes, 0);
}

TEST_F(OnMockGpu, AtTheCapABlockFreedWithNoStreamIsWaitedForLikeAnyOther) {
  for (const char* policy : {"driver+cap=1K", "exact+wipe+cap=1K"}) {
    Pool pool = make(policy);
    Stream busy = pool.create_stream();
    Stream other = pool.create_stream();
    auto gate = gpu.stall(device_stream(busy).handle);
    pool.free_idle(pool.allocate(1024, busy));
    EXPECT_NE(other.allocate(1024).data(), nullptr) << policy;
    EXPECT_EQ(pool.statistics().waits, 1) << policy;
    EXPECT_FALSE(device->is_idle(device_stream(other).handle)) << policy;
    gate.set_value();
    other.synchronize();
  }
}

// The owner frees a block in the middle of each call that another thread makes to the device.
TEST_F(OnMockGpu, NoDeviceCallOfAnotherThreadHoldsUpAStreamsFree) {
  Pool pool = make("auto+cap=8M");
  Stream owner = pool.create_stream();
  Stream other = pool.create_stream();
  Stream third = pool.create_stream();
  std::vector<Buffer> to_free(1000);
  for (Buffer& block : to_free) block = owner.allocate(1);
  const auto gate = gpu.stall(device_stream(owner).handle);
  pool.free_idle(pool.allocate(1, owner));
  static_cast<void>(owner.allocate(6 * kMiB));

  std::vector<std::future<void>> frees;
  bool held_up = false;
  gpu.before_call = [&] {
    if (held_up || to_free.empty()) return;
    frees.push_back(std::async(std::launch::async, [&] { to_free.pop_back(); }));
    held_up = frees.back().wait_for(std::chrono::seconds(5)) != std::future_status::ready;
  };
  pool.trim();
  static_cast<void>(other.allocate(1));
  static_cast<void>(other.allocate(6 * kMiB));
  static_cast<void>(third.allocate(7 * kMiB + 768 * kKiB));
  gpu.before_call = nullptr;
  EXPECT_FALSE(held_up);
  EXPECT_GT(frees.size(), 10);
  EXPECT_EQ(pool.statistics().waits, 2);
}

// One stream takes the room that another has just made, so both grow and pass the limit together.
TEST_F(OnMockGpu, MissesThatMeetDoNotRaiseAutosLimit) {
  constexpr std::size_t kPeak = 20 * kMiB;
  constexpr std::size_t kLimit = kPeak + kPeak / 10;
  Pool pool = make("auto+idle=off");
  Stream first = pool.create_stream();
  Stream second = pool.create_stream();
  std::vector<Buffer> live(kPeak / kMiB);
  for (Buffer& block : live) block = first.allocate(kMiB);
  const auto finish = [&] {
    live.clear();
    first.synchronize();
    second.synchronize();
  };

  // Each size is too large for all the blocks before it.
  for (std::size_t bytes = 2 * kMiB; bytes < kPeak / 2; bytes += bytes / 8) {
    finish();
    bool met = false;
    gpu.before_call = [&] {
      if (!std::exchange(met, true)) live.push_back(second.allocate(bytes));
    };
    live.push_back(first.allocate(bytes));
    gpu.before_call = nullptr;
  }
  ASSERT_EQ(pool.statistics().peak_requested_bytes, kPeak);
  ASSERT_GT(pool.statistics().peak_held_bytes, kLimit);

  finish();
  const Buffer miss = first.allocate(1);
  EXPECT_LE(pool.statistics().held_bytes, kLimit);
}

TEST_F(OnMockGpu, OnAFullCardAStreamWaitsForMemoryThatAnotherGaveBack) {
  gpu.room = 100 * kMiB;
  Pool pool = make("auto");
  Stream other = pool.create_stream();
  const OwnedStream busy(*device, "busy");
  const NativeStream bare{busy.handle};
  const auto gate = gpu.stall(busy.handle);
  pool.free(pool.allocate(90 * kMiB, bare), bare);
  pool.free(pool.allocate(60 * kMiB, bare), bare);
  EXPECT_NE(other.allocate(95 * kMiB).data(), nullptr);
  EXPECT_EQ(pool.statistics().waits, 1);
  EXPECT_FALSE(device->is_idle(device_stream(other).handle));
}

TEST_F(OnMockGpu, ACapBoundsWhatPendingFreesReserve) {
  for (const char* policy : {"auto+cap=256M", "driver+cap=256M", "exact+cap=256M"}) {
    Pool pool = make(policy);
    std::vector<Stream> streams;
    std::vector<std::promise<void>> gates;
    while (streams.size() < 8) {
      Stream& stream = streams.emplace_back(pool.create_stream());
      gates.push_back(gpu.stall(device_stream(stream).handle));
      for (const std::size_t mib : {200, 100}) static_cast<void>(stream.allocate(mib * kMiB));
    }
    EXPECT_LE(pool.statistics().peak_reserved_bytes, 288 * kMiB) << policy;
    EXPECT_GE(pool.statistics().waits, 7) << policy;
  }
}

TEST_F(OnMockGpu, ACapBoundsWhatScatteredBlocksReserve) {
  for (const bool driver_has_a_limit : {true, false}) {
    gpu.limits_heaps = driver_has_a_limit;
    Pool pool = make("auto+cap=1G");
    Stream stream = pool.create_stream();
    std::vector<Buffer> small = every_16th_block(stream, 768 * kMiB);
    std::vector<Buffer> large;
    EXPECT_THAT(allocate_until_refused(stream, 64 * kMiB, large), HasSubstr("reserved 1.00 GiB"));
    EXPECT_EQ(large.size(), 4);
    const PoolStatistics full = pool.statistics();
    EXPECT_LE(driver_has_a_limit ? full.peak_reserved_bytes : full.reserved_bytes, 1056 * kMiB);
    EXPECT_NE(stream.allocate(8 * kMiB).data(), nullptr) << "the gaps still serve";

    small.clear();
    while (large.size() < 16) large.push_back(stream.allocate(64 * kMiB));
  }
}

TEST_F(OnMockGpu, ABlockInTheMiddleOfACappedHeapLeavesRoomForALargeOne) {
  for (const bool few_addresses : {false, true}) {
    gpu.limits_addresses = few_addresses;
    Pool pool = make("auto+cap=256M");
    Stream stream = pool.create_stream();
    const Buffer middle = block_after_a_gap(stream);
    for (int i = 0; i < 3; ++i) EXPECT_NE(stream.allocate(200 * kMiB).data(), nullptr);
    EXPECT_LE(pool.statistics().peak_reserved_bytes, 288 * kMiB);

    const Buffer large = stream.allocate(200 * kMiB);
    std::vector<Buffer> more;
    EXPECT_THAT(allocate_until_refused(stream, 20 * kMiB, more), HasSubstr("its cap is 256"));
    EXPECT_LE(pool.statistics().reserved_bytes, 288 * kMiB);
  }
}

TEST_F(OnMockGpu, ASmallCapIsAllThereToBeUsed) {
  for (const std::size_t cap : {kKiB, kMiB, 31 * kMiB, 32 * kMiB, 63 * kMiB}) {
    Pool pool = make(concat("auto+cap=", cap).c_str());
    Stream stream = pool.create_stream();
    std::array<Buffer, 4> quarters;
    for (Buffer& quarter : quarters) quarter = stream.allocate(cap / 4);
    quarters[0] = {};
    quarters[2] = {};
    EXPECT_NE(stream.allocate(cap / 2).data(), nullptr) << cap;
    quarters = {};
    EXPECT_NE(stream.allocate(cap).data(), nullptr) << cap;
  }
}

TEST_F(OnMockGpu, TheCardGetsBackALargeBlockThatIsNotAskedForAgain) {
  Pool pool = make("auto+idle=20ms");
  Stream stream = pool.create_stream();
  static_cast<void>(stream.allocate(500 * kMiB));
  EXPECT_TRUE(eventually([&] {
    static_cast<void>(stream.allocate(20 * kMiB));
    return pool.statistics().reserved_bytes <= 32 * kMiB;
  }));
}

TEST_F(OnMockGpu, IdleSmallBlocksMakeWayForALargeOne) {
  Pool pool = make("auto");
  Stream stream = pool.create_stream();
  std::vector<Buffer> small(512);
  for (Buffer& block : small) block = stream.allocate(kMiB);
  small.clear();
  static_cast<void>(stream.allocate(512 * kMiB));
  EXPECT_LE(pool.statistics().peak_reserved_bytes, 608 * kMiB);
}

TEST_F(OnMockGpu, ALostDeviceIsReportedToEveryWaiter) {
  {
    Pool pool = make("tiers:256*1000000", {.warm_up_in_background = true});
    Stream stream = pool.create_stream();
    const Buffer outlives = stream.allocate(1);
    std::array<std::future<void>, 3> waiters;
    for (auto& waiter : waiters) {
      waiter = std::async(std::launch::async, [&] { pool.wait_until_warm(); });
    }
    gpu.lost = true;
    for (auto& waiter : waiters) EXPECT_THROW(waiter.get(), DeviceLost);
    EXPECT_THROW(stream.synchronize(), DeviceLost);
    EXPECT_THROW(static_cast<void>(stream.allocate(1000)), DeviceLost);
  }
  gpu.heap_bytes = 0;  // a lost device takes nothing back
}

TEST(Heaps, ThePolicyConfiguresThem) {
  struct Watcher : ForwardingDevice {
    std::unique_ptr<DeviceHeap> create_heap(HeapOptions options) override {
      return ForwardingDevice::create_heap(seen = options);
    }
    HeapOptions seen;
  };
  const auto options_of = [watcher = std::make_shared<Watcher>()](const char* policy) {
    static_cast<void>(make_pool(watcher, Policy::parse(policy), {}));
    return watcher->seen;
  };
  EXPECT_EQ(options_of("driver+keep=50%").keep_bytes, open_host_device()->info().memory_bytes / 2);
  EXPECT_EQ(options_of("tiers:1K+keep=3M").keep_bytes, 3 << 20);
  EXPECT_EQ(options_of("auto").most_bytes, SIZE_MAX);
  EXPECT_EQ(options_of("auto+cap=1K").most_bytes, 64 << 20);
  EXPECT_EQ(options_of("driver+cap=1G").most_bytes, 1056 << 20);
  EXPECT_FALSE(options_of("auto").synchronous);
  EXPECT_TRUE(options_of("sync").synchronous);
}

}  // namespace
}  // namespace cistern::test
