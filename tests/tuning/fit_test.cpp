#include <numeric>

#include "backend/memory/policy/policy_file.hpp"
#include "backend/support/access.hpp"
#include "tests/support/devices.hpp"
#include "tests/tuning/random_trace.hpp"
#include "tests/tuning/simulate.hpp"
#include "tuning/compare/policy_list.hpp"
#include "tuning/fit/headroom.hpp"
#include "tuning/fit/judge.hpp"
#include "tuning/fit/tuner.hpp"
#include "tuning/trace/simulation.hpp"

namespace cistern::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using tuning::RangePeaks;
using tuning::Trace;

constexpr std::uint64_t kEffort = 300'000;

// Of the sizes in (above, most], by walking the traces.
std::size_t peak_count(const std::vector<Trace>& traces, std::size_t above, std::size_t most) {
  std::size_t peak = 0;
  for (const Trace& trace : traces) {
    std::size_t live = 0;
    for (const tuning::Event& event : trace.events) {
      const std::size_t bytes = trace.block_bytes[event.block];
      if (!event.has_block() || bytes <= above || bytes > most) continue;
      peak = std::max(peak, event.is_alloc() ? ++live : --live);
    }
  }
  return peak;
}

std::string file_of(const Policy& policy) {
  return detail::write_policy_file(detail::Access::state(policy), "");
}

TEST(Fit, TheDynamicProgrammeAgreesWithBruteForce) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    std::vector<Trace> traces{random_trace(seed, 1 + seed % 6, 1 + seed * 3)};
    if (seed % 2 == 1) traces.push_back(random_trace(seed + 100, 3, 60));
    // All work finishes at once, so that only live blocks count.
    for (Trace& trace : traces) std::iota(trace.work_done_at.begin(), trace.work_done_at.end(), 0);
    const RangePeaks peaks(traces);
    const auto& sizes = peaks.sizes();
    std::size_t least = SIZE_MAX;
    // Each bit says whether a class ends at that size. The last size always ends one.
    for (std::size_t cuts = 1U << (sizes.size() - 1); cuts < 1U << sizes.size(); ++cuts) {
      std::size_t held = 0;
      for (std::size_t first = 0, i = 0; i < sizes.size(); ++i) {
        if ((cuts >> i & 1) == 0) continue;
        const std::size_t count = peak_count(traces, first == 0 ? 0 : sizes[first - 1], sizes[i]);
        ASSERT_EQ(peaks.peak(first, i + 1), count) << "seed " << seed;
        held += sizes[i] * count;
        first = i + 1;
      }
      least = std::min(least, held);
    }
    EXPECT_EQ(tuning::total_bytes(peaks.cheapest_classes()), least) << "seed " << seed;
    const tuning::Outcome outcome = tuning::Judge(traces).simulate({peaks.cheapest_classes()});
    EXPECT_EQ(outcome.misses, 0);
    EXPECT_EQ(outcome.peak_held, least);
  }
}

TEST(Fit, TooManySizesAreMergedUpwards) {
  std::string text = detail::concat(detail::kTraceHeader, '\n');
  for (std::size_t i = 0; i < 2000; ++i)
    text += detail::concat("0,0,alloc,0,1,", 300 * (i + 1), "\n0,0,free,0,1,\n");
  const std::vector<Trace> traces{tuning::parse_trace("growing", text)};
  const RangePeaks peaks(traces);
  EXPECT_LE(peaks.sizes().size(), RangePeaks::kMostSizes);
  EXPECT_EQ(tuning::total_bytes(peaks.cheapest_classes()), 600'064)
      << "one block, of the largest size";
}

TEST(Fit, ATunedPolicyMissesNothingAndHoldsAboutTheBestCutOrLess) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const std::vector<Trace> traces{random_trace(seed, 30, 800), random_trace(seed + 9, 10, 400)};
    const Policy policy = tuning::tune(traces, std::nullopt, kEffort);
    for (const Trace& trace : traces) {
      const PoolStatistics pool = simulate(trace, policy);
      EXPECT_EQ(pool.misses, 0);
      EXPECT_LE(pool.peak_held_bytes,
                tuning::total_bytes(RangePeaks(traces).cheapest_classes()) * 33 / 32);
    }
    EXPECT_EQ(file_of(policy), file_of(tuning::tune(traces, std::nullopt, kEffort)));
  }
}

TEST(Fit, HeadroomCoversBlocksThatAnotherStreamMayStillBeUsing) {
  const auto small_blocks = [](bool waits) {
    std::string text = detail::concat(detail::kTraceHeader, "\n0,0,alloc,0,big,1M\n");
    for (int stream = 0; stream < 8; ++stream) {
      text += detail::concat("0,0,alloc,", stream, ",b,256\n0,0,free,", stream, ",b,\n0,0,sync,",
                             waits ? stream : 99, ",,\n");
    }
    const Trace trace = tuning::parse_trace("t", text);
    return tuning::with_headroom({{256, 1}, {detail::kMiB, 1}}, {&trace, 1}, SIZE_MAX)[0].count;
  };
  EXPECT_EQ(small_blocks(true), 1 + 1);
  EXPECT_EQ(small_blocks(false), 8 + 1);
}

