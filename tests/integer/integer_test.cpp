// Numbers, expressions and plans, checked in the clear.

#include "backend/integer/circuit.hpp"
#include "tests/integer/clear_check.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/keys.hpp"
#include "workloads/integer_work.hpp"

namespace cistern::test {
namespace {

using testing::HasSubstr;
using enum IntegerOperation;

const IntegerType kBool = IntegerType::boolean();

std::vector<IntegerType> both_signs(std::initializer_list<std::uint32_t> widths) {
  std::vector<IntegerType> types;
  for (const std::uint32_t bits : widths) {
    types.push_back(IntegerType::unsigned_integer(bits));
    types.push_back(IntegerType::signed_integer(bits));
  }
  return types;
}

std::string label(IntegerOperation operation, IntegerType of) {
  return std::string(operation_name(operation)).append(" on ").append(of.name());
}

void expect_right_for_every_clear_operand(IntegerType of) {
  for (const IntegerOperation operation : integer_operations()) {
    if (operand_count(operation) != 2) continue;
    for (std::uint32_t i = 0; i < 2U << of.bits(); ++i) {
      ASSERT_EQ(fault_on_any_input(single_operation(operation, of, {{i % 2, i / 2}})), "")
          << label(operation, of) << ", operand " << i % 2 << " = " << i / 2;
    }
  }
}

void expect_right_on_samples(IntegerOperation operation, IntegerType of, std::size_t cases,
                             std::size_t constants, Random& random) {
  EXPECT_EQ(fault_on_random_inputs(single_operation(operation, of), cases, random), "")
      << label(operation, of);
  for (std::size_t i = 0; i < constants && operand_count(operation) > 1; ++i) {
    const ClearOperand clear{(i + 1) % operand_count(operation), random_number(of, random)};
    EXPECT_EQ(fault_on_random_inputs(single_operation(operation, of, clear), cases, random), "")
        << label(operation, of) << " with " << clear.number.to_string(of);
  }
}

TEST(IntegerPlans, AreRightOnEveryInputUpTo8Bits) {
  for (const IntegerType of : both_signs({2, 4, 6, 8})) {
    for (const IntegerOperation operation : integer_operations()) {
      EXPECT_EQ(fault_on_any_input(single_operation(operation, of)), "") << label(operation, of);
    }
  }
  for (const IntegerOperation operation : {kAnd, kOr, kXor, kNot, kEq, kNe, kSelect}) {
    EXPECT_EQ(fault_on_any_input(single_operation(operation, kBool)), "")
        << label(operation, kBool);
  }
}

TEST(IntegerPlans, AreRightForEveryClearOperandUpTo6Bits) {
  for (const IntegerType of : both_signs({2, 4, 6})) expect_right_for_every_clear_operand(of);
}

TEST(IntegerPlans, AreRightOnRandomAndEdgeValuesUpTo256Bits) {
  Random random(1);
  for (const IntegerType of : both_signs({8, 12, 16, 32, 44, 64, 76, 256})) {
    for (const IntegerOperation operation : integer_operations()) {
      const bool slow = of.bits() > 64 && operation >= kMul && operation <= kRem;
      expect_right_on_samples(operation, of, slow ? 25 : 200, slow ? 1 : 4, random);
    }
  }
}

// A long skip first jumps over columns 3 to 7, which narrower types do not have.
TEST(IntegerPlans, CarryOverEveryRunOfFiveColumns) {
  std::vector<Numbers> cases;
  for (std::uint64_t pattern = 0; pattern < 2 * 7 * 7 * 7 * 7 * 7; ++pattern) {
    std::uint64_t left = pattern % 2 * 32;  // with as much on the right, a carry into column 3
    std::uint64_t right = left;
    for (std::uint64_t rest = pattern / 2, column = 3; rest > 0; rest /= 7, ++column) {
      left += (rest % 7 / 2) << 2 * column;
      right += ((rest % 7 + 1) / 2) << 2 * column;
    }
    cases.push_back({left, right});
  }
  EXPECT_EQ(fault_on_inputs(single_operation(kAdd, type("uint18")), cases), "");
}

Formula overflowing(IntegerOperation operation, IntegerType of,
                    const std::optional<ClearOperand>& clear = std::nullopt) {
  Formula formula;
  std::array<std::size_t, 2> operands{};
  for (std::size_t i = 0; i < 2; ++i) {
    operands[i] = clear && clear->position == i ? formula.constant(of, wrap(clear->number, of))
                                                : formula.input(of);
  }
  for (const std::size_t result : formula.overflowing(operation, operands[0], operands[1]))
    formula.output(result);
  return formula;
}

TEST(IntegerPlans, TellOfEveryOverflow) {
  Random random(7);
  for (const IntegerOperation operation : {kAdd, kSub, kMul}) {
    for (const IntegerType of : both_signs({2, 4, 6})) {
      EXPECT_EQ(fault_on_any_input(overflowing(operation, of)), "") << label(operation, of);
      for (std::uint32_t i = 0; i < 2U << of.bits(); ++i) {
        ASSERT_EQ(fault_on_any_input(overflowing(operation, of, {{i % 2, i / 2}})), "")
            << label(operation, of) << ", operand " << i % 2 << " = " << i / 2;
      }
    }
    for (const IntegerType of : both_signs({8, 12, 44, 64})) {
      EXPECT_EQ(fault_on_random_inputs(overflowing(operation, of), 300, random), "")
          << label(operation, of);
    }
    Formula twice;
    const std::size_t value = twice.input(type("int8"));
    for (const std::size_t result : twice.overflowing(operation, value, value))
      twice.output(result);
    EXPECT_EQ(fault_on_any_input(twice), "");
  }
}

TEST(IntegerPlans, SumManyValuesAndFindOneAmongMany) {
  Random random(8);
  for (const IntegerType of : both_signs({2, 8, 64})) {
    for (const std::size_t count : {1, 2, 3, 5, 6, 27, 100}) {
      Formula formula;
      std::vector<std::size_t> values{formula.input(of)};
      while (values.size() < count) {
        const std::uint64_t kind = random() % 8;
        values.push_back(kind == 0   ? values.back()
                         : kind == 1 ? formula.constant(of, random_number(of, random))
                                     : formula.input(of));
      }
      formula.output(formula.sum(values));
      formula.output(formula.is_in(values));
      EXPECT_EQ(fault_on_random_inputs(formula, 40, random), "") << count << " of " << of.name();
    }
  }
  for (std::uint64_t match = 0; match < 30; ++match) {
    Formula formula;
    std::vector<std::size_t> values{formula.input(type("uint8"))};
    while (values.size() < match + 2)
      values.push_back(formula.constant(type("uint8"), 7 * values.size()));
    formula.output(formula.is_in(values));
    ASSERT_EQ(fault_on_any_input(formula), "") << match;
  }
}

TEST(IntegerPlans, CompareWithAConstantOfAnyType) {
  for (const IntegerType of : both_signs({4, 256})) {
    Formula formula;
    const std::size_t value = formula.input(of);
    for (const IntegerType wide : both_signs({2, 8, 256})) {
      for (const int number : {-17, -9, -8, -1, 0, 7, 8, 15, 16}) {
        const std::size_t fixed = formula.constant(wide, wrap(number, wide));
        for (const IntegerOperation comparison : {kEq, kNe, kLt, kLe, kGt, kGe}) {
          formula.output(formula.apply(comparison, {value, fixed}));
          formula.output(formula.apply(comparison, {fixed, value}));
        }
      }
    }
    Random random(9);
    EXPECT_EQ(
        of.bits() == 4 ? fault_on_any_input(formula) : fault_on_random_inputs(formula, 40, random),
        "")
        << of.name();
  }
}

TEST(IntegerPlans, CastBetweenAnyTypes) {
  Random random(2);
  std::vector<IntegerType> types = both_signs({2, 8, 14, 64, 256});
  types.push_back(kBool);
  for (const IntegerType from : types) {
    Formula formula;
    const std::size_t input = formula.input(from);
    for (const IntegerType to : types) formula.output(formula.cast(input, to));
    EXPECT_EQ(from.bits() <= 8 ? fault_on_any_input(formula)
                               : fault_on_random_inputs(formula, 200, random),
              "")
        << from.name();
  }
}

TEST(IntegerPlans, RotateAlikeWhetherOrNotAnEncryptedAmountFoldsToAConstant) {
  Formula formula;
  const std::size_t number = formula.input(type("uint6"));
  const std::size_t ones = formula.apply(kOr, {number, formula.constant(type("uint6"), 63)});
  formula.output(formula.apply(kRotl, {number, ones}));
  EXPECT_EQ(fault_on_any_input(formula), "");
}

TEST(IntegerPlans, SelectAgainstAConstantByAnyComparison) {
  Random random(6);
  for (const IntegerType of : both_signs({2, 4, 12, 64})) {
    for (const IntegerOperation comparison : {kEq, kNe, kLt, kLe, kGt, kGe}) {
      Formula formula;
      const std::size_t left = formula.input(of);
      const std::size_t flag = formula.apply(comparison, {left, formula.input(of)});
      const std::size_t fixed = formula.constant(of, random_number(of, random));
      formula.output(formula.apply(kSelect, {flag, left, fixed}));
      formula.output(formula.apply(kSelect, {flag, fixed, left}));
      EXPECT_EQ(fault_on_random_inputs(formula, 300, random), "") << label(comparison, of);
    }
  }
}

TEST(IntegerPlans, AreRightOnRandomChains) {
  const std::array types{type("uint8"), type("int8"), type("int2"), type("uint16"), type("int32")};
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    ASSERT_EQ(fault_on_random_inputs(random_chain(12, types, random), 30, random), "") << seed;
  }
}

class IntegerSweep : public DeviceTest<> {};
INSTANTIATE_TEST_SUITE_P(HostLong, IntegerSweep, testing::Values(Where::kHost),
                         testing::PrintToStringParamName());

TEST_P(IntegerSweep, EveryClearOperandAt8Bits) {
  for (const IntegerType of : both_signs({8})) expect_right_for_every_clear_operand(of);
}

TEST_P(IntegerSweep, EveryWidth) {
  Random random(3);
  for (std::uint32_t bits = 10; bits <= 256; bits += 2) {
    for (const IntegerOperation operation : integer_operations()) {
      expect_right_on_samples(operation, both_signs({bits})[random() % 2], 40, 1, random);
    }
  }
}

TEST(IntegerPlans, KeepTheirCostsAt64Bits) {
  const DeviceInfo gpu{.id = DeviceId::gpu(0), .name = "", .processors = 132};
  const auto expect_cost = [&](const Expression& expression, std::size_t batch, std::size_t levels,
                               std::size_t bootstraps) {
    const PlanCost cost = IntegerPlan(expression).cost(gpu, batch);
    EXPECT_LE(cost.levels, levels);
    EXPECT_LE(cost.bootstraps, bootstraps);
  };
  const IntegerType word = type("uint64");
  expect_cost(single_operation(kAdd, word).expression(), 1, 4, 110);
  expect_cost(single_operation(kAdd, word).expression(), 4096, 32, 32);
  expect_cost(single_operation(kGe, word).expression(), 1, 4, 43);
  expect_cost(single_operation(kMul, word).expression(), 1, 9, 1767);
  expect_cost(single_operation(kDiv, word).expression(), 1, 144, 7033);
  expect_cost(single_operation(kDiv, word, {{1, 1000}}).expression(), 1, 10, 1153);
  expect_cost(single_operation(kRotl, word, {{1, 8}}).expression(), 1, 0, 0);
  expect_cost(workloads::transfer_problem().expression, 1, 8, 294);
}

TEST(IntegerPlans, DropRepeatedAndUnusedWork) {
  Expression expression;
  const auto left = expression.input(type("uint32"));
  const auto right = expression.input(type("uint32"));
  expression.output(expression.apply(kAdd, {left, right}));
  const std::size_t one_sum = IntegerPlan(expression).cost({}).bootstraps;
  expression.output(expression.apply(kAdd, {right, left}));
  expression.apply(kMul, {left, right});
  EXPECT_EQ(IntegerPlan(expression).cost({}).bootstraps, one_sum);
}

TEST(IntegerCircuit, RefusesALookUpPastTheLimits) {
  detail::Circuit circuit;
  const detail::RadixBlock x = circuit.input(3);
  const detail::RadixBlock y = circuit.input(1);
  const detail::RadixBlock z = circuit.input(15);
  const auto parity = [](int value) { return value % 2; };
  EXPECT_THAT(refusal<Error>([&] { return circuit.look_up(x + 5 * y, parity); }),
              HasSubstr("noise level 6"));
  EXPECT_THAT(refusal<Error>([&] { return circuit.look_up(z + x, parity); }),
              HasSubstr("19 values"));
}

TEST(IntegerNumbers, AreReadAndWrittenToTheEndsOfTheirTypes) {
  const std::string top =
      "115792089237316195423570985008687907853269984665640564039457584007913129639935";
  const std::string bottom =
      "-57896044618658097711785492504343953926634992332820282019728792003956564819968";
  EXPECT_EQ(ClearInteger::parse(top, type("uint256")), ClearInteger(-1));
  EXPECT_EQ(ClearInteger(-1).to_string(type("uint256")), top);
  EXPECT_EQ(ClearInteger::parse(bottom, type("int256")).to_string(type("int256")), bottom);
  EXPECT_EQ(ClearInteger::parse("-0x80", type("int8")), ClearInteger(-128));
  EXPECT_EQ(ClearInteger::parse("0xFf", type("uint8")), ClearInteger(255));
  EXPECT_EQ(ClearInteger::parse("true", kBool), ClearInteger(1));
  const auto refused = [](const std::string& text, const char* name) {
    return refusal([&] { return ClearInteger::parse(text, type(name)); });
  };
  for (const auto& [text, name] :
       std::vector<std::pair<std::string, const char*>>{{"256", "uint8"},
                                                        {"128", "int8"},
                                                        {"-129", "int8"},
                                                        {"-1", "uint256"},
                                                        {"2", "bool"},
                                                        {top, "int256"},
                                                        {top + "0", "uint256"},
                                                        {std::string("-").append(top), "int256"}}) {
    EXPECT_THAT(refused(text, name), HasSubstr("does not fit")) << text;
  }
  for (const char* text : {"", "-", "0x", "1.5", "12a", " 1"}) {
    EXPECT_THAT(refused(text, "int8"), HasSubstr("not a whole number")) << text;
  }
  for (const char* name : {"uint7", "int0", "uint258", "uint4294967304"}) {
    EXPECT_THAT(refused("0", name), HasSubstr("even and 2 to 256")) << name;
  }
  EXPECT_THAT(refused("0", "float"), HasSubstr("unknown integer type"));
}

TEST(IntegerExpression, RefusesMismatchedOperandsByName) {
  Expression expression;
  const auto byte = expression.input(type("uint8"));
  const auto wide = expression.input(type("uint16"));
  const auto with_sign = expression.input(type("int8"));
  const auto flag = expression.input(kBool);
  const auto refused = [&](IntegerOperation operation, std::vector<Expression::Value> operands) {
    return refusal([&] { return expression.apply(operation, operands); });
  };
  EXPECT_THAT(refused(kAdd, {byte, wide}), HasSubstr("not uint8 and uint16"));
  EXPECT_THAT(refused(kLt, {with_sign, byte}), HasSubstr("not int8 and uint8"));
  EXPECT_THAT(refused(kMul, {flag, flag}), HasSubstr("mul needs integers, not bool"));
  EXPECT_THAT(refused(kShl, {byte, with_sign}), HasSubstr("amount, not int8"));
  EXPECT_THAT(refused(kSelect, {byte, byte, byte}), HasSubstr("first operand, not uint8"));
  EXPECT_THAT(refused(kNeg, {byte, byte}), HasSubstr("neg takes 1 operand, not 2"));
  EXPECT_THAT(refused(kNot, {Expression().input(kBool)}), HasSubstr("not made by this"));
  EXPECT_THAT(refusal([&] { return expression.constant(type("uint8"), -1); }),
              HasSubstr("-1 does not fit uint8"));
  EXPECT_THAT(refusal([&] { return IntegerPlan(expression); }), HasSubstr("one output"));
  EXPECT_THAT(refusal([&] {
                return expression.sum(std::array{byte, byte, wide});
              }),
              HasSubstr("sum needs operands of one type, not uint8 and uint16"));
  EXPECT_THAT(refusal([&] { return expression.sum({}); }), HasSubstr("at least 1 operand"));
  EXPECT_THAT(refusal([&] { return expression.is_in(byte, std::array{wide}); }),
              HasSubstr("not uint8 and uint16"));
  EXPECT_THAT(refusal([&] { return expression.overflowing(kDiv, byte, byte); }),
              HasSubstr("not div"));
  EXPECT_THAT(refusal([&] { return expression.overflowing(kAdd, byte, with_sign); }),
              HasSubstr("not uint8 and int8"));
  EXPECT_THAT(refusal([] { return parse_operation("plus"); }), HasSubstr("valid operations: add"));
  for (const IntegerOperation operation : integer_operations()) {
    EXPECT_EQ(parse_operation(operation_name(operation)), operation);
  }
}

}  // namespace
}  // namespace cistern::test
