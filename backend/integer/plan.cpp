// Runs a schedule: for each level a linear step, a keyswitch and a bootstrap.

#include "backend/context/operand_checks.hpp"
#include "backend/integer/compiled_plans.hpp"
#include "backend/kernels/kernels.hpp"
#include "backend/memory/pool_stream.hpp"
#include "backend/support/access.hpp"
#include "backend/support/profiling.hpp"
#include "backend/support/text.hpp"

namespace cistern {
namespace detail {
namespace {

// The scratch memory for some members of a batch. A slot holds one ciphertext of each
// member, so that a level's results lie back to back however large the batch is.
class Runner {
 public:
  Runner(const CompiledPlans& plans, CompiledPlans::Choice choice, const Context& context,
         const DeviceKey& key, Stream& stream, PlanTables tables)
      : plans_(plans),
        schedule_(*choice.schedule),
        kernels_(Access::state(context)),
        key_(Access::state(key)),
        stream_(stream),
        shape_(key_.shape),
        resident_(plans.resident(schedule_, *device_stream(stream).device, shape_,
                                 tables == PlanTables::kInPool ? &stream : nullptr)),
        slots_(allocate(choice.members * schedule_.slots, shape_.output_dimension() + 1)),
        sums_(allocate(choice.members * schedule_.widest_level, shape_.output_dimension() + 1)),
        switched_(allocate(choice.members * schedule_.widest_level, shape_.lwe_dimension + 1)),
        table_indexes_(allocate(choice.members * schedule_.widest_level, 1)) {}

  void run_pass(std::span<const DeviceCiphertexts* const> inputs,
                std::span<DeviceCiphertexts> outputs, std::size_t first_member,
                std::uint32_t members) {
    members_ = members;
    std::uint32_t slot = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::uint32_t blocks = plans_.input_types()[i].blocks();
      linear(resident_.copy_rows, blocks, by_member(*inputs[i], first_member, blocks),
             by_slot(slots_, slot));
      slot += blocks;
    }
    for (const Schedule::Level& level : schedule_.levels) run_level(level);
    const LinearRow* rows = resident_.rows + schedule_.first_output_row;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::uint32_t blocks = plans_.output_types()[i].blocks();
      linear(rows, blocks, by_slot(slots_), by_member(outputs[i], first_member, blocks));
      rows += blocks;
    }
  }

 private:
  static std::uint64_t* words(const Buffer& buffer) {
    return static_cast<std::uint64_t*>(buffer.data());
  }

  Buffer allocate(std::size_t count, std::size_t words_each) {
    return stream_.allocate(count * words_each * sizeof(std::uint64_t));
  }

  [[nodiscard]] std::size_t stride() const { return shape_.output_dimension() + 1; }

  [[nodiscard]] CiphertextGrid by_slot(const Buffer& buffer, std::size_t first_slot = 0) const {
    return {words(buffer) + first_slot * members_ * stride(), members_ * stride(), stride()};
  }

  [[nodiscard]] CiphertextGrid by_member(const DeviceCiphertexts& values, std::size_t first_member,
                                         std::size_t blocks) const {
    return {values.data() + first_member * blocks * stride(), stride(), blocks * stride()};
  }

  void linear(const LinearRow* rows, std::uint32_t count, CiphertextGrid from, CiphertextGrid to,
              std::uint64_t* table_indexes = nullptr) {
    const ProfileRange range("linear", count * members_);
    kernels_.linear({shape_.output_dimension(), rows, count, members_, from, to, table_indexes},
                    stream_);
  }

  void run_level(const Schedule::Level& level) {
    const std::uint32_t count = level.count * members_;
    const ProfileRange range("level", count);
    linear(resident_.rows + level.first_row, level.count, by_slot(slots_), by_slot(sums_),
           words(table_indexes_));
    {
      const ProfileRange step("keyswitch", count);
      kernels_.keyswitch(
          key_.keyswitch_call({words(sums_), nullptr}, {words(switched_), nullptr}, count),
          stream_);
    }
    const ProfileRange step("bootstrap", count);
    kernels_.bootstrap(
        key_.bootstrap_call({words(switched_), nullptr},
                            {by_slot(slots_, level.first_slot).words, nullptr}, resident_.tables,
                            words(table_indexes_), count, level.functions),
        stream_);
  }

