// The pool's stream order and error paths, proved on a mock GPU. It has no test framework, so that
// it is cheap to build again for each sanitizer. Usage:
// pool_stress schedules|faults|without_waits [ROUNDS]

#include <iostream>
#include <random>

#include "backend/memory/device_stream.hpp"
#include "backend/memory/pool_core.hpp"
#include "backend/support/parallel.hpp"
#include "backend/support/text.hpp"
#include "tests/memory/mock_gpu.hpp"
#include "tests/memory/schedule.hpp"

namespace cistern::test {
namespace {

struct Case {
  const char* policy;
  std::size_t room = SIZE_MAX;
};

constexpr std::size_t kTight = 200 << 10;
constexpr std::array<Case, 10> kCases{{{"auto"},
                                       {"auto+idle=1ms"},
                                       {"auto", kTight},
                                       {"pow2+cap=200K"},
                                       {"tiers:1K*8,32K*4,128K+wipe"},
                                       {"geometric:4+check+wipe", kTight},
                                       {"exact"},
                                       {"driver"},
                                       {"driver+cap=200K"},
                                       {"driver+check"}}};

template <class... Parts>
void expect(bool condition, const Parts&... message) {
  if (!condition) throw std::logic_error(detail::concat(message...));
}

ScheduleOutcome run_on(MockGpu& gpu, Pool& pool, std::uint64_t seed) {
  const auto device = gpu.reliable_device();
  const auto nap = [] { std::this_thread::sleep_for(std::chrono::microseconds(200)); };
  Schedule schedule{*device, [&](void* stream) { gpu.queue(stream).submit(nap); }, {}, seed};
  std::vector<std::uint8_t> samples(schedule.sample_bytes());
  schedule.samples = samples;
  return run_schedule(pool, schedule);
}

Pool pool_on(MockGpu& gpu, const Case& setting) {
  gpu.room = setting.room;
  return detail::make_pool(gpu.device(), Policy::parse(setting.policy),
                           {{.warm_up_in_background = gpu.failing_call == UINT64_MAX}, {}, {}});
}

void check_schedule(const Case& setting, std::uint64_t seed, std::uint64_t failure_period) {
  const std::string name = detail::concat(setting.policy, ", seed ", seed, ": ");
  MockGpu gpu;
  Pool pool = pool_on(gpu, setting);
  if (failure_period != 0) {
    pool.wait_until_warm();
    gpu.failure_period = failure_period;
    gpu.failing_call = gpu.calls + 0;
  }
  const ScheduleOutcome outcome = run_on(gpu, pool, seed);
  gpu.failing_call = UINT64_MAX;
  expect(outcome.corrupted == 0, name, outcome.corrupted, " of ", outcome.sampled, " corrupted");
  expect(outcome.sampled > 200, name, "only ", outcome.sampled, " samples");
  expect((outcome.device_errors > 0) == (failure_period != 0), name, "device errors");
  const bool limited = setting.room != SIZE_MAX || name.find("cap=") != std::string::npos;
  expect(limited || outcome.out_of_memory == 0, name, "refused with room to spare");

  pool.wait_until_warm();
  pool.trim();
  const PoolStatistics last = pool.shut_down();
  expect(last.overruns == 0, name, "a false overrun");
  expect(gpu.events == 0, name, gpu.events, " events leaked");
  // A free whose stream could not be identified leaves the block live.
  expect(last.live_blocks <= gpu.failures, name, last.live_blocks, " blocks leaked");
  if (failure_period != 0) return;
  expect(last.allocations == outcome.allocations, name, "the allocations were miscounted");
  expect(last.held_bytes == 0 && gpu.heap_bytes == 0, name, last.held_bytes, " bytes stranded");
}

// The live blocks always fit, but the frees that are pending on all the streams do not.
void check_large_blocks_at_a_cap(const char* policy, std::uint64_t seed) {
  constexpr int kThreads = 3;
  MockGpu gpu;
  Pool pool = pool_on(gpu, {policy});
  std::promise<void> gate;
  std::shared_future<void> opened = gate.get_future();
  const auto churn = [&](std::size_t thread) {
    std::mt19937_64 random(seed * kThreads + thread);
    std::vector<Stream> streams;
    while (streams.size() < 12) {
      const Stream& stream = streams.emplace_back(pool.create_stream());
      gpu.queue(detail::device_stream(stream).handle).submit([opened] { opened.wait(); });
    }
    for (std::size_t i = 0; i < 2 * streams.size(); ++i) {
      Stream& stream = streams[i % streams.size()];
      static_cast<void>(stream.allocate((17 + random() % 16) * detail::kMiB));
    }
  };
  // A request may, as a last resort, wait for its own stream.
  const std::jthread opener([&] {
    for (int nap = 0; nap < 1000 && pool.statistics().waits < 10; ++nap) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    gate.set_value();
  });
  detail::parallel_for(kThreads, churn, kThreads);
  expect(pool.statistics().peak_reserved_bytes <= 288 * detail::kMiB, policy, ": past the cap");
}

// The schedules must notice when a stream that borrows a block is not made to wait.
void check_that_schedules_can_fail() {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    MockGpu gpu;
    gpu.skip_waits = true;
    Pool pool = pool_on(gpu, {"tiers:128K+cap=512K"});
    if (run_on(gpu, pool, seed).corrupted > 0) return;
  }
  expect(false, "nothing was corrupted, though no stream waited");
}

// One thread takes every path that calls the device. Errors are allowed at each step.
void tour(MockGpu& gpu, Pool& pool) {
  const auto attempt = [](const auto& step) {
    try {
      step();
    } catch (const DeviceError&) {
    } catch (const OutOfMemory&) {
    }
  };
  const auto device = gpu.reliable_device();
  const detail::OwnedStream callers(*device, "caller");
  const NativeStream bare{callers.handle};
  attempt([&] { pool.free(pool.allocate(70'000, bare), bare); });
  attempt([&] { pool.free_idle(pool.allocate(1000, bare)); });
  attempt([&] {
    Stream own = pool.create_stream();
    Stream adopted = pool.adopt(bare);
    for (const std::size_t bytes : {70'000, 120'000, 100'000}) {
      attempt([&] { static_cast<void>(adopted.allocate(bytes)); });
      attempt([&] { static_cast<void>(own.allocate(bytes)); });
    }
    // Only `auto` treats such a block apart, and other settings would fill it.
    if (pool.policy().name().starts_with("auto")) {
      attempt([&] { static_cast<void>(own.allocate(40 * detail::kMiB)); });
    }
    attempt([&] { own.wait(adopted); });
    Buffer older = own.allocate(1000);
    gpu.set_capture(own.native_handle(), 1);
    attempt([&] { static_cast<void>(own.allocate(4000)); });
    older = {};
    gpu.set_capture(own.native_handle(), 0);
    attempt([&] { own.synchronize(); });
  });
  attempt([&] { gpu.destroy_graph(1); });
  attempt([&] { pool.trim(); });
}

// Fails each call of a pool's life in turn. After it, the pool must work.
void check_each_failure(const Case& setting) {
  for (std::uint64_t call = 0;; ++call) {
    MockGpu gpu;
    gpu.failing_call = call;
    bool made = false;
    try {
      Pool pool = pool_on(gpu, setting);
      made = true;
      tour(gpu, pool);
      const std::uint64_t failing = gpu.failing_call.exchange(UINT64_MAX);
      const std::uint64_t calls = gpu.calls;
      expect(pool.statistics().live_blocks <= gpu.failures, setting.policy, ": a leak at ", call);
      pool.free(pool.allocate(1000, NativeStream{}), NativeStream{});
      gpu.failing_call = failing - calls + gpu.calls;  // on into the destructor
    } catch (const DeviceError&) {
      expect(!made, setting.policy, ": the pool is broken after the failure of call ", call);
      expect(gpu.failures == 1, setting.policy, ": an error from nowhere");
    }
    expect(gpu.events == 0, setting.policy, ": the pool outlived the failure of call ", call);
    if (gpu.failures == 0) return expect(call > 40, "the tour made only ", call, " calls");
  }
}

void run(std::string_view mode, std::uint64_t rounds) {
  if (mode == "without_waits") return check_that_schedules_can_fail();
  expect(mode == "schedules" || mode == "faults", "unknown mode ", mode);
  std::uint64_t seed = 0;
  for (const Case& setting : kCases) {
    if (mode == "faults") check_each_failure(setting);
    for (std::uint64_t round = 0; round < rounds; ++round) {
      check_schedule(setting, ++seed, mode == "faults" ? 23 : 0);
    }
  }
  for (std::uint64_t round = 0; mode == "schedules" && round < rounds; ++round) {
    check_large_blocks_at_a_cap(round % 2 == 0 ? "auto+cap=256M" : "driver+cap=256M", round);
  }
}

}  // namespace
}  // namespace cistern::test

int main(int argc, char** argv) try {
  cistern::test::run(argc > 1 ? argv[1] : "", argc > 2 ? std::stoull(argv[2]) : 2);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
