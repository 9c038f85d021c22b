#pragma once

#include <cistern/integer.hpp>

#include "backend/integer/schedule.hpp"

namespace cistern::detail {

struct ExpressionSteps {
  static constexpr std::size_t kMostSteps = 1 << 16;

  enum class Kind {
    kInput,
    kConstant,
    kCast,
    kOperation,
    kOverflowing,  // the digits and then the flag; only the two steps after it may read it
    kLastBlock,
    kSum,
    kIsIn,
    kTable,  // applies the words of `number` to each block
  };

  struct Step {
    Kind kind;
    IntegerType type;
    IntegerOperation operation = {};
    std::vector<std::uint32_t> operands = {};  // earlier steps
    ClearInteger number = {};

    // Empty if the step is not worth naming.
    [[nodiscard]] std::string profile_name() const;
  };

  std::uint32_t serial;  // the upper half of its values' ids
  std::vector<Step> steps;
  std::vector<std::uint32_t> outputs;
};

// Rotations too: the last operand is an amount, with a type of its own.
inline bool is_shift(IntegerOperation operation) {
  return operation >= IntegerOperation::kShl && operation <= IntegerOperation::kRotr;
}

inline bool is_comparison(IntegerOperation operation) {
  return operation >= IntegerOperation::kEq && operation <= IntegerOperation::kGe;
}

// Replaces each block by its entry of `table`. The entries that a block can reach must fit it.
Expression::Value apply_table(Expression& expression, Expression::Value value,
                              const std::array<std::uint64_t, 4>& table);

// lowering.cpp
Schedule compile(const ExpressionSteps& expression, CarryMethod method, CardUse use);

// numbers.cpp
int digit_of(const ClearInteger& number, std::size_t place);
// Whether a number of type `from` is also one of `to`.
bool converts(const ClearInteger& number, IntegerType from, IntegerType to);
bool is_negative(const ClearInteger& number, IntegerType type);
void require_fits(const ClearInteger& number, IntegerType type);
void require_integer_parameters(const Parameters& parameters);
// Refuses blocks that are known to be of another type.
void require_type(std::optional<IntegerType> known, IntegerType wanted, std::string_view name);
// How many values of `type` there are in `blocks` ciphertexts.
std::size_t count_values(std::size_t blocks, IntegerType type, std::string_view name);

}  // namespace cistern::detail
