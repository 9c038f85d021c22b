// What the engine knows of the load on a device, and what follows from it.

#include <deque>

#include "backend/engine/work_under_way.hpp"
#include "backend/integer/compiled_plans.hpp"
#include "backend/memory/device_stream.hpp"
#include "backend/support/access.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/gate.hpp"
#include "workloads/integer_work.hpp"

namespace cistern::test {
namespace {

using detail::device_stream;
using detail::Load;

class UnderWay : public PoolTest {};
CISTERN_TEST_ON_BOTH_DEVICES(UnderWay);

TEST_P(UnderWay, CountsOtherStreamsUntilTheyHaveFinished) {
  Pool pool = make("auto");
  Stream first = pool.create_stream();
  Stream second = pool.create_stream();
  detail::WorkUnderWay work;
  Gate gate(first);
  for (const std::size_t batch : {7, 5}) {
    work.add(device_stream(first), batch, [](const Load& others) { EXPECT_EQ(others.calls, 0); });
  }
  const Load beside = work.load_beside(device_stream(second));
  EXPECT_EQ(beside.batch, 6);
  EXPECT_EQ(beside.calls, 1);

  gate.open();
  EXPECT_TRUE(eventually([&] { return work.load_beside(device_stream(second)).batch == 0; }));
}

// What a newcomer is told, just after a crowd that it has met has finished.
Load load_after_crowd(Pool& pool, std::size_t crowd, std::chrono::milliseconds memory) {
  detail::WorkUnderWay work(memory);
  const Stream newcomer = pool.create_stream();
  std::deque<Stream> streams;
  std::deque<Gate> gates;
  while (streams.size() < crowd) {
    gates.emplace_back(streams.emplace_back(pool.create_stream()));
    work.add(device_stream(streams.back()), 8, [](const Load&) {});
  }
  EXPECT_EQ(work.load_beside(device_stream(newcomer)).calls, crowd);
  for (Gate& gate : gates) gate.open();
  for (Stream& stream : streams) stream.synchronize();
  return work.load_beside(device_stream(newcomer));
}

// Or one fork would give all the steps after its join the kernels with the longest latency.
TEST_P(UnderWay, ForgetsAFewStreamsAsSoonAsTheyHaveFinished) {
  Pool pool = make("auto");
  EXPECT_EQ(load_after_crowd(pool, 1, std::chrono::hours(1)).calls, 0);
}

// Or callers who finish together would each start their next call as if alone.
TEST_P(UnderWay, RemembersACrowdOfFourForAWhile) {
  using namespace std::chrono_literals;
  Pool pool = make("auto");
  const Load remembered = load_after_crowd(pool, 4, 1h);
  EXPECT_EQ(remembered.calls, 4);
  EXPECT_EQ(remembered.batch, 32);
  EXPECT_EQ(load_after_crowd(pool, 4, 0ms).calls, 0);
  EXPECT_EQ(load_after_crowd(pool, 3, 1h).calls, 0);
}

// Or a plan's wide first levels would decide the kernels of all its later ones.
TEST_P(UnderWay, RemembersHowManyCallersThereWereButNotTheirLargestBatches) {
  Pool pool = make("auto");
  Stream first = pool.create_stream();
  Stream second = pool.create_stream();
  detail::WorkUnderWay work;
  const Gate gate(first);
  work.add(device_stream(first), 30, [](const Load&) {});
  EXPECT_EQ(work.load_beside(device_stream(second)).batch, 30);
  work.add(device_stream(first), 10, [](const Load&) {});
  EXPECT_EQ(work.load_beside(device_stream(second)).batch, 20);
}

// Or callers who start together would each take scratch memory as if alone.
TEST_P(UnderWay, CountsABatchWhileItIsBeingSubmitted) {
  Pool pool = make("auto");
  Stream first = pool.create_stream();
  Stream second = pool.create_stream();
  detail::WorkUnderWay work;
  std::size_t seen = 0;
  work.add(device_stream(first), 9, [&](const Load&) {
    work.add(device_stream(second), 1, [&](const Load& others) { seen = others.batch; });
  });
  EXPECT_EQ(seen, 9);
}

TEST_P(UnderWay, ForgetsASubmissionThatFailed) {
  Pool pool = make("auto");
  Stream first = pool.create_stream();
  Stream second = pool.create_stream();
  detail::WorkUnderWay work;
  EXPECT_THROW(work.add(device_stream(first), 9, [](const Load&) { throw DeviceError("no"); }),
               DeviceError);
  EXPECT_TRUE(eventually([&] { return work.load_beside(device_stream(second)).batch == 0; }));
}

TEST(Load, RunsOnlyAsManyCallsAsThereAreQueues) {
  const Load load{310, 31};
  EXPECT_EQ(load.running(32).batch, 310);
  EXPECT_EQ(load.running(8).batch, 70);
  EXPECT_EQ(load.running(8).calls, 7);
  EXPECT_EQ(load.running(1).calls, 0);
}

TEST(Load, MovesOnlyTheAutomaticStrategyToFewerBootstraps) {
  const DeviceInfo h100{
      .id = DeviceId::gpu(0), .name = "", .processors = 132, .compute_capability = 90};
  const auto bootstraps = [&](PlanStrategy strategy, std::size_t other_callers) {
    const IntegerPlan plan(workloads::transfer_problem(64).expression, strategy);
    return detail::Access::state(plan)
        .choose(h100, 1, SIZE_MAX, other_callers)
        .schedule->first_output_row;
  };
  using enum PlanStrategy;
  EXPECT_EQ(bootstraps(kAutomatic, 0), bootstraps(kLatency, 15));
  EXPECT_EQ(bootstraps(kAutomatic, 1), bootstraps(kLatency, 0));
  EXPECT_EQ(bootstraps(kBalanced, 15), 222U);
  EXPECT_EQ(bootstraps(kAutomatic, 7), 198U);
  EXPECT_EQ(bootstraps(kAutomatic, 15), 198U);
}

}  // namespace
}  // namespace cistern::test
