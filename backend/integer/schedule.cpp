#include "backend/integer/schedule.hpp"

#include <algorithm>
#include <queue>

#include "backend/support/bytes.hpp"

namespace cistern::detail {
namespace {

constexpr std::uint32_t kNone = UINT32_MAX;
constexpr std::size_t kHalfTable = kPlaintextModulus / 2;
static_assert(kMaxNoiseLevel <= LinearRow::kMostTerms);

// One or two look-ups on the same argument.
struct Bootstrap {
  std::uint32_t height;  // the levels from this one to the last, at the least
  std::uint32_t first;
  std::uint32_t second;
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 that it sees is the compiler's own
  friend auto operator<=>(const Bootstrap&, const Bootstrap&) = default;
};

// A GPU's time for a level rises in steps. Work that could wait fills the step that the urgent work
// has begun, and no more. The sizes are those of an H100, and affect only speed.
std::size_t level_capacity(std::size_t urgent, CardUse use) {
  // Other callers fill the card, but not the spare places in a cluster of four ciphertexts.
  if (use == CardUse::kShared) return std::max<std::size_t>(round_up<std::size_t>(urgent, 4), 16);
  constexpr std::size_t kWave = 528;
  for (const std::size_t step : {32, 64, 96, 128, 192, 256}) {
    if (urgent <= step) return step;
  }
  return round_up(urgent, kWave);
}

// What a table that uses the padding bit leaves out of each result, in half steps.
int missing_offset(const Circuit::Node& node) {
  return node.values.size() > kPlaintextModulus ? node.values[0] + node.values[kPlaintextModulus]
                                                : 0;
}

class Scheduler {
 public:
  Scheduler(const Circuit& circuit, const Digits& outputs, CardUse use)
      : nodes_(circuit.nodes()),
        arguments_(circuit.arguments()),
        outputs_(outputs),
        card_use_(use),
        uses_(nodes_.size()),
        missing_terms_(arguments_.size()) {}

  Schedule run() {
    const std::uint32_t depth = count_uses();
    const auto inputs = static_cast<std::uint32_t>(
        std::ranges::count(nodes_, Circuit::kNoArgument, &Circuit::Node::argument));
    take_slots(inputs);
    for (std::uint32_t node = 0; node < inputs; ++node) finish(node, node);
    for (std::uint32_t height = depth; height > 0; --height) add_level(take_ready(height));

    schedule_.first_output_row = schedule_.rows.size();
    for (const RadixBlock& output : outputs_) add_row(output.terms, output.constant);
    return std::move(schedule_);
  }

 private:
  struct Use {
    std::uint32_t height = 0;  // 0 if nothing needs the node
    std::uint32_t reads_left = 0;
    std::uint32_t slot = kNone;
    std::vector<std::uint32_t> readers;  // arguments
  };

  // Returns the number of levels.
  std::uint32_t count_uses() {
    for (const RadixBlock& output : outputs_) {
      for (const Term& term : output.terms) {
        uses_[term.node].height = 1;
        // Never down to none: an output keeps its slot.
        uses_[term.node].reads_left = kNone / 2;
      }
    }
    std::uint32_t depth = 0;
    for (std::uint32_t argument = arguments_.size(); argument-- > 0;) {
      const std::vector<Bootstrap> bootstraps = bootstraps_of(argument);
      if (bootstraps.empty()) continue;
      const std::uint32_t height = bootstraps.front().height;
      depth = std::max(depth, height);
      missing_terms_[argument] = arguments_[argument].terms.size();
      for (const Term& term : arguments_[argument].terms) {
        Use& use = uses_[term.node];
        use.height = std::max(use.height, height + 1);
        use.reads_left += bootstraps.size();
        use.readers.push_back(argument);
      }
    }
    return depth;
  }

  // The most urgent first.
  [[nodiscard]] std::vector<Bootstrap> bootstraps_of(std::uint32_t argument) const {
    std::vector<Bootstrap> singles;
    for (const std::uint32_t node : arguments_[argument].results) {
      if (uses_[node].height > 0) singles.push_back({uses_[node].height, node, kNone});
    }
    std::sort(singles.rbegin(), singles.rend());
    if (singles.empty() || nodes_[singles.front().first].values.size() > kHalfTable) return singles;
    std::vector<Bootstrap> pairs;
    for (std::size_t i = 0; i < singles.size(); i += 2) {
      pairs.push_back(singles[i]);
      if (i + 1 < singles.size()) pairs.back().second = singles[i + 1].first;
    }
    return pairs;
  }

