// The pool on a device with very little room.

#include "backend/device/host_device.hpp"
#include "backend/memory/pool_core.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/forwarding_device.hpp"

namespace cistern::test {
namespace {

using namespace detail;
using testing::HasSubstr;

constexpr std::size_t kRoom = 3;  // blocks

struct Ledger {
  std::size_t blocks = 0;
  HeapOptions options;
};

class SmallHeap final : public DeviceHeap {
 public:
  explicit SmallHeap(Ledger& ledger) : ledger_(ledger) {}

  void* allocate(std::size_t bytes, StreamHandle stream) override {
    if (ledger_.blocks == kRoom) return nullptr;
    ++ledger_.blocks;
    return host_->allocate(bytes, stream);
  }
  void free(void* block, StreamHandle stream) override {
    --ledger_.blocks;
    host_->free(block, stream);
  }

 private:
  Ledger& ledger_;
  std::unique_ptr<DeviceHeap> host_ = open_host_device()->create_heap({});
};

class SmallDevice final : public ForwardingDevice {
 public:
  explicit SmallDevice(Ledger& ledger) : ledger_(ledger) {}

  std::unique_ptr<DeviceHeap> create_heap(HeapOptions options) override {
    ledger_.options = options;
    return std::make_unique<SmallHeap>(ledger_);
  }

 private:
  Ledger& ledger_;
};

class Pressure : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(ledger.blocks, 0) << "blocks leaked"; }

  Pool make(const char* policy) {
    return make_pool(std::make_shared<SmallDevice>(ledger), Policy::parse(policy), {});
  }

  Ledger ledger;
};

TEST_F(Pressure, IdleBlocksMakeWayAndThenTheRequestIsRefused) {
  Pool pool = make("tiers:1K*3,2K");
  Stream stream = pool.create_stream();
  std::vector<Buffer> live;
  while (live.size() < kRoom) live.push_back(stream.allocate(2000));
  EXPECT_EQ(pool.statistics().held_bytes, 3 * 2048);
  EXPECT_THAT(refusal<OutOfMemory>([&] { return stream.allocate(1); }),
              HasSubstr("the pool holds 6.00 KiB"));

  live.clear();
  EXPECT_NE(stream.allocate(1).data(), nullptr);
  EXPECT_EQ(pool.statistics().held_bytes, 1024);
}

TEST_F(Pressure, AWarmUpThatRunsOutKeepsWhatItGot) {
  const PoolStatistics statistics = make("tiers:1K*4").statistics();
  EXPECT_EQ(statistics.warm_up_wanted_bytes, 4096);
  EXPECT_EQ(statistics.warm_up_bytes, 3072);
}

TEST_F(Pressure, ThePolicyConfiguresTheHeap) {
  make("driver+keep=50%");
  EXPECT_EQ(ledger.options.keep_bytes, open_host_device()->info().memory_bytes / 2);
  make("tiers:1K+keep=3M");
  EXPECT_EQ(ledger.options.keep_bytes, 3 << 20);
  EXPECT_FALSE(ledger.options.synchronous);
  make("sync");
  EXPECT_TRUE(ledger.options.synchronous);
}

}  // namespace
}  // namespace cistern::test