TEST(Fit, ABudgetHoldsEvenAtThePeakRequested) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const Trace trace = random_trace(seed, 30, 1500);
    for (const std::size_t percent : {100, 102, 115, 400}) {
      const std::size_t budget = trace.peak_requested * percent / 100;
      const PoolStatistics pool = simulate(trace, tuning::tune({&trace, 1}, budget, kEffort));
      EXPECT_LE(pool.peak_held_bytes, budget) << "seed " << seed << " at " << percent << '%';
      if (percent >= 115) {
        EXPECT_LE(pool.misses, percent == 115 ? pool.allocations / 10 : 0);
      }
    }
  }
}

detail::PolicyRules rules_of(const std::string& text) {
  detail::PolicyRules rules;
  detail::read_policy_file(text, rules);
  return rules;
}

TEST(PolicyFile, ReadsWhatPeopleType) {
  const detail::PolicyRules rules = rules_of(
      "\xef\xbb\xbf{\r\n // by hand\r\n"
      R"("version": 1.0, "classes": [{"size": "1.5m", "warm": 2.0}, {"size": "16 KiB"}],
         "above_largest": "driver", "lend": 2, "limits": {"budget": "1G", "cap": null, "idle": "2s"}})");
  EXPECT_THAT(rules.classes.ascending_tiers, ElementsAre(16384, 1572864));
  ASSERT_EQ(rules.warm_up.size(), 1);
  EXPECT_EQ(rules.warm_up[0].count, 2);
  EXPECT_FALSE(rules.cached_above_tiers);
  EXPECT_EQ(rules.lend, 2);
  EXPECT_EQ(rules.budget_bytes, detail::kGiB);
  EXPECT_EQ(rules.idle_limit, std::chrono::seconds(2));
  const std::string written = detail::write_policy_file(rules, "a \"comment\"");
  EXPECT_EQ(detail::write_policy_file(rules_of(written), "a \"comment\""), written);
}

TEST(PolicyFile, HoldsAnyPolicyWithItsSettings) {
  for (const char* text : {"auto", "sync", "tiers:1K*3+warm=2+cap=1G", "pow2+uncached+keep=5%"}) {
    const std::string file = file_of(Policy::parse(text));
    EXPECT_TRUE(detail::is_policy_file(file));
    EXPECT_EQ(rules_of(file).built_in, text);
  }
  EXPECT_EQ(rules_of(file_of(Policy::parse("tiers:1K*3+warm=2"))).warm_up.at(0).count, 6);

  detail::PolicyRules fitted = rules_of(R"({"version": 1, "classes": [{"size": 512, "warm": 3}]})");
  EXPECT_THAT(detail::write_policy_file(fitted, ""), testing::Not(HasSubstr("settings")));
  detail::read_settings("warm=2+cap=1G+idle=2m+keep=2.5%+check+wipe+uncached", fitted);
  const detail::PolicyRules again = rules_of(detail::write_policy_file(fitted, ""));
  EXPECT_EQ(again.warm_up.at(0).count, 6);
  EXPECT_EQ(again.cap_bytes, detail::kGiB);
  EXPECT_EQ(again.idle_limit, std::chrono::minutes(2));
  EXPECT_EQ(again.keep_share, 0.025);
  EXPECT_TRUE(again.check && again.wipe && !again.cached);
}

TEST(PolicyFile, AMistakeNamesItsKey) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"version": 1, "clases": []})", "'clases'; valid keys: version"},
      {R"({"version": 1, "classes": [{"size": 1, "wram": 2}]})", "'classes[0].wram'"},
      {R"({"version": 1, "classes": [{"size": 1}, {"size": "3Q"}]})", "classes[1].size: bad size"},
      {R"({"version": 1, "classes": [{"size": 1, "warm": -1}]})", "classes[0].warm"},
      {R"({"version": 1, "classes": [], "limits": {"budgit": 1}})", "'limits.budgit'"},
      {R"({"version": 1, "classes": [], "lend": 0.5})", "lend: give"},
      {R"({"version": 1, "classes": [], "classes": []})", "'classes' is given twice"},
      {R"({"version": 2, "novelty": true})", "version '2'"},
      {R"({"version": 1, "built_in": "other.json"})", "built_in: 'other.json' is not a built-in"},
      {R"({"version": 1, "built_in": "auto", "classes": []})", "unknown key 'classes'"},
      {R"({"version": 1, "classes": [], "settings": "+chek"})", "settings: unknown setting"},
      {R"({"classes": []})", "'version' is missing"},
      {"{\n\"version\": 1,\n}", "line 3"},
      {"[]", "JSON object"},
      {std::string(100'000, '['), "nested too deeply"},
  };
  for (const auto& entry : cases)
    EXPECT_THAT(refusal([&] { return rules_of(entry.first); }), HasSubstr(entry.second));
}

TEST(Sweeps, GiveEveryCombination) {
  EXPECT_THAT(
      tuning::expand_sweep("tiers:{1K,2K}*4,1M*{0, 8}"),
      ElementsAre("tiers:1K*4,1M*0", "tiers:1K*4,1M*8", "tiers:2K*4,1M*0", "tiers:2K*4,1M*8"));
  EXPECT_THAT(tuning::expand_sweep("pow2"), ElementsAre("pow2"));
}

}  // namespace
}  // namespace cistern::test
