// The choice among the real bootstrap variants, for cards that need not be present.

#include <gmock/gmock.h>

#include <cistern/context.hpp>

#include "backend/device/counting_device.hpp"
#include "backend/memory/pool_core.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"
#include "cuda/bootstrap/common/rounds.hpp"
#include "cuda/dispatch/bootstrap_dispatcher.hpp"
#include "cuda/dispatch/paged_scratch.hpp"
#include "cuda/dispatch/round_schedule.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/heap.hpp"

namespace cistern::test {
namespace {

using namespace detail;

class Dispatch {
 public:
  Dispatch(int architecture, std::uint32_t multiprocessors, std::size_t queues = 8)
      : card_(real_card(architecture, multiprocessors)), queues_(queues) {
    const std::array for_hopper{&kClassicPair,   &kClassicSingle, &kClassicDouble,
                                &kClassicBulk,   &kMultiBitPair,  &kMultiBitQuad,
                                &kMultiBitBulk2, &kMultiBitBulk4, &kResidentPair};
    for (const BootstrapVariant* variant : kBootstrapVariants) {
      if (architecture < 90 && std::ranges::count(for_hopper, variant) > 0) continue;
      variants_.push_back(*variant);
      variants_.back().load = [] { return true; };
    }
  }

  [[nodiscard]] BootstrapDispatcher dispatcher() const {
    std::vector<const BootstrapVariant*> addresses;
    for (const BootstrapVariant& variant : variants_) addresses.push_back(&variant);
    return {addresses, card_, queues_};
  }

  // The first variant, and how much of the batch it takes.
  std::string operator()(const char* set, std::uint32_t count, const Load& others = {}) const {
    const auto choice =
        dispatcher().quickest(bootstrap_shape(Parameters::named(set).spec()), count, others);
    return choice ? concat(choice->variant->name, " ", choice->count) : "none";
  }

