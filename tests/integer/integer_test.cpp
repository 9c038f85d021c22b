#include "backend/integer/compiled_plans.hpp"
#include "backend/memory/device_stream.hpp"
#include "backend/support/access.hpp"
#include "backend/support/parallel.hpp"
#include "tests/integer/clear_check.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/gate.hpp"
#include "tests/support/keys.hpp"
#include "tuning/integer_workloads/integer_work.hpp"

namespace cistern::test {
namespace {

using testing::HasSubstr;
using enum IntegerOperation;

const IntegerType kBool = IntegerType::boolean();
IntegerType type(const char* name) { return IntegerType::parse(name); }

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
  expect_cost(tuning::transfer_problem().expression, 1, 8, 294);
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
  EXPECT_THAT(refusal([] { return parse_operation("plus"); }), HasSubstr("valid operations: add"));
  for (const IntegerOperation operation : integer_operations()) {
    EXPECT_EQ(parse_operation(operation_name(operation)), operation);
  }
}

// A batch of random inputs for a formula, encrypted, and the outputs that it must give.
struct Trial {
  Trial(const Formula& formula, const IntegerPlan& plan, std::size_t batch, const ClientKey& client,
        Random& random)
      : expected(plan.output_types().size()) {
    std::vector<Numbers> columns(plan.input_types().size());
    while (batch-- > 0) {
      const Numbers row = random_inputs(plan.input_types(), random);
      const Numbers results = formula.evaluate(row);
      for (std::size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
      for (std::size_t i = 0; i < results.size(); ++i) expected[i].push_back(results[i]);
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      inputs.push_back(encrypt_integers(client, plan.input_types()[i], columns[i]));
    }
  }

  std::vector<Ciphertexts> inputs;
  std::vector<Numbers> expected;
};

class Integers : public DeviceTest<> {
 protected:
  // The host takes a small n for speed, and a GPU the real one for its noise.
  [[nodiscard]] const Keys& keys(const std::string& set = "multibit4_2_2") const {
    return keys_for(on_gpu() && !small_run() ? Parameters::named(set) : reduced(set, 4));
  }

  static void expect_results(const Keys& with, const IntegerPlan& plan, const Trial& trial,
                             const std::vector<Ciphertexts>& outputs) {
    ASSERT_EQ(outputs.size(), trial.expected.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_TRUE(decrypt_integers(with.client, plan.output_types()[i], outputs[i]) ==
                  trial.expected[i])
          << "output " << i;
    }
  }

