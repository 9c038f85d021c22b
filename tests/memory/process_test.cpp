// The pool and the process around it: the host's heap, warm-up, fork and exit.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <numeric>
#include <thread>

#include <cistern/warm_up.hpp>

#include "backend/device/counting_device.hpp"
#include "backend/memory/pool_core.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/heap.hpp"
#include "tests/support/keys.hpp"

namespace cistern::test {
namespace {

using testing::ExitedWithCode;
using testing::HasSubstr;

class Process : public DeviceTest<> {
 protected:
  Process() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};
CISTERN_TEST_ON_BOTH_DEVICES(Process);

DeviceTables upload_reversal(const Context& context, const Parameters& parameters, Stream& stream) {
  Words values(parameters.plaintext_modulus());
  std::iota(values.rbegin(), values.rend(), 0);
  return context.upload(LookupTable(parameters, values), stream);
}

TEST(HostHeap, RunningOutDuringAnAllocationCostsThePoolNoRoom) {
  constexpr std::size_t kWholeCap = 1 << 20;
  std::size_t refusals = 0;
  for (std::size_t failing = 1; failing <= 20; ++failing) {
    Pool pool =
        detail::make_pool(detail::open_counting_device(), Policy::parse("exact+cap=1M"), {});
    Stream stream = pool.create_stream();
    Buffer buffer;
    fail_heap_allocation(heap_allocations() + failing);
    try {
      buffer = stream.allocate(kWholeCap);
    } catch (const std::bad_alloc&) {
      ++refusals;
    }
    fail_heap_allocation(0);
    buffer = Buffer();
    EXPECT_EQ(stream.allocate(kWholeCap).size(), kWholeCap) << failing;
  }
  EXPECT_GT(refusals, 0);
}

// A stream's first block of a size needs a bin, and a parked block needs a place in a list.
TEST(HostHeap, RunningOutDuringAFreeCostsThePoolNoRoom) {
  constexpr std::size_t kWholeCap = 1 << 20;
  for (const char* policy : {"exact+cap=1M", "driver+cap=1M"}) {
    for (const bool idle : {false, true}) {
      Pool pool = detail::make_pool(detail::open_counting_device(), Policy::parse(policy), {});
      Stream first = pool.create_stream();
      Stream second = pool.create_stream();
      void* const block = pool.allocate(kWholeCap, first);
      fail_heap_allocation(heap_allocations() + 1);
      detail::quietly([&] { idle ? pool.free_idle(block) : pool.free(block, second); });
      fail_heap_allocation(0);
      EXPECT_EQ(second.allocate(kWholeCap).size(), kWholeCap) << policy << ", idle " << idle;
    }
  }
}

TEST_P(Process, WarmCallsTakeNothingFromTheHostsHeap) {
  for (const char* set : {"classic_2_2", "multibit4_2_2"}) {
    const Keys& keys = keys_for(reduced(set));
    Context context(device(), Policy::parse("auto"));
    Pool& pool = context.pool();
    Stream stream = context.create_stream();
    Stream other = context.create_stream();
    const DeviceKey key = context.upload(keys.server);
    const DeviceTables table = upload_reversal(context, keys.parameters, stream);
    DeviceCiphertexts data = context.upload(keys.client.encrypt(Words{1, 2}), stream);
    const auto count_a_round = [&] {
      const std::size_t before = heap_allocations();
      pool.free(pool.allocate(100'000, NativeStream{}), NativeStream{});
      pool.free_idle(pool.allocate(100, stream));
      // Too large to be cached.
      pool.free(pool.allocate(30'000'000, stream), stream);
      auto switched = context.allocate(keys.parameters.small_dimension(), 2, stream);
      context.keyswitch(key, data, switched, stream);
      context.bootstrap(key, table, switched, data, stream);
      other.wait(stream);
      other.synchronize();
      return heap_allocations() - before;
    };
    EXPECT_GT(count_a_round(), 0) << "the counter works";
    for (int i = 0; i < 3; ++i) count_a_round();
    for (int i = 0; i < 5; ++i) EXPECT_EQ(count_a_round(), 0) << set;
    EXPECT_EQ(keys.client.decrypt(context.download(data, stream)), (Words{14, 13}))
        << "after an odd number of rounds";
  }
}

TEST_P(Process, WorkSubmittedDuringAWarmUpIsRight) {
  const Keys& keys = keys_for(reduced("classic_2_2"));
  const WarmUp warm_up(device(), Policy::parse("tiers:256*20000,32K*50"));
  Context& context = warm_up.context();
  Stream stream = context.create_stream();
  DeviceCiphertexts data = context.upload(keys.client.encrypt(Words{7}), stream);
  auto switched = context.allocate(keys.parameters.small_dimension(), 1, stream);
  const DeviceKey key = context.upload(keys.server);
  context.keyswitch(key, data, switched, stream);
  context.bootstrap(key, upload_reversal(context, keys.parameters, stream), switched, data, stream);
  EXPECT_EQ(keys.client.decrypt(context.download(data, stream)), Words{8});
  warm_up.wait();
  EXPECT_TRUE(warm_up.ready());
  EXPECT_EQ(context.pool().statistics().warm_up_bytes, 256 * 20'000 + 32'768 * 50);
}

TEST(WarmUps, AFailureReachesEveryCall) {
  const WarmUp warm_up(DeviceId::gpu(999));
  EXPECT_THAT(refusal([&] { warm_up.wait(); }), HasSubstr("no usable GPU 999"));
  EXPECT_THAT(refusal([&] { return warm_up.ready(); }), HasSubstr("no usable GPU 999"));
}

TEST_P(Process, AForkedChildGetsAClearErrorAndTheParentGoesOn) {
  std::optional<Pool> pool(device());
  std::optional<Stream> stream = pool->create_stream();
  Buffer block = stream->allocate(1);
  const pid_t child = fork();
  if (child == 0) {
    const bool clear = refusal<Error>([&] { return stream->allocate(1); }).find("fork") < 100 &&
                       refusal<Error>([&] { return Pool(); }).find("fork") < 100;
    block = {};
    stream.reset();
    pool.reset();
    _exit(clear ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_NE(stream->allocate(1).data(), nullptr);
  stream->synchronize();
}

// Members die from the last to the first: here, owners before what they own.
struct Leftovers {
  Buffer on_default_stream;
  Buffer block;
  std::optional<DeviceKey> key;
  std::optional<Stream> stream;
  std::optional<Context> context;

  void fill(DeviceId device) {
    stream = context.emplace(device).create_stream();
    key = context->upload(keys_for(reduced("classic_2_2")).server);
    block = stream->allocate(1000);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    on_default_stream = context->pool().adopt({reinterpret_cast<void*>(2)}).allocate(1);
  }
};
Leftovers older_than_the_device;

[[noreturn]] void exit_with_leftovers(DeviceId device) {
  thread_local Leftovers of_this_thread;
  older_than_the_device.fill(device);
  static Leftovers younger_than_the_device;
  younger_than_the_device.fill(device);
  of_this_thread.fill(device);
  std::thread([&] { of_this_thread.fill(device); }).join();
  std::exit(0);
}

TEST_P(Process, StaticAndThreadLocalObjectsDieInAnyOrder) {
  EXPECT_EXIT(exit_with_leftovers(device()), ExitedWithCode(0), "^$");
}

// Not a DeviceTest, which would start CUDA first.
class Exit : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Host, Exit, testing::Values(-1));
INSTANTIATE_TEST_SUITE_P(Gpu, Exit, testing::Values(0, 150));

[[noreturn]] void exit_during_warm_up(int milliseconds) {
  const WarmUp warm_up(milliseconds < 0 ? std::optional(DeviceId::host()) : std::nullopt,
                       Policy::parse("tiers:256*20000"));
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  std::exit(0);
}

TEST_P(Exit, DuringAWarmUpIsClean) {
  if (GetParam() >= 0 && access("/dev/nvidiactl", F_OK) != 0) GTEST_SKIP() << "no GPU";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_during_warm_up(GetParam()), ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace cistern::test
