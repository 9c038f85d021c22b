#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <variant>

#include "backend/device/device.hpp"
#include "backend/integer/expression_steps.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {

class PoolCore;

// The state behind an IntegerPlan: a schedule for each way to carry that its strategy allows.
class CompiledPlans {
 public:
  // A schedule's rows and tables on a device.
  struct Resident {
    const std::uint64_t* tables;
    const LinearRow* rows;
    const LinearRow* copy_rows;  // row i is slot i, unchanged
  };

  struct Input {
    std::size_t blocks;
    std::optional<IntegerType> type;
  };

  // A batch is run in passes of at most `members`, which bounds its scratch memory.
  struct Choice {
    const Schedule* schedule;
    std::size_t members;
    std::size_t scratch;  // in ciphertexts
  };

  CompiledPlans(const ExpressionSteps& expression, PlanStrategy strategy);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::span<const IntegerType> input_types() const { return input_types_; }
  [[nodiscard]] std::span<const IntegerType> output_types() const { return output_types_; }
  [[nodiscard]] std::span<const Schedule> schedules() const { return schedules_; }
  // Those that a call may take. Under the automatic strategy there is one more beside other
  // callers, which is compiled when they are first met.
  [[nodiscard]] std::vector<const Schedule*> candidates(std::size_t other_callers) const;

  // The size of the batch whose inputs hold these numbers of blocks.
  [[nodiscard]] std::size_t checked_batch(std::span<const Input> inputs) const;
  // The quickest whose scratch is at most `room` ciphertexts, or else the smallest. Other callers
  // on the GPU are taken to do the same.
  [[nodiscard]] Choice choose(const DeviceInfo& device, std::size_t batch,
                              std::size_t room = SIZE_MAX, std::size_t other_callers = 0) const;
  // Uploads on first use, and waits for that: into the pool of `pooled`, and on that stream, or
  // else outside any pool, on a stream of its own.
  [[nodiscard]] Resident resident(const Schedule& schedule, Device& device,
                                  const BootstrapShape& shape, Stream* pooled = nullptr) const;
  // Frees the uploads in this stream's pool. No work that reads them may be under way.
  void release_tables(const Stream& pooled) const;

 private:
  struct Upload {
    const Schedule* schedule;
    DeviceId device;
    const PoolCore* pool;  // or null
    std::uint32_t glwe_dimension;
    std::uint32_t polynomial_size;
    std::variant<DeviceMemory, Buffer> memory;
    Resident views;
  };

  std::string name_;
  std::vector<IntegerType> input_types_;
  std::vector<IntegerType> output_types_;
  std::vector<Schedule> schedules_;
  std::optional<ExpressionSteps> expression_;  // kept under the automatic strategy
  mutable std::mutex mutex_;
  mutable std::optional<Schedule> shared_schedule_;
  mutable std::list<Upload> uploads_;
};

// Of a group or a server.
inline constexpr std::size_t kMostDevices = 64;

void require_strategy(PlanStrategy strategy);

// Releasing tables outside the pool waits for the device. Those in the pool are freed without a
// wait, so their plan must be kept until its work has finished.
enum class PlanTables { kOutsidePool, kInPool };

// plan.cpp: what IntegerPlan::run does.
std::vector<DeviceCiphertexts> run_plan(const CompiledPlans& plans, const Context& context,
                                        const DeviceKey& key,
                                        std::span<const DeviceCiphertexts* const> inputs,
                                        Stream& stream, PlanTables tables);

inline void require_input_dimension(std::size_t input, std::uint32_t found, std::uint32_t needed) {
  require(found == needed, "input ", input, " has dimension ", found, ", but the key needs ",
          needed);
}

}  // namespace cistern::detail