  static std::vector<Ciphertexts> run(Context& context, const DeviceKey& key,
                                      const IntegerPlan& plan, const Trial& trial) {
    Stream stream = context.create_stream();
    std::vector<DeviceCiphertexts> inputs;
    for (const Ciphertexts& input : trial.inputs) inputs.push_back(context.upload(input, stream));
    std::vector<Ciphertexts> outputs;
    for (const auto& output : plan.run(context, key, tuning::addresses(inputs), stream)) {
      outputs.push_back(context.download(output, stream));
    }
    return outputs;
  }
};
CISTERN_TEST_ON_BOTH_DEVICES(Integers);

TEST_P(Integers, RandomChainsMatchUnderEveryPolicy) {
  const std::array types{type("uint8"), type("int8"), type(on_gpu() ? "int32" : "int4")};
  Random random(4);
  for (const char* set : {"classic_2_2", "multibit4_2_2"}) {
    const Keys& with = keys(set);
    const DeviceKey key = Context(device(), Policy::parse("driver")).upload(with.server);
    for (const char* policy : {"sync", "driver", "exact+check", "pow2+check", "geometric:4",
                               "tiers:16K*4,1M*2,24M+check", "auto", "auto+check"}) {
      SCOPED_TRACE(std::string(set).append(" ").append(policy));
      Context context(device(), Policy::parse(policy));
      const Formula formula = random_chain(6, types, random);
      const IntegerPlan plan(formula.expression(), static_cast<PlanStrategy>(random() % 4));
      const Trial trial(formula, plan, 1 + random() % 3, with.client, random);
      expect_results(with, plan, trial, run(context, key, plan, trial));
    }
  }
}

TEST_P(Integers, OutputsAreValidInputsToOtherPlans) {
  const Keys& with = keys();
  const IntegerType of = type("int16");
  Context context(device(), Policy::parse("auto+check"));
  const DeviceKey key = context.upload(with.server);
  Stream stream = context.create_stream();
  Numbers clear{-12345, 77};
  std::vector<DeviceCiphertexts> values;
  for (const ClearInteger& number : clear) {
    values.push_back(context.upload(encrypt_integers(with.client, of, Numbers{number}), stream));
  }
  std::vector<IntegerPlan> plans;
  for (const IntegerOperation operation : {kRem, kMul, kXor, kSub, kMax, kAdd, kDiv}) {
    const Formula formula = single_operation(operation, of);
    const std::size_t last = values.size() - 1;
    auto results = plans.emplace_back(formula.expression(), PlanStrategy::kLatency)
                       .run(context, key, {&values[last - 1], &values[last]}, stream);
    values.push_back(std::move(results.front()));
    clear.push_back(formula.evaluate({clear[last - 1], clear[last]}).front());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Numbers found = decrypt_integers(with.client, of, context.download(values[i], stream));
    EXPECT_EQ(found.at(0).to_string(of), clear[i].to_string(of)) << i;
  }
}

TEST_P(Integers, RunReturnsWhileItsStreamIsStalled) {
  const Keys& with = keys();
  Context context(device(), Policy::parse("auto"));
  const DeviceKey key = context.upload(with.server);
  Stream stream = context.create_stream();
  const IntegerType of = type("uint8");
  const IntegerPlan plan(single_operation(kMul, of).expression());
  const auto input = context.upload(encrypt_integers(with.client, of, Numbers{13}), stream);
  DeviceCiphertexts square = std::move(plan.run(context, key, {&input, &input}, stream).front());
  stream.synchronize();

  const detail::DeviceStream raw = detail::device_stream(stream);
  const auto before_the_plan = raw.device->create_event();
  Gate gate(stream);
  before_the_plan->record(raw.handle);
  const auto cube = plan.run(context, key, {&square, &input}, stream);
  EXPECT_FALSE(before_the_plan->finished());
  gate.open();
  EXPECT_EQ(decrypt_integers(with.client, of, context.download(cube.front(), stream)),
            Numbers{13 * 13 * 13 % 256});
}

TEST_P(Integers, ABatchPastTheScratchLimitRunsInPasses) {
  ParameterSpec spec = reduced("classic_2_2", 4).spec();
  spec.polynomial_size = 256;
  const Keys& with = keys_for(Parameters(spec));
  Context context(device(), Policy::parse("exact+check"));
  const DeviceKey key = context.upload(with.server);
  Stream stream = context.create_stream();

  // Inputs that are never read still take slots, and no time.
  constexpr std::size_t kBatch = 11;
  constexpr std::size_t kIdleInputs = 100;
  Expression expression;
  const IntegerType of = type("int8");
  expression.output(expression.apply(kNeg, {expression.input(of)}));
  for (std::size_t i = 0; i < kIdleInputs; ++i) expression.input(type("uint256"));
  const IntegerPlan plan(expression);
  ASSERT_EQ(detail::Access::state(plan).choose(context.device(), kBatch).members, 6U);

  Numbers numbers;
  Numbers negated;
  for (int i = 0; i < int{kBatch}; ++i) {
    numbers.emplace_back(21 * i - 100);
    negated.emplace_back(100 - 21 * i);
  }
  const auto input = context.upload(encrypt_integers(with.client, of, numbers), stream);
  const auto idle = context.upload(Ciphertexts(256, 128 * kBatch), stream);
  std::vector<const DeviceCiphertexts*> inputs(1 + kIdleInputs, &idle);
  inputs.front() = &input;
  const auto outputs = plan.run(context, key, inputs, stream);
  EXPECT_EQ(decrypt_integers(with.client, of, context.download(outputs.front(), stream)), negated);
}

TEST_P(Integers, OnePlanServesManyThreads) {
  const Keys& with = keys();
  Context context(device());
  const DeviceKey key = context.upload(with.server);
  const Formula formula = single_operation(kSub, type("uint64"));
  const IntegerPlan plan(formula.expression());
  const auto call = [&](std::size_t thread) {
    Random random(thread);
    const Trial trial(formula, plan, thread, with.client, random);
    expect_results(with, plan, trial, run(context, key, plan, trial));
  };
  detail::parallel_for(4, call, 4);
}

TEST_P(Integers, AGroupGivesTheBitsOfOneDevice) {
  const Keys& with = keys();
  const std::vector<DeviceId> devices(on_gpu() ? 2 : 3, device());
  DeviceGroup group(devices, with.server);
  EXPECT_NE(group.context(0).pool(), group.context(1).pool());
  Random random(5);
  const Formula formula = single_operation(kMin, type("int16"));
  const IntegerPlan plan(formula.expression(), PlanStrategy::kLatency);
  for (const std::size_t batch : {0, 1, 7}) {
    const Trial trial(formula, plan, batch, with.client, random);
    const std::vector<Ciphertexts> outputs = group.run(plan, tuning::addresses(trial.inputs));
    expect_results(with, plan, trial, outputs);
    EXPECT_TRUE(outputs == run(group.context(0), group.key(0), plan, trial));
  }
  for (std::size_t i = 0; i < group.size(); ++i) {
    EXPECT_GT(group.context(i).pool().statistics().allocations, 0U) << i;
  }
  EXPECT_THAT(refusal([&] { return DeviceGroup({}, with.server); }), HasSubstr("not 0"));
}

TEST_P(Integers, RefuseOperandsThatDoNotMatchThePlan) {
  Context context(device());
  const Keys& with = keys_for(reduced("classic_2_2", 4));
  const DeviceKey key = context.upload(with.server);
  Stream stream = context.create_stream();
  const IntegerPlan plan(single_operation(kAdd, type("uint8")).expression());
  const DeviceCiphertexts one = context.allocate(2048, 4, stream);
  const auto refused = [&](std::uint32_t dimension, std::size_t blocks) {
    const DeviceCiphertexts other = context.allocate(dimension, blocks, stream);
    return refusal([&] { return plan.run(context, key, {&one, &other}, stream); });
  };
  EXPECT_THAT(refused(2048, 5), HasSubstr("input 1 holds 5 blocks, but each uint8 has 4"));
  EXPECT_THAT(refused(2048, 8), HasSubstr("input 1 holds 2 of uint8"));
  EXPECT_THAT(refused(4, 4), HasSubstr("input 1 has dimension 4"));
  EXPECT_THAT(refusal([&] { return plan.run(context, key, {&one}, stream); }),
              HasSubstr("takes 2 inputs, not 1"));
  const Ciphertexts with_carry = with.client.encrypt(Words{1, 4});
  EXPECT_THAT(refusal([&] { return decrypt_integers(with.client, type("uint4"), with_carry); }),
              HasSubstr("block 1 decrypts to 4"));
  const DeviceKey narrow = context.upload(keys_for(reduced("classic_1_1", 4)).server);
  EXPECT_THAT(refusal([&] {
                return plan.run(context, narrow, {&one, &one}, stream);
              }),
              HasSubstr("2_2 parameter set"));
}

}  // namespace
}  // namespace cistern::test
