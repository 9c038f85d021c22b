#include "tests/memory/schedule.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "backend/memory/device_stream.hpp"

namespace cistern::test {
namespace {

using detail::StreamHandle;

constexpr std::array<std::size_t, 6> kSizes{200, 1000, 1024, 4104, 16392, 70'000};
constexpr std::size_t kMostLive = 3;  // on one stream

enum class Kind { kOwn, kExposed, kAdopted, kBare, kLegacy, kPerThread };
constexpr int kKinds = 6;

struct Filled {
  void* address = nullptr;
  std::size_t bytes = 0;
  std::uint8_t pattern = 0;
  Buffer buffer;                               // if it was not taken as a bare pointer
  std::unique_ptr<detail::DeviceEvent> ready;  // if it is changing streams
};

struct Lane {
  Kind kind = Kind::kLegacy;
  StreamHandle handle = nullptr;
  std::optional<Stream> stream;
  std::deque<Filled> live;
};

struct Shared {
  Pool& pool;
  const Schedule& schedule;
  std::vector<std::uint8_t> expected;
  std::atomic<std::size_t> allocations = 0;
  std::atomic<std::size_t> sampled = 0;
  std::atomic<std::size_t> out_of_memory = 0;
  std::atomic<std::size_t> device_errors = 0;
  std::mutex mutex{};
  std::deque<Filled> mailbox{};
};

class Worker {
 public:
  Worker(Shared& shared, std::uint64_t seed) : shared_(shared), random_(seed) {}

  void run(int steps) {
    for (Lane& lane : lanes_) attempt([&] { open(lane); });
    for (int i = 0; i < steps; ++i) attempt([&] { step(lanes_.at(pick(lanes_.size()))); });
    for (Lane& lane : lanes_) close(lane);
    for (Lane legacy; collect(legacy);) close(legacy);
  }

 private:
  std::size_t pick(std::size_t below) { return random_() % below; }

  template <class Action>
  void attempt(const Action& action) {
    try {
      action();
    } catch (const OutOfMemory&) {
      ++shared_.out_of_memory;
    } catch (const DeviceError&) {
      ++shared_.device_errors;
    }
  }

  void step(Lane& lane) {
    const std::size_t roll = pick(100);
    if (lane.live.size() > kMostLive || roll < 36) return retire(lane);
    if (roll < 76) return fill(lane);
    if (roll < 82) return shared_.schedule.stall(lane.handle);
    if (roll < 86) return post(lane);
    if (roll < 91) return static_cast<void>(collect(lane));
    if (roll < 94) return pool_.free_idle(allocate(lane, kSizes.at(pick(kSizes.size()))));
    if (roll < 97) {
      close(lane);
      return open(lane);
    }
    if (roll < 98) return pool_.trim();
    if (roll < 99) return static_cast<void>(pool_.statistics());
    if (lane.stream) lane.stream->synchronize();
  }

  // If this fails, the lane is left on the legacy stream.
  void open(Lane& lane) {
    const auto kind = static_cast<Kind>(pick(kKinds));
    if (kind == Kind::kOwn || kind == Kind::kExposed) {
      const Stream& stream = lane.stream.emplace(pool_.create_stream());
      lane.handle =
          kind == Kind::kOwn ? detail::device_stream(stream).handle : stream.native_handle();
    } else if (kind == Kind::kPerThread) {
      lane.handle = reinterpret_cast<StreamHandle>(2);  // NOLINT(performance-no-int-to-ptr)
    } else if (kind != Kind::kLegacy) {
      lane.handle = device_.create_stream("caller");
    }
    lane.kind = kind;
    if (kind == Kind::kAdopted) lane.stream = pool_.adopt({lane.handle});
  }

  // With its work pending.
  void close(Lane& lane) {
    while (!lane.live.empty()) attempt([&] { retire(lane); });
    lane.stream.reset();
    if (lane.kind == Kind::kAdopted || lane.kind == Kind::kBare) {
      device_.destroy_stream(lane.handle);
    }
    lane = {};
  }

  // An adopted stream is also used by its bare handle.
  bool by_object(const Lane& lane) {
    return lane.stream && (lane.kind != Kind::kAdopted || pick(4) != 0);
  }

  void* allocate(Lane& lane, std::size_t bytes) {
    void* const address = by_object(lane) ? pool_.allocate(bytes, *lane.stream)
                                          : pool_.allocate(bytes, NativeStream{lane.handle});
    ++shared_.allocations;
    return address;
  }

  void fill(Lane& lane) {
    Filled block;
    block.bytes = kSizes.at(pick(kSizes.size())) - pick(3);
    block.pattern = static_cast<std::uint8_t>(1 + pick(255));
    if (lane.stream && pick(2) == 0) {
      block.buffer = lane.stream->allocate(block.bytes);
      block.address = block.buffer.data();
      ++shared_.allocations;
    } else {
      block.address = allocate(lane, block.bytes);
    }
    device_.fill(block.address, block.pattern, block.bytes, lane.handle);
    lane.live.push_back(std::move(block));
  }

  void retire(Lane& lane) {
    if (lane.live.empty()) return;
    const Filled block = std::move(lane.live.front());
    lane.live.pop_front();
    for (const std::size_t offset : {std::size_t{0}, block.bytes - 1}) {
      const std::size_t slot = shared_.sampled++;
      shared_.expected.at(slot) = block.pattern;
      device_.copy_to_host(&shared_.schedule.samples[slot],
                           static_cast<std::byte*>(block.address) + offset, 1, lane.handle);
    }
    if (block.buffer.data() != nullptr) return;
    by_object(lane) ? pool_.free(block.address, *lane.stream)
                    : pool_.free(block.address, NativeStream{lane.handle});
  }

  // Hands a block to any thread and stream.
  void post(Lane& lane) {
    if (lane.live.empty() || lane.live.back().buffer.data() != nullptr) return;
    Filled& block = lane.live.back();
    block.ready = device_.create_event();
    block.ready->record(lane.handle);
    const std::scoped_lock lock(shared_.mutex);
    shared_.mailbox.push_back(std::move(block));
    lane.live.pop_back();
  }

  bool collect(Lane& lane) {
    const std::scoped_lock lock(shared_.mutex);
    if (shared_.mailbox.empty()) return false;
    lane.live.emplace_back(std::move(shared_.mailbox.front())).ready->hold_up(lane.handle);
    shared_.mailbox.pop_front();
    return true;
  }

  Shared& shared_;
  Pool& pool_ = shared_.pool;
  detail::Device& device_ = shared_.schedule.device;
  std::mt19937_64 random_;
  std::array<Lane, 3> lanes_;
};

}  // namespace

ScheduleOutcome run_schedule(Pool& pool, const Schedule& schedule) {
  Shared shared{pool, schedule, std::vector<std::uint8_t>(schedule.sample_bytes())};
  std::ranges::fill(schedule.samples, 0);
  std::vector<std::thread> threads;
  threads.reserve(schedule.threads);
  for (int i = 0; i < schedule.threads; ++i) {
    threads.emplace_back([&, i] { Worker(shared, schedule.seed * 64 + i).run(schedule.steps); });
  }
  for (std::thread& thread : threads) thread.join();
  schedule.device.synchronize_all();

  ScheduleOutcome outcome{shared.allocations, shared.sampled, 0, shared.out_of_memory,
                          shared.device_errors};
  for (std::size_t i = 0; i < outcome.sampled; ++i) {
    outcome.corrupted += schedule.samples[i] != shared.expected[i] ? 1 : 0;
  }
  return outcome;
}

}  // namespace cistern::test
