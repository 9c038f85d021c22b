// Allocates and frees for a long time, with drifting sizes and short-lived threads and streams, and
// fails unless what the pool keeps levels off. Usage: pool_soak [EVENTS]

#include <malloc.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>

#include "backend/memory/pool_core.hpp"
#include "backend/support/parallel.hpp"
#include "tests/memory/mock_gpu.hpp"

namespace cistern::test {
namespace {

constexpr int kParts = 10;
constexpr int kThreads = 4;
constexpr std::size_t kEventsPerThread = 10'000;
constexpr double kGenerationsPerDrift = 97;

// The most that was seen during a part of the run.
struct Levels {
  std::size_t held_kib = 0;
  std::size_t classes = 0;
  std::size_t events = 0;
  std::size_t resident_kib = 0;
  std::size_t requested_kib = 0;  // since the start
};

std::size_t resident_kib() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / 1024;
}

// Sizes lie within two octaves of a middle that wanders between 1 KiB and 256 KiB.
template <class AnyStream>
void churn(Pool& pool, AnyStream&& stream, std::size_t generation, std::mt19937_64& random) {
  const double middle = 14 + 4 * std::sin(2 * M_PI * generation / kGenerationsPerDrift);
  std::uniform_real_distribution<double> exponent(middle - 2, middle + 2);
  std::array<std::size_t, 12> sizes{};
  for (std::size_t& bytes : sizes) bytes = static_cast<std::size_t>(std::exp2(exponent(random)));
  std::array<void*, 32> live{};
  for (std::size_t i = 0; i < kEventsPerThread / 2; ++i) {
    void*& block = live.at(random() % live.size());
    pool.free(block, stream);
    block = pool.allocate(sizes.at(random() % sizes.size()), stream);
  }
  for (void* const block : live) pool.free(block, stream);
}

void live_once(Pool& pool, detail::Device& device, std::size_t generation, std::size_t thread) {
  std::mt19937_64 random(generation * kThreads + thread);
  if (thread == 0) return churn(pool, pool.create_stream(), generation, random);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const NativeStream per_thread{reinterpret_cast<void*>(2)};
  if (thread == 1) return churn(pool, per_thread, generation, random);
  const detail::OwnedStream callers(device, "caller");
  if (thread == 2) return churn(pool, pool.adopt({callers.handle}), generation, random);
  churn(pool, NativeStream{callers.handle}, generation, random);
}

bool soak(std::size_t events) {
  // The mock's blocks stand for a card's memory. Among the pool's own objects in the host's heap,
  // they would scatter those over ever more pages.
  mallopt(M_MMAP_THRESHOLD, 16 << 10);
  MockGpu gpu;
  const auto device = gpu.reliable_device();
  Pool pool = detail::make_pool(gpu.device(), Policy::parse("auto"), {});
  const std::size_t generations = events / kParts / kThreads / kEventsPerThread;
  std::array<Levels, 2> halves{};
  std::cout << "   events  held KiB  classes  device events  resident KiB  CPU ns/event  peak "
               "requested KiB\n";
  for (std::size_t part = 0; part < kParts; ++part) {
    const std::clock_t start = std::clock();
    Levels most;
    for (std::size_t generation = part * generations; generation < (part + 1) * generations;
         ++generation) {
      detail::parallel_for(
          kThreads, [&](std::size_t i) { live_once(pool, *device, generation, i); }, kThreads);
      const PoolStatistics now = pool.statistics();
      for (Levels* const levels : {&most, &halves.at(2 * part / kParts)}) {
        *levels = {std::max(levels->held_kib, now.held_bytes / 1024),
                   std::max(levels->classes, now.buckets.size()),
                   std::max<std::size_t>(levels->events, gpu.events),
                   std::max(levels->resident_kib, resident_kib()), now.peak_requested_bytes / 1024};
      }
    }
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::cout << std::setw(9) << 2 * pool.statistics().allocations << std::setw(10) << most.held_kib
              << std::setw(9) << most.classes << std::setw(15) << most.events << std::setw(14)
              << most.resident_kib << std::setw(14) << std::lround(1e9 * seconds * kParts / events)
              << std::setw(20) << most.requested_kib << '\n'
              << std::flush;
  }
  if (generations == 0) return false;
  // The peak requested depends on how the threads happen to overlap, and the pool rightly follows
  // it.
  halves[0].held_kib = halves[0].held_kib * halves[1].requested_kib / halves[0].requested_kib;
  return std::ranges::all_of(
      std::array{&Levels::held_kib, &Levels::classes, &Levels::events, &Levels::resident_kib},
      [&](auto level) { return 4 * (halves[1].*level) <= 5 * (halves[0].*level); });
}

}  // namespace
}  // namespace cistern::test

int main(int argc, char** argv) try {
  if (cistern::test::soak(argc > 1 ? std::stoull(argv[1]) : 100'000'000)) return 0;
  std::cerr << "a level of the second half is over 1.25 times that of the first\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
