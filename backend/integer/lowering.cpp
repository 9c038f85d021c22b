// Turns an expression's steps into a circuit.

#include "backend/integer/expression_steps.hpp"
#include "backend/integer/radix.hpp"

namespace cistern::detail {
namespace {

using Kind = ExpressionSteps::Kind;
using enum IntegerOperation;

// `type` is that of `left`. With one operand, `right` is the same.
Digits build(Radix& radix, IntegerOperation operation, IntegerType type, const Digits& left,
             const Digits& right) {
  const bool is_signed = type.is_signed();
  const int ones = type.is_boolean() ? 1 : kLargestDigit;
  // clang-format off
  switch (operation) {
    case kAdd: return radix.add(left, right);
    case kSub: return radix.subtract(left, right);
    case kNeg: return radix.subtract(Digits(left.size()), left);
    case kMul: return radix.multiply(left, right, left.size());
    case kDiv: return radix.divide(left, right, is_signed).quotient;
    case kRem: return radix.divide(left, right, is_signed).remainder;
    case kAnd: return radix.digitwise(left, right, std::bit_and<>());
    case kOr: return radix.digitwise(left, right, std::bit_or<>());
    case kXor: return radix.digitwise(left, right, std::bit_xor<>());
    case kNot: return radix.digitwise(left, Digits(left.size(), ones), std::bit_xor<>());
    case kShl: return radix.shift(Radix::Shift::kLeft, left, right);
    case kShr: return radix.shift(is_signed ? Radix::Shift::kSignedRight : Radix::Shift::kRight, left, right);
    case kRotl: return radix.shift(Radix::Shift::kRotateLeft, left, right);
    case kRotr: return radix.shift(Radix::Shift::kRotateRight, left, right);
    case kEq: return {1 - radix.differ(left, right)};
    case kNe: return {radix.differ(left, right)};
    case kLt: return {1 - radix.at_least(left, right, is_signed)};
    case kLe: return {radix.at_least(right, left, is_signed)};
    case kGt: return {1 - radix.at_least(right, left, is_signed)};
    case kGe: return {radix.at_least(left, right, is_signed)};
    case kMin: return radix.select(radix.at_least(left, right, is_signed), right, left);
    case kMax: return radix.select(radix.at_least(left, right, is_signed), left, right);
    case kSelect: break;
  }
  // clang-format on
  throw Error("select has three operands");
}

Digits build_operation(Radix& radix, const ExpressionSteps& expression,
                       const ExpressionSteps::Step& step, const std::vector<Digits>& operands) {
  const IntegerType type = expression.steps[step.operands.front()].type;
  const Digits& first = operands.front();
  const Digits& last = operands.back();
  if (step.operation == kSelect) return radix.select(first.front(), operands[1], last);
  if ((step.operation == kRotl || step.operation == kRotr) &&
      expression.steps[step.operands.back()].kind == Kind::kConstant) {
    return build(radix, step.operation, type, first, constant_modulo(last, type.bits()));
  }
  return build(radix, step.operation, type, first, last);
}

Digits build_overflowing(Radix& radix, const ExpressionSteps::Step& step, const Digits& left,
                         const Digits& right) {
  const bool is_signed = step.type.is_signed();
  if (step.operation == kMul) return radix.overflowing_multiply(left, right, is_signed);
  return step.operation == kAdd ? radix.overflowing_add(left, right, is_signed)
                                : radix.overflowing_subtract(left, right, is_signed);
}

// Any step but an input. `values` are the results of the steps before it.
Digits build(Radix& radix, const ExpressionSteps& expression, const ExpressionSteps::Step& step,
             const std::vector<Digits>& values) {
  std::vector<Digits> operands;
  for (const std::uint32_t operand : step.operands) operands.push_back(values[operand]);
  switch (step.kind) {
    case Kind::kOperation:
      return build_operation(radix, expression, step, operands);
    case Kind::kCast:
      if (step.type.is_boolean()) return {radix.any_set(operands[0])};
      return radix.resize(operands[0], step.type.blocks(),
                          expression.steps[step.operands[0]].type.is_signed());
    case Kind::kOverflowing:
      return build_overflowing(radix, step, operands[0], operands[1]);
    case Kind::kLastBlock:
      return {operands[0].back()};
    case Kind::kSum:
      return radix.sum(operands);
    case Kind::kIsIn:
      return {radix.is_in(operands[0], std::span(operands).subspan(1))};
    case Kind::kTable:
      return radix.digitwise(operands[0], Digits(operands[0].size()), [&](int digit, int) {
        return static_cast<int>(step.number.words.at(digit));
      });
    case Kind::kInput:
    case Kind::kConstant:
      break;
  }
  Digits digits(step.type.blocks());
  for (std::size_t i = 0; i < digits.size(); ++i) digits[i] = digit_of(step.number, i);
  return digits;
}

}  // namespace

Schedule compile(const ExpressionSteps& expression, CarryMethod method, CardUse use) {
  const auto& steps = expression.steps;
  Circuit circuit;
  std::vector<Digits> values(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind != Kind::kInput) continue;
    values[i].resize(steps[i].type.blocks());
    for (RadixBlock& block : values[i]) {
      block = circuit.input(steps[i].type.is_boolean() ? 1 : kLargestDigit);
    }
  }
  Radix radix(circuit, method);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind != Kind::kInput) values[i] = build(radix, expression, steps[i], values);
  }
  Digits outputs;
  for (const std::uint32_t step : expression.outputs) {
    outputs.insert(outputs.end(), values[step].begin(), values[step].end());
  }
  return make_schedule(circuit, outputs, use);
}

}  // namespace cistern::detail
