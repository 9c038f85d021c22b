#include "tests/integer/clear_check.hpp"

#include "backend/integer/compiled_plans.hpp"
#include "backend/support/access.hpp"

namespace cistern::test {
namespace {

using detail::require;
using detail::Schedule;

constexpr std::uint64_t kStep = std::uint64_t{1} << 59;

// The phase of a row. Every slot holds an input or a bootstrap's result, at noise level 1.
std::uint64_t phase_of(const detail::LinearRow& row, const std::vector<std::uint64_t>& slots,
                       int noise_limit) {
  std::uint64_t phase = row.constant;
  int noise = 0;
  for (const auto& term : std::span(row.terms, row.term_count)) {
    phase += slots.at(term.slot) * static_cast<std::uint64_t>(term.weight);
    noise += std::abs(term.weight);
  }
  require(noise <= noise_limit, "noise level ", noise, " is above ", noise_limit);
  require(phase % kStep == 0, "a phase lies between two messages");
  return phase;
}

std::uint64_t table_entry(const Schedule::Table& table, std::uint64_t message) {
  const std::uint64_t entry = table.half_steps[message % 16] * (kStep / 2);
  return message % 32 < 16 ? entry : -entry;
}

class ClearRun {
 public:
  explicit ClearRun(const Formula& formula) : formula_(formula), plan_(formula.expression()) {}

  [[nodiscard]] std::span<const IntegerType> input_types() const { return plan_.input_types(); }

  void check(const Numbers& inputs) {
    const Numbers expected = formula_.evaluate(inputs);
    try {
      for (const Schedule* const schedule : schedules_) {
        load(*schedule, inputs);
        for (const Schedule::Level& level : schedule->levels) run(*schedule, level);
        compare(*schedule, expected);
      }
    } catch (const Error& error) {
      std::string message = detail::concat(error.what(), ", for the inputs");
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        message += detail::concat(" ", inputs[i].to_string(input_types()[i]));
      }
      throw Error(message);
    }
  }

 private:
  void load(const Schedule& schedule, const Numbers& inputs) {
    constexpr std::uint64_t kJunk = 0x0123456789abcdef;
    slots_.assign(schedule.slots, kJunk);
    std::size_t slot = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      for (std::size_t place = 0; place < input_types()[i].blocks(); ++place) {
        slots_.at(slot++) = detail::digit_of(inputs[i], place) * kStep;
      }
    }
  }

  void run(const Schedule& schedule, const Schedule::Level& level) {
    require(level.count >= 1 && level.count <= schedule.widest_level, "a level has a bad size");
    const auto rows = std::span(schedule.rows).subspan(level.first_row, level.count);
    messages_.clear();
    for (const auto& row : rows) messages_.push_back(phase_of(row, slots_, 5) / kStep);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Schedule::Table& table = schedule.tables.at(rows[i].table);
      require(messages_[i] <= table.degree, "a bootstrap's input is above its degree");
      for (std::size_t function = 0; function < level.functions; ++function) {
        slots_.at(level.first_slot + function * level.count + i) =
            table_entry(table, messages_[i] + function * 16 / level.functions);
      }
    }
  }

  void compare(const Schedule& schedule, const Numbers& expected) const {
    std::size_t row = schedule.first_output_row;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      for (std::size_t place = 0; place < plan_.output_types()[i].blocks(); ++place) {
        const auto found = static_cast<int>(phase_of(schedule.rows.at(row++), slots_, 1) / kStep);
        const int wanted = detail::digit_of(expected[i], place);
        require(found == wanted, "block ", place, " of output ", i, " is ", found, ", not ",
                wanted);
      }
    }
  }

  const Formula& formula_;
  IntegerPlan plan_;
  std::vector<const Schedule*> schedules_ = detail::Access::state(plan_).candidates(1);
  std::vector<std::uint64_t> slots_;
  std::vector<std::uint64_t> messages_;
};

}  // namespace

std::string fault_on_any_input(const Formula& formula) try {
  ClearRun run(formula);
  std::uint32_t bits = 0;
  for (const IntegerType type : run.input_types()) bits += type.bits();
  require(bits <= 20, "too many inputs to try them all");
  Numbers inputs;
  for (std::uint32_t pattern = 0; pattern < 1U << bits; ++pattern) {
    inputs.clear();
    for (std::uint32_t rest = pattern; const IntegerType type : run.input_types()) {
      inputs.emplace_back(rest % (1U << type.bits()));
      rest >>= type.bits();
    }
    run.check(inputs);
  }
  return "";
} catch (const Error& error) {
  return error.what();
}

std::string fault_on_inputs(const Formula& formula, std::span<const Numbers> cases) try {
  ClearRun run(formula);
  for (const Numbers& inputs : cases) run.check(inputs);
  return "";
} catch (const Error& error) {
  return error.what();
}

std::string fault_on_random_inputs(const Formula& formula, std::size_t cases,
                                   std::mt19937_64& random) try {
  ClearRun run(formula);
  while (cases-- > 0) run.check(random_inputs(run.input_types(), random));
  return "";
} catch (const Error& error) {
  return error.what();
}

Formula single_operation(IntegerOperation operation, IntegerType type,
                         const std::optional<ClearOperand>& clear) {
  Formula formula;
  std::vector<std::size_t> operands;
  for (const IntegerType operand : operand_types(operation, type)) {
    operands.push_back(clear && clear->position == operands.size()
                           ? formula.constant(operand, wrap(clear->number, operand))
                           : formula.input(operand));
  }
  formula.output(formula.apply(operation, operands));
  return formula;
}

}  // namespace cistern::test
