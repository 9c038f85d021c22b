#include "backend/integer/compiled_plans.hpp"

#include <algorithm>

#include "backend/device/card.hpp"
#include "backend/memory/device_stream.hpp"
#include "backend/memory/pool_stream.hpp"
#include "backend/support/access.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/profiling.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

// 2 GiB of ciphertexts of the usual size. One member of a batch may need more.
constexpr std::size_t kScratchCiphertexts = std::size_t{1} << 17;
constexpr std::uint32_t kMostBlocks = 128;

std::vector<CarryMethod> methods_of(PlanStrategy strategy) {
  if (strategy == PlanStrategy::kLatency) return {CarryMethod::kLookAhead};
  if (strategy == PlanStrategy::kThroughput) return {CarryMethod::kRipple};
  if (strategy == PlanStrategy::kBalanced) return {CarryMethod::kSkip};
  return {CarryMethod::kLookAhead, CarryMethod::kSkip, CarryMethod::kRipple};
}

// Only for comparing schedules, which IntegerPlan::cost does without a key or kernels. A GPU's
// figures are the clocks of one step of multibit4_2_2.
double level_time(const DeviceInfo& device, std::size_t bootstraps) {
  if (device.id.is_host()) {
    return static_cast<double>(divide_up<std::size_t>(bootstraps, std::max(device.processors, 1)));
  }
  const Card card = card_of(device);
  const bool tuned = card.architecture >= 90;
  const double alone = card.clocks(tuned ? 3000 : 4500, 70'000);  // the serial part, on two SMs
  const double each = card.clocks(tuned ? 11'200 : 14'000, 400'000);
  const double wave = card.clocks(tuned ? 43'000 : 56'000, 4 * 400'000);
  const std::size_t waves = bootstraps / (4 * card.multiprocessors);
  const std::size_t rest = bootstraps % (4 * card.multiprocessors);
  const double load = static_cast<double>(rest) / card.multiprocessors;
  return wave * static_cast<double>(waves) + (rest > 0 ? std::min(alone + each * load, wave) : 0);
}

double lone_time(const DeviceInfo& device, const Schedule& schedule, std::size_t members) {
  double time = 0;
  for (const Schedule::Level& level : schedule.levels)
    time += level_time(device, level.count * members);
  return time;
}

// For `callers` who run the schedule at once on a GPU, in turns. Their levels overlap, and each
// ciphertext gets a multiprocessor at most, so that a level takes a whole turn however small it is.
double shared_time(const DeviceInfo& device, const Schedule& schedule, std::size_t members,
                   std::size_t callers) {
  const auto bootstraps = static_cast<double>(callers * members * schedule.first_output_row);
  return std::max(static_cast<double>(schedule.levels.size()), bootstraps / device.processors);
}

std::vector<std::uint64_t> table_words(const Schedule& schedule, const BootstrapShape& shape) {
  const std::uint32_t size = shape.polynomial_size;
  const std::uint32_t box = size / kPlaintextModulus;
  std::vector<std::uint64_t> words;
  std::vector<std::uint64_t> boxes(size);
  for (const Schedule::Table& table : schedule.tables) {
    for (std::uint32_t i = 0; i < size; ++i) {
      boxes[i] = std::uint64_t{table.half_steps[i / box]} << kHalfStepShift;
    }
    words.resize(words.size() + shape.output_dimension());
    for (std::uint32_t i = 0; i < size; ++i) {
      words.push_back(coefficient_at(boxes.data(), size, i + box / 2));
    }
  }
  return words;
}

const PoolCore* pool_of(const Stream* stream) {
  return stream != nullptr ? &Access::state(*stream).pool() : nullptr;
}

}  // namespace

void require_strategy(PlanStrategy strategy) {
  require(strategy >= PlanStrategy::kAutomatic && strategy <= PlanStrategy::kBalanced,
          "there is no plan strategy number ", static_cast<int>(strategy));
}

CompiledPlans::CompiledPlans(const ExpressionSteps& expression, PlanStrategy strategy) {
  require_strategy(strategy);
  const ProfileRange range("compile plan", expression.steps.size());
  std::vector<std::string> operations;
  for (const ExpressionSteps::Step& step : expression.steps) {
    if (step.kind == ExpressionSteps::Kind::kInput) input_types_.push_back(step.type);
    const std::string name = step.profile_name();
    if (!name.empty() && std::ranges::count(operations, name) == 0) operations.push_back(name);
  }
  name_ = concat("integer ", operations.empty() ? "cast" : join(operations, " "));
  for (const std::uint32_t step : expression.outputs) {
    output_types_.push_back(expression.steps[step].type);
  }
  require(!output_types_.empty(), "a plan needs at least one output");
  for (const CarryMethod method : methods_of(strategy)) {
    schedules_.push_back(compile(expression, method, CardUse::kAlone));
  }
  if (strategy == PlanStrategy::kAutomatic) expression_ = expression;
}

std::vector<const Schedule*> CompiledPlans::candidates(std::size_t other_callers) const {
  std::vector<const Schedule*> all;
  all.reserve(schedules_.size() + 1);
  for (const Schedule& schedule : schedules_) all.push_back(&schedule);
  if (other_callers == 0 || !expression_) return all;
  const std::scoped_lock lock(mutex_);
  if (!shared_schedule_) {
    const ProfileRange range("compile plan", expression_->steps.size());
    shared_schedule_ = compile(*expression_, CarryMethod::kLongSkip, CardUse::kShared);
  }
  all.push_back(&*shared_schedule_);
  return all;
}

std::size_t CompiledPlans::checked_batch(std::span<const Input> inputs) const {
  require(inputs.size() == input_types_.size(), "the plan takes ", input_types_.size(),
          input_types_.size() == 1 ? " input, not " : " inputs, not ", inputs.size());
  if (inputs.empty()) return 1;
  const std::size_t batch = inputs.front().blocks / input_types_.front().blocks();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    // Tested here too, so that the name is put together only for a refusal.
    if (inputs[i].type && inputs[i].type != input_types_[i])
      require_type(inputs[i].type, input_types_[i], concat("input ", i));
    if (inputs[i].blocks == batch * input_types_[i].blocks()) continue;
    const std::size_t values = count_values(inputs[i].blocks, input_types_[i], concat("input ", i));
    throw InvalidArgument(concat("the inputs must hold equally many values, but input 0 holds ",
                                 batch, " of ", input_types_.front().name(), " and input ", i,
                                 " holds ", values, " of ", input_types_[i].name()));
  }
  return batch;
}

CompiledPlans::Choice CompiledPlans::choose(const DeviceInfo& device, std::size_t batch,
                                            std::size_t room, std::size_t other_callers) const {
  batch = std::max<std::size_t>(batch, 1);
  room = std::min(room, kScratchCiphertexts);
  Choice best{};
  std::pair<std::size_t, double> best_cost;
  for (const Schedule* const candidate : candidates(other_callers)) {
    const Schedule& schedule = *candidate;
    const std::size_t each =
        std::max<std::size_t>(schedule.slots + 2 * std::size_t{schedule.widest_level}, 1);
    const std::size_t passes = divide_up(batch, std::max<std::size_t>(room / each, 1));
    const std::size_t members = divide_up(batch, passes);
    const double time = other_callers > 0
                            ? shared_time(device, schedule, members, 1 + other_callers)
                            : lone_time(device, schedule, members);
    const std::pair cost(std::max(each, room), static_cast<double>(passes) * time);
    if (best.schedule == nullptr || cost < best_cost) {
      best = {&schedule, members, members * each};
      best_cost = cost;
    }
  }
  return best;
}

CompiledPlans::Resident CompiledPlans::resident(const Schedule& schedule, Device& device,
                                                const BootstrapShape& shape, Stream* pooled) const {
  const std::scoped_lock lock(mutex_);
  for (const Upload& upload : uploads_) {
    if (upload.schedule == &schedule && upload.device == device.info().id &&
        upload.pool == pool_of(pooled) && upload.glwe_dimension == shape.glwe_dimension &&
        upload.polynomial_size == shape.polynomial_size) {
      return upload.views;
    }
  }

  const std::vector<std::uint64_t> words = table_words(schedule, shape);
  std::vector<LinearRow> rows = schedule.rows;
  for (std::uint32_t i = 0; i < kMostBlocks; ++i) rows.push_back({0, 0, 1, {{i, 1}}});
  const std::size_t table_bytes = std::span(words).size_bytes();
  const std::size_t row_bytes = std::span(rows).size_bytes();
  const ProfileRange range("upload plan", table_bytes + row_bytes);

  std::variant<DeviceMemory, Buffer> memory;
  std::optional<OwnedStream> own;
  void* address = nullptr;
  if (pooled != nullptr) {
    address = memory.emplace<Buffer>(pooled->allocate(table_bytes + row_bytes)).data();
  } else {
    address = memory.emplace<DeviceMemory>(device.allocate(table_bytes + row_bytes)).get();
    own.emplace(device, "cistern plans");
  }
  auto* const tables = static_cast<std::uint64_t*>(address);
  auto* const device_rows = reinterpret_cast<LinearRow*>(tables + words.size());
  const DeviceStream copies = own ? DeviceStream(*own) : device_stream(*pooled);
  copies.copy_to_device(tables, words.data(), table_bytes);
  copies.copy_to_device(device_rows, rows.data(), row_bytes);
  copies.synchronize();
  uploads_.push_back({&schedule,
                      device.info().id,
                      pool_of(pooled),
                      shape.glwe_dimension,
                      shape.polynomial_size,
                      std::move(memory),
                      {tables, device_rows, device_rows + schedule.rows.size()}});
  return uploads_.back().views;
}

void CompiledPlans::release_tables(const Stream& pooled) const {
  const std::scoped_lock lock(mutex_);
  uploads_.remove_if([&](const Upload& upload) { return upload.pool == pool_of(&pooled); });
}

}  // namespace cistern::detail
