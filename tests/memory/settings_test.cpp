// Limits, checks and statistics.

#include <filesystem>
#include <fstream>
#include <random>

#include "backend/device/counting_device.hpp"
#include "backend/memory/device_stream.hpp"
#include "backend/memory/pool_core.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/gate.hpp"

namespace cistern::test {
namespace {

using detail::kKiB;
using detail::kMiB;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

class Settings : public PoolTest {};
CISTERN_TEST_ON_BOTH_DEVICES(Settings);

std::string read_back(const void* block, std::size_t bytes, Stream& stream) {
  std::string copy(bytes, '?');
  detail::device_stream(stream).copy_to_host(copy.data(), block, bytes);
  stream.synchronize();
  return copy;
}

TEST_P(Settings, TheCapEvictsIdleBlocksThenRefusesWithTheSizes) {
  Pool pool = make("exact+cap=1M");
  Stream stream = pool.create_stream();
  static_cast<void>(stream.allocate(600 * kKiB));
  Buffer large = stream.allocate(700 * kKiB);
  EXPECT_THAT(refusal<OutOfMemory>([&] { return stream.allocate(400 * kKiB); }),
              AllOf(HasSubstr("400 KiB"), HasSubstr("700 KiB is in use"), HasSubstr("cap is 1")));
  large = {};
  EXPECT_NE(stream.allocate(kMiB).data(), nullptr);
  EXPECT_EQ(pool.statistics().peak_held_bytes, kMiB);
}

TEST_P(Settings, AtTheCapAStreamQueuesBehindAStalledOneAndTheHostGoesOn) {
  Pool pool = make("exact+cap=1K");
  Stream stalled = pool.create_stream();
  Stream other = pool.create_stream();
  Buffer first = stalled.allocate(kKiB);
  const void* const address = first.data();
  Gate gate(stalled);
  detail::device_stream(stalled).fill(first.data(), 1, kKiB);
  first = {};
  const Buffer second = other.allocate(kKiB);
  detail::device_stream(other).fill(second.data(), 2, kKiB);
  EXPECT_EQ(second.data(), address);
  EXPECT_EQ(pool.statistics().waits, 1);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  gate.open();
  stalled.synchronize();
  EXPECT_THAT(read_back(second.data(), kKiB, other), Each(2));
}

TEST_P(Settings, TheWarmUpIsScaledByTheCapAndByItsSetting) {
  const PoolStatistics capped = make("tiers:1K*8,4K*2+cap=8K").statistics();
  EXPECT_EQ(capped.warm_up_wanted_bytes, 16 * kKiB);
  EXPECT_EQ(capped.warm_up_bytes, 8 * kKiB);
  EXPECT_EQ(make("tiers:1K*10,4K*1+warm=0.26").statistics().held_bytes, 3 * kKiB);
  EXPECT_EQ(make("tiered+warm=0").statistics().held_bytes, 0);
  EXPECT_THAT(refusal([&] { return make("tiered+warm=-1"); }), HasSubstr("0 to 1000"));
  EXPECT_THAT(refusal([&] { return make("tiers:1K*2000+warm=1000"); }), HasSubstr("the limit is"));
}

TEST_P(Settings, UnusedBlocksGoBackByThemselves) {
  Pool pool = make("pow2+idle=10ms");
  Stream stream = pool.create_stream();
  const Buffer kept = stream.allocate(kKiB);
  static_cast<void>(stream.allocate(kMiB));
  EXPECT_TRUE(eventually([&] { return pool.statistics().held_bytes == kKiB; }));
}

TEST_P(Settings, BadFreesAreRefusedAndLeaksAreReported) {
  Pool pool = make("auto");
  Pool other = make("auto");
  Stream stream = pool.create_stream();
  const Buffer owned = stream.allocate(1);
  auto* const leaked = static_cast<char*>(pool.allocate(1000, stream));
  void* const freed = pool.allocate(1, stream);
  pool.free(freed, stream);
  pool.free(nullptr, stream);
  EXPECT_THAT(refusal([&] { pool.free_idle(freed); }), HasSubstr("double free"));
  EXPECT_THAT(refusal([&] { pool.free(leaked + 256, stream); }), HasSubstr("not a block of"));
  EXPECT_THAT(refusal([&] { other.free_idle(leaked); }), HasSubstr("not a block of"));
  EXPECT_THAT(refusal([&] { other.free(leaked, stream); }), HasSubstr("another pool"));
  EXPECT_THAT(refusal([&] { pool.free(owned.data(), stream); }), HasSubstr("a Buffer owns it"));
  const PoolStatistics last = pool.shut_down();
  EXPECT_EQ(last.live_blocks, 2);
  EXPECT_EQ(last.requested_bytes, 1001);
}

TEST_P(Settings, TheCheckFindsOneByteTooManyAndHidesOldContents) {
  Pool pool = make("pow2+check");
  Stream stream = pool.create_stream();
  const auto write = [&](std::size_t bytes) {
    void* const block = pool.allocate(1024, stream);
    EXPECT_THAT(read_back(block, 1024, stream), Each(0x7b));
    detail::device_stream(stream).fill(block, 0, bytes);
    stream.synchronize();
    return block;
  };
  pool.free(write(1024), stream);
  EXPECT_THAT(refusal<Overrun>([&] { pool.free(write(1025), stream); }), HasSubstr("to byte 1024"));
  EXPECT_THROW(pool.free_idle(write(1025)), Overrun);
  detail::device_stream(stream).fill(stream.allocate(1).data(), 0, 2);
  EXPECT_THROW(stream.synchronize(), Overrun) << "a destructor cannot report it";
  EXPECT_EQ(pool.statistics().overruns, 3);
  EXPECT_EQ(pool.statistics().live_blocks, 0);
}

TEST_P(Settings, AWipedBlockComesBackAsZeros) {
  Pool pool = make("exact+wipe");
  Stream stream = pool.create_stream();
  for (const bool on_stream : {true, false}) {
    void* const block = pool.allocate(kKiB, stream);
    detail::device_stream(stream).fill(block, 9, kKiB);
    stream.synchronize();
    on_stream ? pool.free(block, stream) : pool.free_idle(block);
    const Buffer again = stream.allocate(kKiB);
    ASSERT_EQ(again.data(), block);
    EXPECT_THAT(read_back(block, kKiB, stream), Each(0));
  }
}

TEST_P(Settings, TheEnvironmentGivesStatisticsEverySecondAndAtTheEnd) {
  const auto path = std::filesystem::path(testing::TempDir()) / detail::concat("stats-", getpid());
  const auto lines = [&] {
    std::vector<std::string> all;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) all.push_back(line);
    return all;
  };
  setenv("CISTERN_STATS", (path / "missing" / "file").c_str(), 1);
  EXPECT_THAT(refusal([&] { return make("pow2"); }), HasSubstr("CISTERN_STATS: cannot write"));
  setenv("CISTERN_STATS", path.c_str(), 1);
  Pool pool = make("pow2");
  unsetenv("CISTERN_STATS");
  EXPECT_NE(pool.allocate(1000, NativeStream{}), nullptr);
  ASSERT_TRUE(eventually([&] { return !lines().empty(); }));
  pool.shut_down();
  EXPECT_THAT(lines().front(), HasSubstr(R"("policy":"pow2","last":false)"));
  EXPECT_THAT(lines().back(), AllOf(HasSubstr(R"("last":true)"), HasSubstr(R"("live_blocks":1,)"),
                                    HasSubstr(R"("buckets":[{"bucket_bytes":1024,)")));
  const auto figure = [last = lines().back()](const std::string& name) {
    return std::stod(last.substr(last.find(name + "\":") + name.size() + 2));
  };
  EXPECT_GT(figure("allocator_seconds"), 0);
  EXPECT_LT(figure("allocator_seconds"), figure("wall_seconds"));
  EXPECT_GE(figure("wall_seconds"), 1) << "the first line came after a second";
  std::filesystem::remove(path);
}

// On a device that only counts, where any freed block is ready for any stream.
class Keeping : public testing::Test {
 protected:
  Keeping() { streams.push_back(pool.create_stream()); }

