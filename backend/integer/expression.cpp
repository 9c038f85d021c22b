#include <algorithm>
#include <atomic>

#include "backend/integer/expression_steps.hpp"
#include "backend/integer/radix.hpp"
#include "backend/support/access.hpp"
#include "backend/support/text.hpp"

namespace cistern {
namespace {

using detail::Access;
using detail::Digits;
using detail::ExpressionSteps;
using detail::is_shift;
using detail::Radix;
using detail::require;
using Kind = ExpressionSteps::Kind;
using enum IntegerOperation;

constexpr std::size_t kMostSteps = 1 << 16;

constexpr auto kNames = std::to_array<std::string_view>(
    {"add",  "sub",  "neg", "mul", "div", "rem", "and", "or", "xor", "not", "shl",   "shr",
     "rotl", "rotr", "eq",  "ne",  "lt",  "le",  "gt",  "ge", "min", "max", "select"});
static_assert(kNames.size() == static_cast<std::size_t>(kSelect) + 1);

bool is_comparison(IntegerOperation operation) { return operation >= kEq && operation <= kGe; }
bool takes_booleans(IntegerOperation operation) {
  return (operation >= kAnd && operation <= kNot) || operation == kEq || operation == kNe ||
         operation == kSelect;
}

IntegerType result_type(IntegerOperation operation, std::span<const IntegerType> types) {
  const std::string_view name = operation_name(operation);
  if (operation == kSelect) {
    require(types.front().is_boolean(), "select needs a bool as its first operand, not ",
            types.front().name());
    types = types.subspan(1);
  }
  const IntegerType type = types.front();
  require(!type.is_boolean() || takes_booleans(operation), name, " needs integers, not bool");
  if (is_shift(operation)) {
    require(!types.back().is_signed() && !types.back().is_boolean(), name,
            " needs an unsigned integer as its amount, not ", types.back().name());
  } else {
    require(types.back() == type, name, " needs operands of one type, not ", type.name(), " and ",
            types.back().name());
  }
  return is_comparison(operation) ? IntegerType::boolean() : type;
}

std::uint32_t step_of(const ExpressionSteps& expression, Expression::Value value) {
  const auto step = static_cast<std::uint32_t>(value.id);
  require(value.id >> 32 == expression.serial && step < expression.steps.size(),
          "a value was not made by this expression");
  return step;
}

Expression::Value add_step(ExpressionSteps& expression, ExpressionSteps::Step step) {
  require(expression.steps.size() < kMostSteps, "an expression has at most ", kMostSteps, " steps");
  expression.steps.push_back(std::move(step));
  return {std::uint64_t{expression.serial} << 32 | (expression.steps.size() - 1)};
}

// `type` is that of `left`. With one operand, `right` is the same.
Digits build(Radix& radix, IntegerOperation operation, IntegerType type, const Digits& left,
             const Digits& right) {
  using Shift = Radix::Shift;
  const bool is_signed = type.is_signed();
  const int ones = type.is_boolean() ? 1 : detail::kLargestDigit;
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
    case kShl: return radix.shift(Shift::kLeft, left, right);
    case kShr: return radix.shift(is_signed ? Shift::kSignedRight : Shift::kRight, left, right);
    case kRotl: return radix.shift(Shift::kRotateLeft, left, right);
    case kRotr: return radix.shift(Shift::kRotateRight, left, right);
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

// Any step but an input. `values` are the results of the steps before it.
Digits build(Radix& radix, const ExpressionSteps& expression, const ExpressionSteps::Step& step,
             const std::vector<Digits>& values) {
  if (step.kind == Kind::kConstant) {
    Digits digits(step.type.blocks());
    for (std::size_t i = 0; i < digits.size(); ++i) digits[i] = detail::digit_of(step.number, i);
    return digits;
  }
  const IntegerType type = expression.steps[step.operands.front()].type;
  const Digits& first = values[step.operands.front()];
  const Digits& last = values[step.operands.back()];
  if (step.kind == Kind::kCast) {
    if (step.type.is_boolean()) return {radix.any_set(first)};
    return radix.resize(first, step.type.blocks(), type.is_signed());
  }
  if (step.operation == kSelect) return radix.select(first.front(), values[step.operands[1]], last);
  if ((step.operation == kRotl || step.operation == kRotr) &&
      expression.steps[step.operands.back()].kind == Kind::kConstant) {
    return build(radix, step.operation, type, first, detail::constant_modulo(last, type.bits()));
  }
  return build(radix, step.operation, type, first, last);
}

}  // namespace

std::span<const IntegerOperation> integer_operations() {
  static constexpr auto kAll = [] {
    std::array<IntegerOperation, kNames.size()> all{};
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<IntegerOperation>(i);
    return all;
  }();
  return kAll;
}

std::string_view operation_name(IntegerOperation operation) {
  const auto index = static_cast<std::size_t>(operation);
  require(index < kNames.size(), "there is no operation number ", static_cast<int>(operation));
  return kNames[index];
}

IntegerOperation parse_operation(std::string_view name) {
  const auto* const found = std::ranges::find(kNames, name);
  if (found != kNames.end()) return static_cast<IntegerOperation>(found - kNames.begin());
  throw InvalidArgument(
      detail::concat("unknown operation ", detail::quote(name),
                     "; valid operations: ", detail::join({kNames.begin(), kNames.end()})));
}

std::size_t operand_count(IntegerOperation operation) {
  if (operation == kNeg || operation == kNot) return 1;
  return operation == kSelect ? 3 : 2;
}

Expression::Expression() : state_(std::make_unique<ExpressionSteps>()) {
  static std::atomic<std::uint32_t> made = 0;
  state_->serial = ++made;
}

Expression::Expression(Expression&& other) noexcept = default;
Expression& Expression::operator=(Expression&& other) noexcept = default;
Expression::~Expression() = default;

Expression::Value Expression::input(IntegerType type) {
  return add_step(Access::state(*this), {Kind::kInput, type});
}

Expression::Value Expression::constant(IntegerType type, const ClearInteger& number) {
  detail::require_fits(number, type);
  return add_step(Access::state(*this), {.kind = Kind::kConstant, .type = type, .number = number});
}

Expression::Value Expression::apply(IntegerOperation operation, std::span<const Value> operands) {
  ExpressionSteps& expression = Access::state(*this);
  const std::size_t count = operand_count(operation);
  require(operands.size() == count, operation_name(operation), " takes ", count,
          count == 1 ? " operand, not " : " operands, not ", operands.size());
  std::vector<std::uint32_t> steps;
  std::vector<IntegerType> types;
  for (const Value operand : operands) {
    steps.push_back(step_of(expression, operand));
    types.push_back(type(operand));
  }
  return add_step(expression, {Kind::kOperation, result_type(operation, types), operation, steps});
}

Expression::Value Expression::cast(Value value, IntegerType type) {
  ExpressionSteps& expression = Access::state(*this);
  return add_step(expression,
                  {.kind = Kind::kCast, .type = type, .operands = {step_of(expression, value)}});
}

void Expression::output(Value value) {
  ExpressionSteps& expression = Access::state(*this);
  require(expression.outputs.size() < kMostSteps, "an expression has at most ", kMostSteps,
          " outputs");
  expression.outputs.push_back(step_of(expression, value));
}

IntegerType Expression::type(Value value) const {
  const ExpressionSteps& expression = Access::state(*this);
  return expression.steps[step_of(expression, value)].type;
}

detail::Schedule detail::compile(const ExpressionSteps& expression, CarryMethod method) {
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
  return make_schedule(circuit, outputs);
}

}  // namespace cistern
