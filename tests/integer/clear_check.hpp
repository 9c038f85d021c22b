#pragma once

#include <optional>
#include <string>

#include "tests/integer/reference.hpp"

// These run every schedule of a plan as the kernels would, but on clear phases, and check each
// bootstrap's degree and noise level on the way. They return the first fault, or an empty string.
namespace cistern::test {

// The inputs have 20 bits at most, together.
std::string fault_on_any_input(const Formula& formula);
std::string fault_on_inputs(const Formula& formula, std::span<const Numbers> cases);
std::string fault_on_random_inputs(const Formula& formula, std::size_t cases,
                                   std::mt19937_64& random);

inline IntegerType type(const char* name) { return IntegerType::parse(name); }

struct ClearOperand {
  std::size_t position;
  ClearInteger number;
};

Formula single_operation(IntegerOperation operation, IntegerType type,
                         const std::optional<ClearOperand>& clear = std::nullopt);

}  // namespace cistern::test