  std::uint64_t misses_in(int requests, bool waits) {
    const std::uint64_t before = pool.statistics().misses;
    for (int i = 0; i < requests; ++i) {
      static_cast<void>(streams[0].allocate((2 * kMiB) << i % 3));
      if (waits) streams[0].synchronize();
    }
    return pool.statistics().misses - before;
  }

  void take_turns(std::size_t bytes) {
    for (int round = 0; round < 100; ++round) {
      for (Stream& stream : streams) static_cast<void>(stream.allocate(bytes));
    }
  }

  Pool pool = detail::make_pool(detail::open_counting_device(), Policy::parse("auto"), {});
  std::vector<Stream> streams;
};

TEST_F(Keeping, ATightLoopStopsMissing) {
  EXPECT_GT(misses_in(300, false), 64);
  EXPECT_EQ(misses_in(300, false), 0);
  EXPECT_EQ(pool.statistics().peak_held_bytes, 14 * kMiB);
}

TEST_F(Keeping, AStreamThatWaitsOftenKeepsNothing) {
  misses_in(600, true);
  EXPECT_EQ(pool.statistics().peak_held_bytes, 8 * kMiB);
}

TEST_F(Keeping, StreamsThatShareABlockGetOneEachUntilTheyWait) {
  while (streams.size() < 4) streams.push_back(pool.create_stream());
  take_turns(kMiB);
  EXPECT_EQ(pool.statistics().misses, 4);
  streams[0].synchronize();
  EXPECT_NE(pool.create_stream().allocate(kMiB).data(), nullptr);
  EXPECT_EQ(pool.statistics().misses, 4);
  pool.trim();
  EXPECT_EQ(pool.statistics().held_bytes, 0);
}

TEST_F(Keeping, HasABoundHoweverManyStreamsThereAre) {
  while (streams.size() < 100) streams.push_back(pool.create_stream());
  take_turns(16 * kMiB);
  EXPECT_EQ(pool.statistics().peak_held_bytes, 544 * kMiB);
}

// On a device that only counts, so the blocks can be of any size.
TEST(Statistics, AgreeWithTheCallersOwnCountFarPastFourGibibytes) {
  for (const char* policy : {"auto", "geometric:4", "driver"}) {
    Pool pool = detail::make_pool(detail::open_counting_device(), Policy::parse(policy), {});
    std::array streams{pool.create_stream(), pool.create_stream(), pool.create_stream()};
    std::mt19937_64 random(1);
    std::array<Buffer, 40> live;
    std::size_t requested = 0;
    std::size_t peak = 0;
    for (int i = 0; i < 3000; ++i) {
      Buffer& slot = live.at(random() % live.size());
      requested -= std::exchange(slot, {}).size();
      slot = streams.at(random() % 3).allocate(1 + (random() >> (30 + random() % 30)));
      peak = std::max(peak, requested += slot.size());
    }
    const PoolStatistics all = pool.statistics();
    EXPECT_GT(peak, std::size_t{1} << 33);
    EXPECT_EQ(all.peak_requested_bytes, peak) << policy;
    EXPECT_EQ(all.requested_bytes, requested) << policy;
    EXPECT_EQ(all.live_blocks, live.size()) << policy;
    EXPECT_EQ(all.hits + all.misses, 3000) << policy;
    EXPECT_EQ(all.held_bytes, requested + all.padding_bytes + all.idle_bytes) << policy;
    std::size_t held = 0;
    for (const BucketStatistics& bucket : all.buckets) held += bucket.held_bytes;
    EXPECT_EQ(held, all.held_bytes) << policy;
    EXPECT_LE(all.buckets.size(), 1025 + live.size()) << policy;
  }
}

}  // namespace
}  // namespace cistern::test
