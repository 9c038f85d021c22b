#include <numeric>

#include "backend/scheme/noise_model.hpp"
#include "tests/kernels/kernel_suite.hpp"

namespace cistern::test {
namespace {

Words look_up(const Words& values, Words messages) {
  for (std::uint64_t& message : messages) message = values[message];
  return messages;
}

class Bootstrap : public KernelSuite {};
CISTERN_TEST_ALL_SETS(Bootstrap);

TEST_P(Bootstrap, MapsEveryMessageUnderRandomTablesTwiceOver) {
  Words messages(modulus());
  std::iota(messages.begin(), messages.end(), 0);
  const Ciphertexts input = keyswitch(keys->client.encrypt(messages));
  for_each_bootstrap([&] {
    const Words first = random_messages(modulus());
    const Words second = random_messages(modulus());
    const Ciphertexts once = bootstrap({parameters(), first}, input);
    EXPECT_EQ(keys->client.decrypt(once), first);
    EXPECT_EQ(keys->client.decrypt(bootstrap({parameters(), second}, keyswitch(once))),
              look_up(second, first));
  });
}

TEST_P(Bootstrap, FollowsIndexesAndLeavesOtherOutputsAlone) {
  const Words messages = random_messages(4);
  const std::vector<Words> values{random_messages(modulus()), random_messages(modulus())};
  const std::vector<LookupTable> tables{{parameters(), values[0]}, {parameters(), values[1]}};
  const Words from{3, 0, 3, 2, 1};
  const Words to{6, 2, 0, 5, 3};
  const Words which{1, 0, 0, 1, 1};
  const std::array indexes{context->upload_indexes(from, *stream),
                           context->upload_indexes(to, *stream),
                           context->upload_indexes(which, *stream)};
  const DeviceCiphertexts input = context->upload(keys->encrypt_small(messages, random), *stream);
  for_each_bootstrap([&] {
    DeviceCiphertexts output = junk(parameters().large_dimension(), 7);
    context->bootstrap(*key, context->upload(tables, *stream), input, output, *stream,
                       {indexes.data(), &indexes[1], &indexes[2]});
    const Ciphertexts found = context->download(output, *stream);
    const Words decrypted = keys->client.decrypt(found);
    for (std::size_t i = 0; i < from.size(); ++i) {
      EXPECT_EQ(decrypted[to[i]], values[which[i]][messages[from[i]]]) << i;
    }
    for (const std::size_t untouched : {1, 4}) {
      EXPECT_THAT(Words(found[untouched].begin(), found[untouched].end()), testing::Each(kJunk));
    }
  });
}

TEST_P(Bootstrap, ExtractsEveryFunctionOfATable) {
  for (const std::size_t count : {std::min(3U, modulus() / 2), modulus() / 2}) {
    std::vector<Words> functions(count);
    Words expected;
    for (Words& function : functions) {
      function = random_messages(modulus() / count);
      expected.insert(expected.end(), function.begin(), function.end());
    }
    Words messages(modulus() / count);
    std::iota(messages.begin(), messages.end(), 0);
    const Ciphertexts input = keys->encrypt_small(messages, random);
    for_each_bootstrap([&] {
      EXPECT_EQ(keys->client.decrypt(bootstrap(LookupTable::many(parameters(), functions), input)),
                expected);
    });
  }
}

// TFHE-rs's own tolerance is 17/16 of its formula. The sample is small on the host, so the bound is
// applied to the variance less three standard errors.
TEST_P(Bootstrap, NoiseIsWithinTheFormulaAndUnbiased) {
  if (small_run()) GTEST_SKIP() << "a small run has too few samples";
  // The formula is linear in n, but the first step, whose digits are the table's, adds more FFT
  // error than the others. It takes a few dozen steps for that to average out.
  if (parameters().spec().insecure) use(reduced(GetParam().set, 96));
  const bool large = parameters().spec().polynomial_size > 2048;
  const std::size_t gpu_count = large ? 4'000 : 40'000;
  const std::size_t count = on_gpu() ? gpu_count : (large ? 100 : 300);
  // With a multi-bit key, one GGSW's own noise times the table reaches every output unchanged. Half
  // of the inputs have the padding bit set, which negates the output, so that this offset cancels
  // and the mean shows only the arithmetic's bias.
  Words values = random_messages(modulus());
  const LookupTable table(parameters(), values);
  for (std::size_t m = 0; m < modulus(); ++m) values.push_back(0 - values[m]);
  const Words messages = random_words(count, random, values.size());
  const Ciphertexts output = bootstrap(table, keys->encrypt_small(messages, random));
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double error = keys->error(output[i], values[messages[i]]);
    sum += error;
    squares += error * error;
  }
  const auto samples = static_cast<double>(count);
  const double variance = squares / samples;
  const double formula = detail::bootstrap_variance(parameters().spec());
  std::cout << GetParam().set << ": variance " << variance << " over " << count
            << " samples; the formula gives " << formula << '\n';
  EXPECT_LE(variance * (1 - 3 * std::sqrt(2 / samples)), formula * 17 / 16);
  EXPECT_GT(variance, formula / 20) << "too little noise for the keys to have had any";
  EXPECT_LE(std::abs(sum / samples), 4 * std::sqrt(variance / samples));
}

class BootstrapBatches : public KernelSuite {};
CISTERN_TEST_REDUCED_SETS(BootstrapBatches);

TEST_P(BootstrapBatches, AwkwardSizesGiveTheBitsOfALoneBootstrap) {
  constexpr std::size_t kDistinct = 7;
  const Words values = random_messages(modulus());
  const Words messages = random_messages(kDistinct);
  const LookupTable table(parameters(), values);
  const Ciphertexts distinct = keys->encrypt_small(messages, random);
  const auto repeated = [&](std::size_t first, std::size_t count) {
    Ciphertexts batch(distinct.dimension(), count);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(distinct[(first + i) % kDistinct].begin(), batch[i].size(), batch[i].begin());
    }
    return batch;
  };
  std::vector<Ciphertexts> alone;
  for (std::size_t i = 0; i < kDistinct; ++i) {
    alone.push_back(bootstrap(table, repeated(i, 1)));
    ASSERT_EQ(keys->client.decrypt(alone[i])[0], values[messages[i]]);
  }

  for (const std::size_t batch : awkward_batches()) {
    const Ciphertexts input = repeated(0, batch);
    for_each_bootstrap([&] {
      const Ciphertexts output = bootstrap(table, input);
      ASSERT_EQ(output.count(), batch);
      for (std::size_t i = 0; i < batch; ++i) {
        ASSERT_TRUE(std::equal(output[i].begin(), output[i].end(), alone[i % kDistinct][0].begin()))
            << i << " of " << batch;
      }
    });
  }
}

}  // namespace
}  // namespace cistern::test
