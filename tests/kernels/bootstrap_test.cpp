#include <numeric>
#include <set>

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
  Words messages(small_run() ? 4 : modulus());
  std::iota(messages.begin(), messages.end(), 0);
  const Ciphertexts input = keyswitch(keys->client.encrypt(messages));
  for_each_bootstrap([&] {
    const Words first = random_messages(modulus());
    const Words second = random_messages(modulus());
    const Ciphertexts once = bootstrap({parameters(), first}, input);
    EXPECT_EQ(keys->client.decrypt(once), look_up(first, messages));
    EXPECT_EQ(keys->client.decrypt(bootstrap({parameters(), second}, keyswitch(once))),
              look_up(second, look_up(first, messages)));
  });
}

// The quickest kernel for a small multi-bit batch would take tens of MiB.
TEST_P(Bootstrap, GivesTheSameBitsUnderATightCap) {
  const Ciphertexts input = keys->encrypt_small(random_messages(3), random);
  const LookupTable table(parameters(), random_messages(modulus()));
  const Ciphertexts expected = bootstrap(table, input);

  Context capped(device(), Policy::parse("auto+cap=4M"));
  Stream own = capped.create_stream();
  DeviceCiphertexts output = capped.allocate(parameters().large_dimension(), 3, own);
  capped.bootstrap(*key, capped.upload(table, own), capped.upload(input, own), output, own);
  EXPECT_TRUE(capped.download(output, own) == expected);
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
  for (const std::size_t count :
       std::set{small_run() ? modulus() / 2 : std::min(3U, modulus() / 2), modulus() / 2}) {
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
            << " samples; the formula gives " << formula << "; the mean is "
            << sum / std::sqrt(squares) << " standard errors\n";
  EXPECT_LE(variance * (1 - 3 * std::sqrt(2 / samples)), formula * 17 / 16);
  if (GetParam().set == "multibit4_2_2" && on_gpu()) {
    EXPECT_LE(variance, 2.2e-9);
  }
  EXPECT_GT(variance, formula / 20) << "too little noise for the keys to have had any";
  EXPECT_LE(std::abs(sum / samples), 4 * std::sqrt(variance / samples));
}

class BootstrapBatches : public KernelSuite {};
CISTERN_TEST_REDUCED_SETS(BootstrapBatches);

TEST_P(BootstrapBatches, AreCountedForTheWholeDevice) {
  const Context other(device());
  const BootstrapStatistics before = other.bootstrap_statistics();
  bootstrap({parameters(), random_messages(modulus())},
            keys->encrypt_small(random_messages(3), random));
  const BootstrapStatistics after = other.bootstrap_statistics();
  EXPECT_EQ(after.ciphertexts - before.ciphertexts, 3);
  EXPECT_EQ(after.calls - before.calls, 1);
  EXPECT_EQ(after.batches - before.batches, 1);
}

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

// A GPU gives whole waves to one kernel and the rest to another.
TEST_P(BootstrapBatches, IndexesAndFunctionsSurviveABatchPastAWave) {
  const std::size_t batch = on_gpu() && !small_run() ? 4 * context->device().processors + 3 : 5;
  const Words messages = random_words(batch, random, modulus() / 2);
  std::vector<std::vector<Words>> functions(2, std::vector<Words>(2));
  std::vector<LookupTable> tables;
  for (std::vector<Words>& pair : functions) {
    for (Words& function : pair) function = random_messages(modulus() / 2);
    tables.push_back(LookupTable::many(parameters(), pair));
  }
  const Words which = random_words(batch, random, 2);
  Words backwards(batch);
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  Words expected(2 * batch);
  for (std::size_t i = 0; i < 2 * batch; ++i) {
    expected[i] = functions[which[i % batch]][i / batch][messages[backwards[i % batch]]];
  }
  const DeviceIndexes from = context->upload_indexes(backwards, *stream);
  const DeviceIndexes table = context->upload_indexes(which, *stream);
  DeviceCiphertexts output = junk(parameters().large_dimension(), 2 * batch);
  context->bootstrap(*key, context->upload(tables, *stream),
                     context->upload(keys->encrypt_small(messages, random), *stream), output,
                     *stream, {.input = &from, .table = &table});
  EXPECT_EQ(keys->client.decrypt(context->download(output, *stream)), expected);
}

}  // namespace
}  // namespace cistern::test