  const CompiledPlans& plans_;
  const Schedule& schedule_;
  const Kernels& kernels_;
  const ResidentKey& key_;
  Stream& stream_;
  BootstrapShape shape_;
  CompiledPlans::Resident resident_;
  Buffer slots_;
  Buffer sums_;
  Buffer switched_;
  Buffer table_indexes_;
  std::uint32_t members_ = 0;
};

std::size_t checked_batch(const CompiledPlans& plans, DeviceId device, const DeviceKey& key,
                          std::span<const DeviceCiphertexts* const> inputs) {
  require_on(device, key.device(), "the key");
  require_integer_parameters(key.parameters());
  std::vector<CompiledPlans::Input> checked;
  for (const DeviceCiphertexts* const input : inputs) {
    require(input != nullptr, "input ", checked.size(), " is null");
    require_on(device, input->device(), "an input");
    require_input_dimension(checked.size(), input->dimension(), key.parameters().large_dimension());
    checked.push_back({input->count(), input->integer_type()});
  }
  return plans.checked_batch(checked);
}

struct Operands {
  std::span<const DeviceCiphertexts* const> inputs;
  std::span<DeviceCiphertexts> outputs;
  std::size_t batch;
};

void run_passes(const CompiledPlans& plans, const Context& context, const DeviceKey& key,
                Operands operands, Stream& stream, PlanTables tables, std::size_t other_callers) {
  const auto [inputs, outputs, batch] = operands;
  // A quarter of the room is left for the kernels' own scratch memory, and for other callers.
  const std::size_t ciphertext_bytes =
      (key.parameters().large_dimension() + 1) * sizeof(std::uint64_t);
  const std::size_t room = Access::state(stream).pool().room_under_cap() / 4 * 3 / ciphertext_bytes;
  auto choice = plans.choose(context.device(), batch, room, other_callers);
  for (std::size_t first = 0; first < batch;) {
    try {
      Runner runner(plans, choice, context, key, stream, tables);
      for (; first < batch; first += choice.members) {
        runner.run_pass(inputs, outputs, first, std::min(choice.members, batch - first));
      }
    } catch (const OutOfMemory&) {
      // Nothing tells beforehand how much a card has left. A pass changes no input, so it can be
      // begun again.
      const auto smaller =
          plans.choose(context.device(), batch - first, choice.scratch / 2, other_callers);
      if (smaller.scratch >= choice.scratch) throw;
      choice = smaller;
    }
  }
}

}  // namespace

std::vector<DeviceCiphertexts> run_plan(const CompiledPlans& plans, const Context& context,
                                        const DeviceKey& key,
                                        std::span<const DeviceCiphertexts* const> inputs,
                                        Stream& stream, PlanTables tables) {
  const std::size_t batch = checked_batch(plans, context.device().id, key, inputs);
  const ProfileRange range(plans.name().c_str(), batch);
  std::vector<DeviceCiphertexts> outputs;
  for (const IntegerType type : plans.output_types()) {
    outputs.push_back(
        context.allocate(key.parameters().large_dimension(), batch * type.blocks(), stream));
    outputs.back().set_integer_type(type);
  }
  if (batch == 0) return outputs;

  const Schedule& any = plans.schedules().front();
  const auto run = [&](std::size_t other_callers) {
    run_passes(plans, context, key, {inputs, outputs, batch}, stream, tables, other_callers);
  };
  const std::size_t usual_level = 1 + any.first_output_row / (1 + any.levels.size());
  Access::state(context).among_callers(stream, batch * usual_level, std::ref(run));
  return outputs;
}

}  // namespace detail

using detail::Access;

IntegerPlan::IntegerPlan(const Expression& expression, PlanStrategy strategy)
    : state_(detail::share<detail::CompiledPlans>(Access::state(expression), strategy)) {}

std::span<const IntegerType> IntegerPlan::input_types() const {
  return Access::state(*this).input_types();
}

std::span<const IntegerType> IntegerPlan::output_types() const {
  return Access::state(*this).output_types();
}

PlanCost IntegerPlan::cost(const DeviceInfo& device, std::size_t batch) const {
  const detail::Schedule& schedule = *Access::state(*this).choose(device, batch).schedule;
  return {schedule.levels.size(), schedule.first_output_row};
}

std::vector<DeviceCiphertexts> IntegerPlan::run(const Context& context, const DeviceKey& key,
                                                std::span<const DeviceCiphertexts* const> inputs,
                                                Stream& stream) const {
  return detail::run_plan(Access::state(*this), context, key, inputs, stream,
                          detail::PlanTables::kOutsidePool);
}

}  // namespace cistern
