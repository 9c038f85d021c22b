// Plans run on ciphertexts, on both devices.

#include "backend/integer/compiled_plans.hpp"
#include "backend/integer/untyped_symbols.hpp"
#include "backend/memory/device_stream.hpp"
#include "backend/support/access.hpp"
#include "backend/support/parallel.hpp"
#include "tests/integer/clear_check.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/gate.hpp"
#include "tests/support/keys.hpp"
#include "workloads/integer_work.hpp"

namespace cistern::test {
namespace {

using testing::HasSubstr;
using enum IntegerOperation;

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
    for (const auto& output : plan.run(context, key, workloads::addresses(inputs), stream)) {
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
      EXPECT_EQ(context.pool().statistics().overruns, 0U);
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
  values.clear();
  EXPECT_EQ(context.pool().statistics().overruns, 0U);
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
  auto outputs = plan.run(context, key, inputs, stream);
  EXPECT_EQ(decrypt_integers(with.client, of, context.download(outputs.front(), stream)), negated);
  outputs.clear();
  EXPECT_EQ(context.pool().statistics().overruns, 0U);
}

TEST_P(Integers, ABatchRunsInTheRoomThatACapLeavesWithTheSameBits) {
  const Keys& with = keys("classic_2_2");
  Random random(6);
  const Formula formula = single_operation(kMul, type("uint8"));
  const IntegerPlan plan(formula.expression(), PlanStrategy::kLatency);
  const Trial trial(formula, plan, 9, with.client, random);
  Context roomy(device(), Policy::parse("auto"));
  const DeviceKey key = roomy.upload(with.server);
  const std::vector<Ciphertexts> expected = run(roomy, key, plan, trial);
  ASSERT_GT(roomy.pool().statistics().peak_requested_bytes, 5 << 20);

  // The inputs and the output take 1.7 MiB. The plan cannot foresee the padding of pow2.
  for (const char* policy : {"auto+cap=3M", "pow2+cap=4500K"}) {
    Context capped(device(), Policy::parse(policy));
    for (int i = 0; i < 2; ++i) EXPECT_TRUE(run(capped, key, plan, trial) == expected) << policy;
  }
  const Policy too_small = Policy::parse("auto+cap=1800K");
  Context refusing(device(), too_small);
  EXPECT_THROW(run(refusing, key, plan, trial), OutOfMemory);
  const DeviceGroup group(std::array{device()}, with.server, too_small);
  EXPECT_TRUE(group.run(plan, workloads::addresses(trial.inputs)) == expected);
}

TEST_P(Integers, OnePlanServesManyThreads) {
  const Keys& with = keys();
  Context context(device());
  const DeviceKey key = context.upload(with.server);
  const Formula formula = single_operation(kSub, type("uint64"));
  const IntegerPlan plan(formula.expression());
  const bool busy = on_gpu() && !small_run();  // enough to bring in the schedule for a shared card
  const auto call = [&](std::size_t thread) {
    Random random(thread);
    const Trial trial(formula, plan, thread % 4, with.client, random);
    for (int round = 0; round < (busy ? 4 : 1); ++round)
      expect_results(with, plan, trial, run(context, key, plan, trial));
  };
  const int threads = busy ? 16 : 4;
  detail::parallel_for(threads, call, threads);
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
    const std::vector<Ciphertexts> outputs = group.run(plan, workloads::addresses(trial.inputs));
    expect_results(with, plan, trial, outputs);
    EXPECT_TRUE(outputs == run(group.context(0), group.key(0), plan, trial));
  }
  for (std::size_t i = 0; i < group.size(); ++i) {
    EXPECT_GT(group.context(i).pool().statistics().allocations, 0U) << i;
  }
  EXPECT_THAT(refusal([&] { return DeviceGroup({}, with.server); }), HasSubstr("not 0"));
}

TEST_P(Integers, APlanWithNoInputGivesItsClearValues) {
  const Keys& with = keys();
  Expression expression;
  const auto six = expression.constant(type("int8"), 6);
  expression.output(expression.apply(kMul, {six, expression.constant(type("int8"), -7)}));
  const std::array devices{device()};
  const auto outputs = DeviceGroup(devices, with.server).run(IntegerPlan(expression), {});
  EXPECT_EQ(decrypt_integers(with.client, type("int8"), outputs.at(0)), Numbers{-42});
}

TEST_P(Integers, RefuseValuesOfAnotherType) {
  const Keys& with = keys_for(reduced("classic_2_2", 4));
  const std::array devices{device()};
  DeviceGroup group(devices, with.server);
  Context& context = group.context(0);
  Stream stream = context.create_stream();
  const IntegerPlan plan(single_operation(kAdd, type("uint4")).expression());
  const Ciphertexts wide = encrypt_integers(with.client, type("uint8"), Numbers{0x1f});
  DeviceCiphertexts blocks = context.upload(wide, stream);
  const auto add = [&] { return plan.run(context, group.key(0), {&blocks, &blocks}, stream); };
  EXPECT_THAT(refusal(add), HasSubstr("input 0 holds uint8, not uint4"));
  EXPECT_THAT(refusal([&] { return group.run(plan, {&wide, &wide}); }), HasSubstr("holds uint8"));

  blocks.set_integer_type(type("uint4"));
  const Ciphertexts sums = context.download(add().front(), stream);
  EXPECT_EQ(decrypt_integers(with.client, type("uint4"), sums), (Numbers{14, 2}));
  EXPECT_THAT(refusal([&] { return decrypt_integers(with.client, type("uint8"), sums); }),
              HasSubstr("holds uint4, not uint8"));
  EXPECT_EQ(sums, Ciphertexts::from_words(2048, {sums.words().begin(), sums.words().end()}));
}

TEST_P(Integers, AProgramCompiledBeforeTypesGetsBatchesWithout) {
  namespace old = detail::untyped;
  const Keys& with = keys_for(reduced("classic_2_2", 4));
  const std::array devices{device()};
  DeviceGroup group(devices, with.server);
  Stream stream = group.context(0).create_stream();
  const IntegerPlan plan(single_operation(kNeg, type("int4")).expression());
  const Ciphertexts three = old::encrypt(with.client, type("int4"), Numbers{3});
  const DeviceCiphertexts uploaded = group.context(0).upload(three, stream);
  const auto negated =
      old::run(plan, group.context(0), group.key(0), std::array{&uploaded}, stream);
  const Ciphertexts by_group = old::run(group, plan, std::array{&three}).at(0);
  EXPECT_FALSE(three.integer_type() || negated.at(0).integer_type() || by_group.integer_type());
  EXPECT_EQ(decrypt_integers(with.client, type("int4"), by_group), Numbers{-3});
}

TEST_P(Integers, ATypeFollowsWholeValuesAndIsLostByOtherWrites) {
  const Keys& with = keys_for(reduced("classic_2_2", 4));
  Context context(device());
  const DeviceKey key = context.upload(with.server);
  Stream stream = context.create_stream();
  const IntegerType of = type("int4");
  const auto upload = [&] {
    return context.upload(encrypt_integers(with.client, of, Numbers{1, 2}), stream);
  };
  const DeviceCiphertexts typed = upload();
  DeviceCiphertexts other = context.allocate(2048, 4, stream);
  EXPECT_EQ(typed.slice(2, 2).integer_type(), of);
  EXPECT_EQ(typed.slice(1, 2).integer_type(), std::nullopt);
  EXPECT_EQ(context.join({&typed, &typed}, stream).integer_type(), of);
  EXPECT_EQ(context.join({&typed, &other}, stream).integer_type(), std::nullopt);
  context.copy(typed, other, stream);
  EXPECT_EQ(other.integer_type(), of);
  context.copy(typed.slice(0, 1), other, stream);
  EXPECT_EQ(other.integer_type(), std::nullopt);

  other = upload();
  DeviceCiphertexts small = context.allocate(4, 4, stream);
  context.keyswitch(key, typed, small, stream);
  const LookupTable table(with.parameters, Words(16));
  context.bootstrap(key, context.upload(table, stream), small, other, stream);
  EXPECT_EQ(other.integer_type(), std::nullopt);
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
