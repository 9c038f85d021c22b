#include "workloads/workload.hpp"

#include <map>

#include "backend/memory/pool_core.hpp"
#include "backend/scheme/client_secrets.hpp"
#include "backend/support/access.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/keys.hpp"
#include "tuning/compare/comparison.hpp"
#include "tuning/trace/service_sample.hpp"

namespace cistern::test {
namespace {

using workloads::EncryptedWork;

TEST(Workloads, AWrongDecryptionFailsTheRound) {
  for (const workloads::WorkloadKind& kind : workloads::kWorkloads) {
    const EncryptedWork work(reduced("classic_2_2"), DeviceId::host(), 1);
    const workloads::Workload workload = kind.make(work, {});
    Context context(DeviceId::host());
    EXPECT_GT(workload.run(context).bootstraps, 0);
    detail::Access::state(work.client()).keys.large[100] ^= 1;
    EXPECT_THAT(refusal<workloads::WrongResult>([&] { return workload.run(context); }),
                testing::HasSubstr("wrong decryption"));
  }
}

TEST(Workloads, MixedFollowsItsSeed) {
  const EncryptedWork work(reduced("classic_2_2"), DeviceId::host(), 1);
  const auto peak = [&](std::uint64_t seed) {
    Context context(DeviceId::host());
    workloads::make_mixed_workload(work, {seed, 40, 10, 1}).run(context);
    return context.pool().statistics().peak_requested_bytes;
  };
  EXPECT_EQ(peak(1), peak(1));
  EXPECT_NE(peak(1), peak(2));
}

TEST(Workloads, MixedUsesEachOfItsBatchSizes) {
  const EncryptedWork work(reduced("classic_2_2"), DeviceId::host(), 1);
  Context context(DeviceId::host());
  EXPECT_EQ(workloads::make_mixed_workload(work, {1, 32, 32, 1}).run(context).bootstraps,
            32 * 33 / 2);
}

// The first transfer of one thread.
struct Transfer {
  std::vector<std::size_t> sizes;  // as they are allocated
  std::map<detail::TraceEvent, int> events;
};

Transfer first_transfer(const tuning::Trace& trace, std::size_t small_bytes) {
  // The recording's keyswitches ran on a GPU, where they take scratch memory for one launch.
  const auto is_scratch = [](const tuning::Event& event, const tuning::Event& next) {
    return event.is_alloc() && next.kind == detail::TraceEvent::kFree && next.block == event.block;
  };
  constexpr std::size_t kLoadsAndStores = 14;  // each begins with 1920 bytes
  std::vector<tuning::Event> events;
  std::ranges::copy_if(trace.events, std::back_inserter(events), [&](const tuning::Event& event) {
    return event.thread == trace.events.back().thread;
  });
  Transfer transfer;
  std::size_t begun = 0;
  for (std::size_t i = 0; i + 1 < events.size(); ++i) {
    if (is_scratch(events[i], events[i + 1])) {
      ++i;
      continue;
    }
    const std::size_t bytes = events[i].is_alloc() ? trace.block_bytes[events[i].block] : 0;
    begun += bytes == 1920 ? 1 : 0;
    if (begun == 0 || begun > kLoadsAndStores) continue;
    ++transfer.events[events[i].kind];
    // Blocks under the small key are counted, since their size depends on the parameters.
    if (bytes > 0) transfer.sizes.push_back(bytes % small_bytes == 0 ? bytes / small_bytes : bytes);
  }
  return transfer;
}

class Service : public DeviceTest<> {};
CISTERN_TEST_ON_BOTH_DEVICES(Service);

TEST_P(Service, AllocatesAndWaitsAsTheRecordingOfTfheRsDoes) {
  constexpr std::size_t kDimension =
      16;  // so that only blocks under that key have a multiple of 17
  const EncryptedWork work(reduced("classic_2_2", kDimension), device(), 1);
  const workloads::Workload workload = workloads::make_service_workload(work, {1, 32, 2, 1});
  const Transfer ours =
      first_transfer(tuning::parse_trace("ours", tuning::record_workload(workload, device())),
                     (kDimension + 1) * 8);
  const Transfer real = first_transfer(tuning::service_sample(), (918 + 1) * 8);
  EXPECT_GT(real.sizes.size(), 350);
  EXPECT_EQ(ours.sizes, real.sizes);
  for (const auto& [kind, count] : real.events)
    EXPECT_NEAR(ours.events.at(kind), count, 1) << "the check of the results waits once";

  Context context(device());
  EXPECT_EQ(workloads::make_service_workload(work, {1, 32, 1, 1}).run(context).bootstraps, 604);
}

class CopyCounter final : public ForwardingDevice {
 public:
  void copy_to_device(void* to, const void* from, std::size_t bytes, Handle stream) override {
    ++uploads;
    ForwardingDevice::copy_to_device(to, from, bytes, stream);
  }
  void copy_to_host(void* to, const void* from, std::size_t bytes, Handle stream) override {
    ++other_copies;
    ForwardingDevice::copy_to_host(to, from, bytes, stream);
  }
  void fill(void* to, std::uint8_t value, std::size_t bytes, Handle stream) override {
    ++fills;
    ForwardingDevice::fill(to, value, bytes, stream);
  }