 private:
  Card card_;
  std::size_t queues_;
  std::vector<BootstrapVariant> variants_;
};

TEST(Dispatch, GivesHopperItsOwnKernelsAndWholeWavesToTheBulkOnes) {
  const Dispatch h100(90, 132);
  EXPECT_EQ(h100("classic_2_2", 66), "classic_pair 66");
  EXPECT_EQ(h100("classic_2_2", 67), "classic_single 67");
  EXPECT_EQ(h100("classic_2_2", 256), "classic_double 256");
  EXPECT_EQ(h100("classic_2_2", 528), "classic_bulk 528");
  EXPECT_EQ(h100("classic_2_2", 1060), "classic_bulk 1056");
  EXPECT_EQ(h100("multibit4_2_2", 120), "multi_bit_quad 120");
  EXPECT_EQ(h100("multibit4_2_2", 128), "multi_bit_pair 128");
  EXPECT_EQ(h100("multibit4_2_2", 256), "multi_bit_bulk2 256");
  EXPECT_EQ(h100("multibit4_2_2", 1024), "multi_bit_bulk4 1024");
}

TEST(Dispatch, GivesManySmallCallersTheKernelsThatShareTheCard) {
  const Dispatch h100(90, 132);
  const Load one{12, 1};
  const Load few{120, 15};
  const Load plans{280, 15};
  const Load service{600, 27};
  EXPECT_EQ(h100("classic_2_2", 12, one), "classic_pair 12");
  EXPECT_EQ(h100("classic_2_2", 8, few), "classic_single 8");
  EXPECT_EQ(h100("multibit4_2_2", 12, one), "multi_bit_pair 12");
  EXPECT_EQ(h100("multibit4_2_2", 8, few), "multi_bit_quad 8");
  EXPECT_EQ(h100("multibit4_2_2", 64, plans), "multi_bit_quad 64");
  EXPECT_EQ(h100("multibit4_2_2", 32, service), "multi_bit_quad 32");

  const Dispatch all_queues(90, 132, 32);
  EXPECT_EQ(all_queues("multibit4_2_2", 32, plans), "multi_bit_quad 32");
  EXPECT_EQ(all_queues("classic_2_2", 32, service), "classic_double 32");
  EXPECT_EQ(all_queues("multibit4_2_2", 32, service), "multi_bit_bulk4 32");
}

TEST(Dispatch, MakesBundlesBesideTheChainsWhereTheCardHasRoom) {
  const Dispatch a100(80, 108);
  EXPECT_EQ(a100("multibit4_2_2", 32), "compact_fed 32");
  EXPECT_EQ(a100("multibit4_2_2", 64), "compact_lone 64");
  EXPECT_EQ(a100("multibit4_2_2", 8, {120, 15}), "compact 8");
  EXPECT_EQ(Dispatch(90, 132)("multibit4_2_2", 32), "multi_bit_pair 32");
}

TEST(Dispatch, SpreadsASmallBatchWhereFp64IsSlow) {
  EXPECT_EQ(Dispatch(80, 108)("classic_2_2", 1), "compact_lone 1");
  EXPECT_EQ(Dispatch(89, 142)("classic_2_2", 1), "spread 1");
  EXPECT_EQ(Dispatch(89, 142)("classic_2_2", 284), "compact 284");
}

TEST(Dispatch, HasAKernelForEveryShapeWithinHalfAGibibyte) {
  for (const auto& [architecture, multiprocessors] : {std::pair{86, 1U}, {89, 142U}, {90, 132U}}) {
    const Dispatch card(architecture, multiprocessors);
    const BootstrapDispatcher dispatcher = card.dispatcher();
    for (std::uint32_t size = kSmallestPolynomial; size <= kLargestPolynomial; size *= 2) {
      for (std::uint32_t i = 0; i < 4 * 4 * kLargestGlweDimension; ++i) {
        const BootstrapShape shape{1200, 1 + i / 16, size, 9, 1 + i / 4 % 4, 1 + i % 4, false};
        ASSERT_TRUE(dispatcher.quickest(shape, 1000, {}));
        ASSERT_LE(dispatcher.scratch_bytes(shape, 100'000), 512 * kMiB);
      }
    }
    EXPECT_LE(dispatcher.scratch_bytes({920, 1, 2048, 22, 1, 4, false, true}, 100'000), 64 * kMiB);
  }
}

TEST(RoundSchedule, HasRoomForItsLongestRoundAndNoMore) {
  for (std::uint32_t positions = 1; positions <= 132; ++positions) {
    for (std::uint32_t steps = 1; steps <= 300; ++steps) {
      const RoundSchedule schedule(positions, steps, 132);
      std::uint32_t longest = 0;
      for (std::uint32_t done = 0, round = schedule.first_steps; done < steps;) {
        ASSERT_GT(round, 0);
        longest = std::max(longest, round);
        done += round;
        round = std::min(schedule.steps_after(round), steps - done);
      }
      ASSERT_EQ(schedule.most_steps, longest) << positions << " ciphertexts, " << steps << " steps";
    }
  }
}

TEST(RoundSchedule, KeepsARoundWithinItsBoundOnAnyCard) {
  for (const std::uint32_t multiprocessors : {16, 60, 114, 132, 160, 320}) {
    for (std::uint32_t positions = 1; positions <= std::min(multiprocessors, 160U); ++positions) {
      const RoundSchedule schedule(positions, 4096, multiprocessors);
      ASSERT_LE(positions * schedule.most_steps, RoundSchedule::kMostBundles) << positions;
    }
  }
}

TEST(PagedScratch, TakesPiecesAsTheyAreNeededAndGivesEachPageItsOwnBytes) {
  Pool pool = make_pool(open_counting_device(), Policy::parse("auto"), {});
  Stream stream = pool.create_stream();
  PagedScratch scratch(stream, 600);
  static_cast<void>(scratch.first(256));
  EXPECT_EQ(pool.statistics().requested_bytes, 16 * kMiB);
  const ScratchPages& pages = scratch.first(600);
  EXPECT_EQ(pool.statistics().requested_bytes, PagedScratch::bytes_for(600));
  EXPECT_EQ(PagedScratch::bytes_for(600), 48 * kMiB);
  EXPECT_EQ(PagedScratch::bytes_for(3), 3 * ScratchPages::kPageBytes);
  EXPECT_EQ(pages.at<std::byte>(255), pages.pieces[0] + 16 * kMiB - ScratchPages::kPageBytes);
  EXPECT_EQ(pages.at<std::byte>(256), pages.pieces[1]);
  EXPECT_EQ(pages.at<std::byte>(513), pages.pieces[2] + ScratchPages::kPageBytes);
}

// The batches of a multiplication, all queued before the first has finished.
TEST(PagedScratch, CallsOfManySizesNeedOnlyThePiecesOfTheLargest) {
  Pool pool = make_pool(open_counting_device(), Policy::parse("auto"), {});
  Stream stream = pool.create_stream();
  for (const std::uint32_t pages : {4060, 4128, 4198, 2613, 1028, 1052}) {
    static_cast<void>(PagedScratch(stream, pages).first(pages));
  }
  EXPECT_EQ(pool.statistics().peak_held_bytes, 17 * 16 * kMiB);
  EXPECT_EQ(pool.statistics().misses, 17);
}

std::array<std::uint32_t, 2> launched;  // the ciphertext-steps of the two variants below

template <int kNumber, std::uint32_t kWave, int kClocks, std::size_t kStateBytes>
constexpr BootstrapVariant stand_in(std::string_view name) {
  return {name, [] { return true; },
          [](const BootstrapShape&, std::uint32_t, const Card&) {
            return std::optional(Pace{kWave, kClocks});
          },
          [](const BootstrapCall& call, const Gpu& gpu, Stream& stream) {
            Rounds{kWave, kStateBytes}.run(
                call, stream, [](const BootstrapCall&, const Stretch&) {},
                [&](const BootstrapCall& part, const Stretch& stretch) {
                  EXPECT_TRUE(part.key == call.key && gpu.card.architecture == 90 &&
                              stream.native_handle() != nullptr);
                  launched[kNumber] += part.count * stretch.steps;
                });
          }};
}

TEST(Dispatch, SplitsABatchAndFallsBackWithNothingFromTheHostsHeap) {
  static constexpr BootstrapVariant kBulk = stand_in<0, 8, 300, kMiB>("bulk");
  static constexpr BootstrapVariant kLone = stand_in<1, 1, 100, 256>("lone");
  Context context(DeviceId::host(), Policy::parse("auto"));
  Stream stream = context.create_stream();
  const Gpu gpu{real_card(90, 2), DeviceTwiddles(*device_stream(stream).device)};
  const BootstrapDispatcher dispatcher(std::array{&kBulk, &kLone}, gpu.card);
  std::vector<std::uint64_t> words(std::size_t{18} * 257);
  const BootstrapCall call{{20, 1, 256, 9, 1, 2, false},
                           nullptr,
                           {words.data(), nullptr},
                           {words.data(), nullptr},
                           nullptr,
                           nullptr,
                           18,
                           1,
                           0};
  const auto steps_of = [&](std::string_view forced, Stream& on) {
    launched = {};
    dispatcher.run(call, forced, gpu, on, {});
    return launched;
  };
  using testing::ElementsAre;
  EXPECT_THAT(steps_of("", stream), ElementsAre(160, 20));
  const std::size_t before = heap_allocations();
  steps_of("", stream);
  EXPECT_EQ(heap_allocations(), before);

  EXPECT_THAT(steps_of("bulk", stream), ElementsAre(180, 0));
  EXPECT_THAT(refusal([&] { return steps_of("other", stream); }), testing::HasSubstr("bulk, lone"));
  Context capped(DeviceId::host(), Policy::parse("auto+cap=32K"));
  Stream tight = capped.create_stream();
  EXPECT_THAT(steps_of("", tight), ElementsAre(0, 180));
  EXPECT_THROW(steps_of("bulk", tight), OutOfMemory);
}

}  // namespace
}  // namespace cistern::test
