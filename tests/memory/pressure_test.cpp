// The pool on a device with very little room.

#include "backend/device/host_device.hpp"
#include "backend/memory/pool_core.hpp"
#include "tests/support/devices.hpp"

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

  void* allocate(std::size_t bytes, DeviceStream& stream) override {
    if (ledger_.blocks == kRoom) return nullptr;
    ++ledger_.blocks;
    return host_->allocate(bytes, stream);
  }
  void free(void* block, DeviceStream& stream) override {
    --ledger_.blocks;
    host_->free(block, stream);
  }
  [[nodiscard]] std::optional<std::size_t> peak_reserved_bytes() const override { return {}; }

 private:
  Ledger& ledger_;
  std::unique_ptr<DeviceHeap> host_ = open_host_device()->create_heap({});
};

class SmallDevice final : public Device {
 public:
  explicit SmallDevice(Ledger& ledger) : ledger_(ledger) {}

  [[nodiscard]] const DeviceInfo& info() const override { return host_->info(); }
  std::unique_ptr<DeviceStream> create_stream(const std::string& name) override {
    return host_->create_stream(name);
  }
  std::unique_ptr<DeviceEvent> create_event() override { return host_->create_event(); }
  DeviceMemory allocate(std::size_t bytes) override { return host_->allocate(bytes); }
  std::unique_ptr<DeviceHeap> create_heap(HeapOptions options) override {
    ledger_.options = options;
    return std::make_unique<SmallHeap>(ledger_);
  }

 private:
  Ledger& ledger_;
  std::shared_ptr<Device> host_ = open_host_device();
};

class Pressure : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(ledger.blocks, 0) << "blocks leaked"; }

  std::shared_ptr<PoolCore> make(const char* policy) {
    return std::make_shared<PoolCore>(std::make_shared<SmallDevice>(ledger), Policy::parse(policy),
                                      PoolOptions{});
  }

  Ledger ledger;
};

TEST_F(Pressure, IdleBlocksMakeWayAndThenTheRequestIsRefused) {
  const auto pool = make("tiers:1K*3,2K");
  PoolStream stream(pool, "pressed");
  std::vector<Block> live;
  while (live.size() < kRoom) live.push_back(pool->allocate(2000, stream.cache()));
  EXPECT_EQ(pool->statistics().held_bytes, 3 * 2048);
  EXPECT_THAT(refusal<OutOfMemory>([&] { return pool->allocate(1, stream.cache()); }),
              HasSubstr("the pool holds 6.00 KiB"));

  for (const Block block : live) pool->free(block, 2000, stream.cache());
  pool->free(pool->allocate(1, stream.cache()), 1, stream.cache());
  EXPECT_EQ(pool->statistics().held_bytes, 1024);
}

TEST_F(Pressure, AWarmUpThatRunsOutGivesEverythingBack) {
  EXPECT_THAT(refusal<OutOfMemory>([&] { return make("tiers:1K*4"); }),
              HasSubstr("3.00 KiB into a warm-up of 4.00 KiB"));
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