  std::atomic<int> uploads = 0;
  std::atomic<int> other_copies = 0;
  std::atomic<int> fills = 0;
};

// The counts are TFHE-rs 1.7's calls to CUDA in one transfer of the Rust example, apart from those
// in its keyswitch, bootstrap and packing.
TEST(ServiceCalls, AreAboutAsManyAsThoseOfTfheRs) {
  constexpr int kCopiesAndLinearKernels = 159 + 72;
  const EncryptedWork work(reduced("classic_2_2"), DeviceId::host(), 1);
  const auto counter = std::make_shared<CopyCounter>();
  Context context(detail::make_pool(counter, Policy::parse("auto"), {}));
  workloads::make_service_workload(work, {1, 32, 1, 1}).run(context);
  EXPECT_NEAR(counter->uploads, 223, 22);
  EXPECT_NEAR(counter->fills, 147, 15);
  // Ours also has copies that open the accounts, and that stand for the packing.
  EXPECT_NEAR(counter->other_copies, kCopiesAndLinearKernels, 35);
}

TEST_P(Service, WorksAtAnyWidthAndUnderCheck) {
  const EncryptedWork work(reduced("classic_2_2"), device(), 1);
  for (const std::size_t width : {1, 5}) {
    Context context(device(), Policy::parse("pow2+check"));
    EXPECT_EQ(workloads::make_service_workload(work, {1, width, 2, 2}).run(context).calls.size(),
              2);
    EXPECT_EQ(context.pool().statistics().live_blocks, 0);
  }
}

tuning::Summary summary_of(const std::vector<double>& round_medians) {
  std::vector<tuning::Round> rounds;
  for (const double median : round_medians) {
    tuning::Round& round = rounds.emplace_back();
    round.times = {
        .first_call = 0, .calls = {median, 0, 10 * median}, .elapsed = 2, .bootstraps = 8};
    round.pool.misses = static_cast<std::uint64_t>(median);
    round.pool.allocator_time = std::chrono::seconds(1);
  }
  return tuning::summarise(rounds);
}

TEST(Summary, TakesTheMiddleRoundForTimesAndTheWorstForCounts) {
  const tuning::Summary summary = summary_of({3, 9, 4});
  EXPECT_EQ(summary.median_call.least, 3);
  EXPECT_EQ(summary.median_call.median, 4);
  EXPECT_EQ(summary.median_call.most, 9);
  EXPECT_EQ(summary.calls.p99, 90);
  EXPECT_EQ(summary.bootstraps_per_second.median, 4);
  EXPECT_EQ(summary.pool.misses, 9);
  EXPECT_FALSE(summary.pool.peak_reserved_bytes);
}

}  // namespace
}  // namespace cistern::test
