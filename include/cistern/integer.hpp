#pragma once

// Encrypted integers: docs/integers.md. An integer is a run of ciphertexts, one for each two bits,
// least significant first, and a batch is such runs back to back. They need a 2_2 parameter set.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cistern/context.hpp>
#include <cistern/integer_type.hpp>

namespace cistern {

namespace detail {
class CompiledPlans;
struct ExpressionSteps;
}  // namespace detail

/// A clear number: 256 bits of two's complement, least significant word first.
struct ClearInteger {
  std::array<std::uint64_t, 4> words{};

  constexpr ClearInteger() = default;
  template <std::integral Number>
  constexpr ClearInteger(Number number) {
    if constexpr (std::signed_integral<Number>) words.fill(number < 0 ? UINT64_MAX : 0);
    words[0] = static_cast<std::uint64_t>(number);
  }

  /// Reads a decimal or 0x number with an optional minus, or true or false. It must fit `type`.
  static ClearInteger parse(std::string_view text, IntegerType type);
  /// In decimal, as a value of `type`.
  [[nodiscard]] std::string to_string(IntegerType type) const;

  friend constexpr bool operator==(const ClearInteger&, const ClearInteger&) = default;
};

/// Operands have one type, which is also the result's, unless noted. Arithmetic wraps. Booleans
/// take only the bitwise operations, kEq, kNe and kSelect.
enum class IntegerOperation {
  kAdd,
  kSub,
  kNeg,
  kMul,
  kDiv,  ///< Rounds toward zero. By zero: all ones, or 1 if the dividend is negative.
  kRem,  ///< Has the dividend's sign. By zero: the dividend.
  kAnd,
  kOr,
  kXor,
  kNot,
  kShl,  ///< The amount of a shift or rotation is an unsigned integer of any width.
  kShr,  ///< Keeps the sign. A shift by the width or more moves every bit out.
  kRotl,
  kRotr,
  kEq,  ///< This and the next five give a boolean.
  kNe,
  kLt,
  kLe,
  kGt,
  kGe,
  kMin,
  kMax,
  kSelect,  ///< A boolean, the value if it is true, and the value if it is false.
};

std::span<const IntegerOperation> integer_operations();
/// "add", "shl", "select" and so on.
std::string_view operation_name(IntegerOperation operation);
IntegerOperation parse_operation(std::string_view name);
std::size_t operand_count(IntegerOperation operation);

/// A computation on integers, described step by step. Nothing is computed here. Operands that do
/// not match are refused with `InvalidArgument`, which names their types.
class Expression {
 public:
  /// The result of a step. It means something only to the expression that made it.
  struct Value {
    std::uint64_t id = 0;
  };

  struct Overflowing {
    Value value;     ///< Wrapped, as `apply` gives it.
    Value overflow;  ///< A boolean: whether the true result does not fit the type.
  };

  Expression();
  Expression(Expression&& other) noexcept;
  Expression& operator=(Expression&& other) noexcept;
  ~Expression();

  /// The next encrypted operand.
  Value input(IntegerType type);
  /// A clear operand, which must fit `type`. Plans skip the work that it makes needless.
  Value constant(IntegerType type, const ClearInteger& number);
  /// A comparison also takes a constant of another integer type, and compares the two numbers.
  Value apply(IntegerOperation operation, std::span<const Value> operands);
  Value apply(IntegerOperation operation, std::initializer_list<Value> operands) {
    return apply(operation, std::span(operands.begin(), operands.size()));
  }
  /// For kAdd, kSub and kMul.
  Overflowing overflowing(IntegerOperation operation, Value left, Value right);
  /// The wrapped sum of one or more integers of one type. It takes fewer levels than adding them.
  Value sum(std::span<const Value> terms);
  /// A boolean: whether `value` equals any of the candidates, which have its type.
  Value is_in(Value value, std::span<const Value> candidates);
  /// Truncates, or extends by the sign of `value`'s type. To a boolean: whether it is not zero.
  Value cast(Value value, IntegerType type);
  /// Makes `value` the next result.
  void output(Value value);

  [[nodiscard]] IntegerType type(Value value) const;

 private:
  friend struct detail::Access;
  std::unique_ptr<detail::ExpressionSteps> state_;
};

enum class PlanStrategy {
  kAutomatic,   ///< What suits the device, its load and the size of the batch.
  kLatency,     ///< Few levels.
  kThroughput,  ///< Few bootstraps.
  kBalanced,    ///< In between.
};

/// What a plan does for each member of a batch.
struct PlanCost {
  std::size_t levels = 0;
  std::size_t bootstraps = 0;
};

/// An expression compiled to levels of bootstraps. It is thread-safe, serves any key and device,
/// and keeps its tables on each device that it has run on: make it once. Copies share all that,
/// and destroying the last waits for those devices' pending work.
class IntegerPlan {
 public:
  /// The expression needs at least one output. With no input, a run gives one value of each.
  explicit IntegerPlan(const Expression& expression,
                       PlanStrategy strategy = PlanStrategy::kAutomatic);

  [[nodiscard]] std::span<const IntegerType> input_types() const;
  [[nodiscard]] std::span<const IntegerType> output_types() const;
  /// The cost of a batch of this size on a device that does nothing else.
  [[nodiscard]] PlanCost cost(const DeviceInfo& device, std::size_t batch = 1) const;

  /// Returns one batch for each output, without waiting for the stream. The inputs hold equally
  /// many values. Their blocks must be like fresh ciphertexts, with no carry and no more noise than
  /// a bootstrap leaves, and those of the outputs are.
  [[nodiscard]] CISTERN_DETAIL_GIVES_TYPES std::vector<DeviceCiphertexts> run(
      const Context& context, const DeviceKey& key,
      std::span<const DeviceCiphertexts* const> inputs, Stream& stream) const;
  [[nodiscard]] std::vector<DeviceCiphertexts> run(
      const Context& context, const DeviceKey& key,
      std::initializer_list<const DeviceCiphertexts*> inputs, Stream& stream) const {
    return run(context, key, std::span(inputs.begin(), inputs.size()), stream);
  }

 private:
  friend struct detail::Access;
  std::shared_ptr<const detail::CompiledPlans> state_;
};

/// Each number must fit `type`.
CISTERN_DETAIL_GIVES_TYPES Ciphertexts encrypt_integers(const ClientKey& key, IntegerType type,
                                                        std::span<const ClearInteger> numbers);
/// Refuses a block that holds a carry, as one under another key soon does.
std::vector<ClearInteger> decrypt_integers(const ClientKey& key, IntegerType type,
                                           const Ciphertexts& blocks);

}  // namespace cistern