  std::vector<Bootstrap> take_ready(std::uint32_t urgent_height) {
    std::vector<Bootstrap> taken;
    for (; !ready_.empty() && ready_.top().height == urgent_height; ready_.pop()) {
      taken.push_back(ready_.top());
    }
    const std::size_t capacity = level_capacity(taken.size(), card_use_);
    for (; !ready_.empty() && taken.size() < capacity; ready_.pop()) taken.push_back(ready_.top());
    return taken;
  }

  void add_level(const std::vector<Bootstrap>& bootstraps) {
    Schedule::Level level{static_cast<std::uint32_t>(schedule_.rows.size()),
                          static_cast<std::uint32_t>(bootstraps.size()), 0, 1};
    for (const Bootstrap& bootstrap : bootstraps) {
      const Circuit::Argument& argument = arguments_[nodes_[bootstrap.first].argument];
      add_row(argument.terms, -argument.low).table = table_of(bootstrap);
      if (bootstrap.second != kNone) level.functions = 2;
    }
    // The linear step is over before the first result is written, so its slots can be reused.
    level.first_slot = take_slots(level.functions * level.count);
    for (std::uint32_t i = 0; i < level.count; ++i) {
      finish(bootstraps[i].first, level.first_slot + i);
      if (bootstraps[i].second != kNone) {
        finish(bootstraps[i].second, level.first_slot + level.count + i);
      }
    }
    schedule_.levels.push_back(level);
    schedule_.widest_level = std::max(schedule_.widest_level, level.count);
  }

  LinearRow& add_row(const std::vector<Term>& terms, int constant) {
    LinearRow& row = schedule_.rows.emplace_back();
    int half_steps = 2 * constant;
    for (const Term& term : terms) {
      Use& use = uses_[term.node];
      row.terms[row.term_count++] = {use.slot, term.weight};
      half_steps += term.weight * missing_offset(nodes_[term.node]);
      if (--use.reads_left == 0) occupied_[use.slot] = 0;
    }
    row.constant = static_cast<std::uint64_t>(half_steps) << kHalfStepShift;
    return row;
  }

  std::uint32_t table_of(const Bootstrap& bootstrap) {
    const Circuit::Node& first = nodes_[bootstrap.first];
    Schedule::Table table{{}, static_cast<std::uint8_t>(first.values.size() - 1)};
    for (std::size_t x = 0; x < std::min(first.values.size(), table.half_steps.size()); ++x) {
      table.half_steps[x] = 2 * first.values[x] - missing_offset(first);
    }
    for (std::size_t x = 0; bootstrap.second != kNone && x < kHalfTable && x <= table.degree; ++x) {
      table.half_steps[kHalfTable + x] = 2 * nodes_[bootstrap.second].values[x];
    }
    const auto [known, is_new] = known_tables_.try_emplace(table, schedule_.tables.size());
    if (is_new) schedule_.tables.push_back(table);
    return known->second;
  }

  // The first run of `count` free slots.
  std::uint32_t take_slots(std::uint32_t count) {
    occupied_.resize(schedule_.slots + count);
    const auto first = static_cast<std::uint32_t>(
        std::search_n(occupied_.begin(), occupied_.end(), count, 0) - occupied_.begin());
    schedule_.slots = std::max(schedule_.slots, first + count);
    return first;
  }

  void finish(std::uint32_t node, std::uint32_t slot) {
    uses_[node].slot = slot;
    occupied_[slot] = uses_[node].reads_left > 0 ? 1 : 0;
    for (const std::uint32_t argument : uses_[node].readers) {
      if (--missing_terms_[argument] > 0) continue;
      for (const Bootstrap& bootstrap : bootstraps_of(argument)) ready_.push(bootstrap);
    }
  }

  const std::vector<Circuit::Node>& nodes_;
  const std::vector<Circuit::Argument>& arguments_;
  const Digits& outputs_;
  CardUse card_use_;
  std::vector<Use> uses_;
  std::vector<std::uint32_t> missing_terms_;
  std::priority_queue<Bootstrap> ready_;
  std::vector<std::uint8_t> occupied_;
  std::map<Schedule::Table, std::uint32_t> known_tables_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const Circuit& circuit, const Digits& outputs, CardUse use) {
  return Scheduler(circuit, outputs, use).run();
}

}  // namespace cistern::detail
