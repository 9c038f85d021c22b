#include "tuning/trace/simulation.hpp"

#include "backend/support/text.hpp"
#include "tests/support/devices.hpp"
#include "tests/tuning/simulate.hpp"
#include "tuning/fit/tuner.hpp"
#include "tuning/trace/service_sample.hpp"

namespace cistern::test {
namespace {

using detail::kMiB;
using tuning::Trace;

// Stream 0 frees a large block, and then `next` takes one of that size.
Trace handed_over(const char* between, int next) {
  return tuning::parse_trace(
      "t", detail::concat(detail::kTraceHeader, "\n0,0,alloc,0,a,64M\n1,0,free,0,a,\n", between,
                          "3,1,alloc,", next, ",b,64M\n4,1,free,", next, ",b,\n900,0,sync,0,,\n"));
}

TEST(Simulation, AFreedBlockServesAnotherStreamOnlyOnceItsWorkIsDone) {
  for (const char* name : {"driver", "exact"}) {
    const auto reserved = [&](const Trace& trace) {
      return simulate(trace, Policy::parse(name)).peak_reserved_bytes.value() / kMiB;
    };
    EXPECT_EQ(reserved(handed_over("", 1)), 128) << name;
    EXPECT_EQ(reserved(handed_over("", 0)), 64) << name;
    EXPECT_EQ(reserved(handed_over("2,0,sync,0,,\n", 1)), 64) << name;
  }
}

TEST(Simulation, ACapBoundsWhatPendingFreesReserve) {
  for (const char* name : {"auto+cap=64M", "driver+cap=64M"}) {
    const PoolStatistics pool = simulate(handed_over("", 1), Policy::parse(name));
    EXPECT_EQ(pool.peak_reserved_bytes, 64 * kMiB) << name;
    EXPECT_EQ(pool.waits, 1) << name;
  }
}

TEST(Simulation, AutoIsLeanAndRarelyMissesInARecordedService) {
  const Trace trace = tuning::service_sample();
  tuning::Simulation simulation(Policy::parse("auto"));
  simulation.play(trace);
  // The sample is the service's first second, in which any pool that starts empty has to grow.
  const PoolStatistics cold = simulation.pool().statistics();
  const std::size_t driver = simulate(trace, Policy::parse("driver")).peak_reserved_bytes.value();
  EXPECT_LE(cold.peak_reserved_bytes, driver + driver / 10 + detail::kReservationStep);
  simulation.play(trace);
  EXPECT_LE(simulation.pool().statistics().misses - cold.misses, cold.allocations / 100);
}

TEST(Simulation, AWarmUpCoversTheBlocksThatAreStillPending) {
  const auto warm_mib = [](const Trace& trace) {
    const PoolStatistics pool = simulate(trace, tuning::tune({&trace, 1}));
    EXPECT_EQ(pool.misses, 0);
    return pool.warm_up_bytes / kMiB;
  };
  EXPECT_EQ(warm_mib(handed_over("", 1)), 128);
  EXPECT_EQ(warm_mib(handed_over("2,0,sync,0,,\n", 1)), 64);
}

TEST(Simulation, WorkEndsAtTheNextWaitOrAfterTheLongestOne) {
  const auto done_at = [](const char* rows) {
    return tuning::parse_trace("t", detail::concat(detail::kTraceHeader, '\n', rows)).work_done_at;
  };
  // Stream 1 is never waited for, and the longest wait takes 10 us.
  EXPECT_THAT(done_at("0,0,alloc,0,a,1\n0,1,alloc,1,b,1\n10,0,sync,0,,\n11,0,free,0,a,\n"),
              testing::ElementsAre(2, 3, 2, 4));
  EXPECT_THAT(done_at("0,0,alloc,0,a,1\n10,0,free,0,a,\n"), testing::ElementsAre(0, 1));
}

}  // namespace
}  // namespace cistern::test
