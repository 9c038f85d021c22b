#include "backend/memory/device_stream.hpp"
#include "backend/support/access.hpp"
#include "tests/kernels/kernel_suite.hpp"

namespace cistern::test {
namespace {

Words copy_of(WordSpan words) { return {words.begin(), words.end()}; }

class Keyswitch : public KernelSuite {
 protected:
  [[nodiscard]] Words exact(WordSpan lwe) const {
    return exact_keyswitch(detail::keyswitch_shape(parameters().spec()),
                           keys->server.keyswitch_key(), lwe);
  }
};
CISTERN_TEST_ALL_SETS(Keyswitch);

TEST_P(Keyswitch, EqualsTheExactOneAtAwkwardBatchSizes) {
  // The batches repeat a few ciphertexts, because the exact keyswitch is slow.
  constexpr std::size_t kDistinct = 7;
  const Words messages = random_messages(kDistinct);
  const Ciphertexts distinct = keys->client.encrypt(messages);
  std::vector<Words> expected;
  while (expected.size() < kDistinct) expected.push_back(exact(distinct[expected.size()]));
  EXPECT_EQ(keys->client.decrypt(keyswitch(distinct)), messages);

  for (const std::size_t batch : awkward_batches()) {
    Ciphertexts input(distinct.dimension(), batch);
    for (std::size_t i = 0; i < batch; ++i) {
      std::copy_n(distinct[i % kDistinct].begin(), input[i].size(), input[i].begin());
    }
    for_each_keyswitch([&] {
      const Ciphertexts output = keyswitch(input);
      ASSERT_EQ(output.count(), batch);
      for (std::size_t i = 0; i < batch; ++i) {
        ASSERT_TRUE(copy_of(output[i]) == expected[i % kDistinct]) << i << " of " << batch;
      }
    });
  }
}

TEST_P(Keyswitch, FollowsIndexesAndLeavesOtherOutputsAlone) {
  const Ciphertexts input = keys->client.encrypt(random_messages(4));
  const DeviceIndexes from = context->upload_indexes(Words{3, 0, 3}, *stream);
  const DeviceIndexes to = context->upload_indexes(Words{4, 2, 0}, *stream);
  for_each_keyswitch([&] {
    DeviceCiphertexts output = junk(parameters().small_dimension(), 5);
    context->keyswitch(*key, context->upload(input, *stream), output, *stream, {&from, &to});
    const Ciphertexts found = context->download(output, *stream);
    EXPECT_TRUE(copy_of(found[4]) == exact(input[3]));
    EXPECT_TRUE(copy_of(found[2]) == exact(input[0]));
    EXPECT_TRUE(copy_of(found[0]) == exact(input[3]));
    for (const std::size_t untouched : {1, 3}) {
      EXPECT_THAT(copy_of(found[untouched]), testing::Each(kJunk));
    }
  });
}

// Straight to the kernels, with random words for a key, since no parameter set has these shapes.
class KeyswitchShapes : public DeviceTest<> {
 protected:
  void expect_exact(const detail::KeyswitchShape& shape, const Words& key, const Words& input) {
    Context context(device(), Policy::parse("driver"));
    Stream stream = context.create_stream();
    const auto upload = [&](const Words& words) {
      Buffer buffer = stream.allocate(words.size() * 8);
      detail::device_stream(stream).copy_to_device(buffer.data(), words.data(), buffer.size());
      return buffer;
    };
    const auto words_of = [](const Buffer& b) { return static_cast<std::uint64_t*>(b.data()); };

    Words expected;
    const std::size_t input_words = shape.input_dimension + 1;
    const auto count = static_cast<std::uint32_t>(input.size() / input_words);
    for (std::size_t i = 0; i < count; ++i) {
      const Words one =
          exact_keyswitch(shape, key, std::span(input).subspan(i * input_words, input_words));
      expected.insert(expected.end(), one.begin(), one.end());
    }
    detail::Kernels& kernels = detail::Access::state(context);
    for_each_variant(kernels, &detail::VariantChoice::keyswitch, kernels.variants(shape), [&] {
      Words found(expected.size(), 1);
      const std::array buffers{upload(key), upload(input), upload(found)};
      kernels.keyswitch({shape,
                         words_of(buffers[0]),
                         {words_of(buffers[1]), nullptr},
                         {words_of(buffers[2]), nullptr},
                         count},
                        stream);
      detail::device_stream(stream).copy_to_host(found.data(), buffers[2].data(),
                                                 buffers[2].size());
      stream.synchronize();
      EXPECT_TRUE(found == expected) << shape.input_dimension << " to " << shape.output_dimension
                                     << " by " << shape.base_log << "x" << shape.levels;
    });
  }
};
CISTERN_TEST_ON_BOTH_DEVICES(KeyswitchShapes);

TEST_P(KeyswitchShapes, AnyBaseLevelCountAndDimensionsAreExact) {
  Random random(1);
  const std::vector<detail::KeyswitchShape> shapes{
      {1, 1, 1, 1},     {3, 200, 1, 64},  {257, 127, 7, 9}, {100, 128, 8, 8},
      {130, 33, 24, 1}, {256, 10, 37, 1}, {5, 5, 64, 1},    {33, 300, 16, 4},
      {1000, 15, 2, 7}, {31, 16, 6, 3},   {65, 17, 31, 2},  {64, 8, 32, 2}};
  for (const detail::KeyswitchShape& shape : shapes) {
    Words input = random_words(std::size_t{19} * (shape.input_dimension + 1), random);
    // Words with few bits set, which is where the rules for ties matter.
    for (std::size_t i = 0; i < input.size(); ++i) input[i / 3 * 3] &= random();
    expect_exact(shape, random_words(shape.key_words(), random), input);
  }
}

TEST_P(KeyswitchShapes, TheLargestDigitsAndKeyBytesDoNotOverflow) {
  if (small_run()) GTEST_SKIP() << "too long for a small run";
  for (const std::uint32_t dimension : {1U << 17, 140'000U}) {
    for (const std::uint32_t base_log : {7U, 8U, 31U}) {
      const detail::KeyswitchShape shape{dimension, 1, base_log, 1};
      expect_exact(shape, Words(shape.key_words(), UINT64_MAX),
                   Words(dimension + 1, std::uint64_t{1} << 63));
    }
  }
}

}  // namespace
}  // namespace cistern::test
