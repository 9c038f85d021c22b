#pragma once

#include <cistern/integer.hpp>

#include "backend/integer/schedule.hpp"

namespace cistern::detail {

struct ExpressionSteps {
  enum class Kind { kInput, kConstant, kCast, kOperation };

  struct Step {
    Kind kind;
    IntegerType type;
    IntegerOperation operation = {};
    std::vector<std::uint32_t> operands = {};  // earlier steps
    ClearInteger number = {};
  };

  std::uint32_t serial;  // the upper half of its values' ids
  std::vector<Step> steps;
  std::vector<std::uint32_t> outputs;
};

// Rotations too: the last operand is an amount, with a type of its own.
inline bool is_shift(IntegerOperation operation) {
  return operation >= IntegerOperation::kShl && operation <= IntegerOperation::kRotr;
}

Schedule compile(const ExpressionSteps& expression, CarryMethod method);

// numbers.cpp
int digit_of(const ClearInteger& number, std::size_t place);
void require_fits(const ClearInteger& number, IntegerType type);
void require_integer_parameters(const Parameters& parameters);
// How many values of `type` there are in `blocks` ciphertexts.
std::size_t count_values(std::size_t blocks, IntegerType type, std::string_view name);

}  // namespace cistern::detail
