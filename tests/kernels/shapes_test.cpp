// Every variant against the host, on random words, for shapes that reach each kernel's corners.

#include "backend/support/access.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"
#include "tests/kernels/kernel_suite.hpp"
#include "tests/support/sha256.hpp"

namespace cistern::test {
namespace {

using enum BootstrapArithmetic;

class RandomWork {
 public:
  RandomWork(const BootstrapSpec& spec, BootstrapArithmetic arithmetic, std::size_t count)
      : spec_(spec), arithmetic_(arithmetic), input_(spec.lwe_dimension, count) {
    Random random(spec.polynomial_size);
    key_ = random_words(shape().key_words(), random);
    table_ = random_words(shape().glwe_words(), random);
    const std::uint32_t bits = spec.digits.base_log * spec.digits.levels;
    for (std::size_t i = 0; i < table_.size() && bits < 63; i += 3) {
      table_[i] &= ~std::uint64_t{0} << (63 - bits);  // ties
    }
    for (std::uint64_t& word : input_.words()) word = random();
  }

  [[nodiscard]] detail::BootstrapShape shape() const {
    return {spec_.lwe_dimension,   spec_.glwe_dimension,   spec_.polynomial_size,
            spec_.digits.base_log, spec_.digits.levels,    spec_.group_size,
            spec_.centered_switch, arithmetic_ == kInteger};
  }

  [[nodiscard]] Ciphertexts on_host() const {
    Context host(Pool(DeviceId::host()), arithmetic_);
    return run(host, host.upload_bootstrap_key(spec_, key_));
  }

  // With `tight`, the pool has room for little more than two of a multi-bit key's bundles.
  void expect_every_variant_to_match(DeviceId gpu, bool tight) const {
    const Ciphertexts expected = on_host();
    Context roomy(Pool(gpu, Policy::parse("driver")), arithmetic_);
    const DeviceBootstrapKey key = roomy.upload_bootstrap_key(spec_, key_);
    const std::size_t cap = expected.words().size_bytes() + 64 * detail::kKiB +
                            sizeof(std::uint64_t) * shape().glwe_words() * spec_.digits.levels *
                                (2 * shape().glwe_size() + 5);
    for (const std::string& name : detail::Access::state(roomy).variants(shape())) {
      // These leave a full pool to the others.
      if (tight && (name == "multi_bit_pair" || name == "compact_fed")) continue;
      Context context(gpu, Policy::parse(tight ? detail::concat("driver+cap=", cap) : "driver"));
      detail::Access::state(context).force({"", name});
      EXPECT_TRUE(run(context, key) == expected) << name;
    }
  }

 private:
  Ciphertexts run(Context& context, const DeviceBootstrapKey& key) const {
    Stream stream = context.create_stream();
    DeviceCiphertexts output = context.allocate(shape().output_dimension(), input_.count(), stream);
    const DeviceRawTables table = context.upload_raw_tables(spec_, table_, stream);
    const DeviceCiphertexts input = context.upload(input_, stream);
    const std::size_t before = context.pool().statistics().requested_bytes;
    context.bootstrap(key, table, input, output, stream);
    EXPECT_LE(context.pool().statistics().peak_requested_bytes - before,
              detail::Access::state(context).scratch_bytes(shape(), input_.count()));
    return context.download(output, stream);
  }

  BootstrapSpec spec_;
  BootstrapArithmetic arithmetic_;
  Words key_;
  Words table_;
  Ciphertexts input_;
};

class Shapes : public DeviceTest<> {
 protected:
  // The steps are n over the group size. Three reuse every buffer that alternates.
  void expect_the_bits_of_the_host(BootstrapArithmetic arithmetic,
                                   std::initializer_list<BootstrapSpec> specs) const {
    for (const BootstrapSpec& spec : specs) {
      SCOPED_TRACE(detail::concat("N = ", spec.polynomial_size, ", k = ", spec.glwe_dimension, ", ",
                                  spec.digits.base_log, " x ", spec.digits.levels, ", groups of ",
                                  spec.group_size));
      RandomWork(spec, arithmetic, 3).expect_every_variant_to_match(device(), true);
      if (small_run()) continue;
      RandomWork(spec, arithmetic, spec.polynomial_size > 2048 ? 70 : 550)
          .expect_every_variant_to_match(device(), false);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Gpu, Shapes, testing::Values(Where::kGpu),
                         testing::PrintToStringParamName());

TEST_P(Shapes, OfSmallPolynomialsGiveTheBitsOfTheHost) {
  expect_the_bits_of_the_host(kFp64, {{3, 2, 256, {18, 1}, 1, true},
                                      {6, 8, 256, {4, 16}, 2, false},
                                      {6, 1, 256, {9, 3}, 2, false},
                                      {3, 8, 512, {20, 1}, 1, true},
                                      {9, 4, 512, {22, 1}, 3, false},
                                      {3, 3, 512, {31, 1}, 1, false},
                                      {5, 1, 1024, {1, 3}, 1, false},
                                      {5, 1, 1024, {7, 3}, 1, true},
                                      {5, 1, 1024, {11, 3}, 1, false},
                                      {12, 2, 1024, {22, 1}, 4, false}});
}

TEST_P(Shapes, OfTheUsualPolynomialsGiveTheBitsOfTheHost) {
  expect_the_bits_of_the_host(kFp64, {{3, 1, 2048, {23, 1}, 1, true},
                                      {6, 1, 2048, {22, 1}, 2, false},
                                      {9, 1, 2048, {22, 1}, 3, false},
                                      {12, 1, 2048, {22, 1}, 4, false},
                                      {9, 1, 2048, {14, 2}, 3, false},
                                      {3, 3, 2048, {20, 1}, 1, true},
                                      {3, 1, 2048, {32, 2}, 1, false}});
}

TEST_P(Shapes, OfLargePolynomialsGiveTheBitsOfTheHost) {
  expect_the_bits_of_the_host(kFp64, {{6, 1, 4096, {21, 1}, 2, false},
                                      {3, 1, 4096, {14, 2}, 1, true},
                                      {3, 1, 8192, {20, 1}, 1, true},
                                      {12, 1, 8192, {14, 2}, 4, false},
                                      {3, 2, 16384, {11, 3}, 1, true},
                                      {6, 1, 16384, {14, 2}, 2, false}});
}

TEST_P(Shapes, InIntegerArithmeticGiveTheBitsOfTheHost) {
  expect_the_bits_of_the_host(kInteger, {{3, 1, 2048, {23, 1}, 1, true},
                                         {3, 1, 2048, {24, 1}, 1, false},
                                         {3, 1, 2048, {32, 1}, 1, true},
                                         {6, 1, 2048, {26, 1}, 2, false},
                                         {9, 1, 2048, {1, 1}, 3, false},
                                         {12, 1, 2048, {22, 1}, 4, false}});
}

// No built-in set has this size. A change here changes what users' servers output.
TEST(LargestPolynomials, GiveThePinnedBits) {
  const auto hash = [](const BootstrapSpec& spec) {
    return sha256(std::as_bytes(RandomWork(spec, kFp64, 2).on_host().words())).substr(0, 32);
  };
  EXPECT_EQ(hash({3, 1, 16384, {15, 2}, 1, true}), "0599fd340cedaf42a9b302c95a69180c");
  EXPECT_EQ(hash({4, 1, 16384, {14, 2}, 2, false}), "df78d71b513d7b8e85883bc6d3a1d6fa");
}

}  // namespace
}  // namespace cistern::test
