// Rebuilds the test vectors that Zama publishes with TFHE-rs 1.7 (apps/test-vectors,
// BSD-3-Clause-Clear) from their seed, and compares them with the published SHA-256 values.

#include <gtest/gtest.h>

#include <future>
#include <map>

#include <cistern/lookup_table.hpp>

#include "backend/scheme/key_generation.hpp"
#include "backend/scheme/modulus_switch.hpp"
#include "tests/support/exact.hpp"
#include "tests/support/sha256.hpp"

namespace cistern::test {
namespace {

using Hashes = std::map<std::string, std::string>;
using Fields = std::vector<std::pair<std::string, std::uint64_t>>;

// As much of CBOR as the published files use.
class Cbor {
 public:
  Cbor& map(std::size_t entries) { return head(5, entries); }
  Cbor& key(const std::string& name) {
    head(3, name.size()).bytes_ += name;
    return *this;
  }
  Cbor& data(WordSpan words) {
    key("data").head(4, words.size());
    for (const std::uint64_t word : words) head(0, word);
    return *this;
  }
  Cbor& fields(const Fields& numbers) {
    for (const auto& [name, value] : numbers) key(name).head(0, value);
    return *this;
  }
  // The words, their sizes, and their modulus, where 0 stands for 2^64.
  Cbor& entity(WordSpan words, const Fields& sizes = {}, std::uint64_t modulus = 0) {
    map(2 + sizes.size()).data(words).fields(sizes).key("ciphertext_modulus");
    return map(2).fields({{"modulus", modulus}, {"scalar_bits", 64}});
  }
  [[nodiscard]] std::string hash() const { return sha256(std::as_bytes(std::span(bytes_))); }

 private:
  Cbor& head(unsigned type, std::uint64_t value) {
    unsigned width_log = 0;
    while (width_log < 3 && value >> (8U << width_log) != 0) ++width_log;
    bytes_ += static_cast<char>(type << 5 | (value < 24 ? value : 24 + width_log));
    for (unsigned byte = value < 24 ? 0 : 1U << width_log; byte > 0; --byte) {
      bytes_ += static_cast<char>(value >> 8 * (byte - 1));
    }
    return *this;
  }

  std::string bytes_;
};

Fields digit_fields(Decomposition digits) {
  return {{"decomp_base_log", digits.base_log}, {"decomp_level_count", digits.levels}};
}

Hashes bootstrap_hashes(const Parameters& parameters, const Words& key, const Words& input,
                        const std::string& name, std::uint64_t factor) {
  const detail::BootstrapShape shape = detail::bootstrap_shape(parameters.spec());
  Words values(16);
  for (std::size_t m = 0; m < 16; ++m) values[m] = factor * m % 16;
  const Words glwe =
      exact_blind_rotation(shape, key, LookupTable(parameters, values).words(), input);
  return {{"glwe_after_" + name + "_br_karatsuba",
           Cbor().entity(glwe, {{"polynomial_size", shape.polynomial_size}}).hash()},
          {"lwe_after_" + name + "_pbs_karatsuba",
           Cbor().entity(extract_first_sample(shape, glwe)).hash()}};
}

// The recipe takes masks and secret keys from one stream, which is fit only for tests.
Hashes rebuild(const Parameters& parameters) {
  const ParameterSpec& spec = parameters.spec();
  const Seed seed{0x65, 0x68, 0x66, 0x74};
  detail::RandomStream secret(seed);
  detail::EncryptionRandomness randomness{detail::RandomStream(seed),
                                          detail::RandomStream(seed).derive()};
  const detail::SecretKeys keys = generate_secret_keys(parameters, secret);

  Words a(keys.large.size() + 1);
  Words b = a;
  encrypt_lwe(a, keys.large, 4 * detail::encoding_step(parameters), spec.glwe_noise, randomness);
  encrypt_lwe(b, keys.large, 3 * detail::encoding_step(parameters), spec.glwe_noise, randomness);
  Words sum = a;
  Words product = a;
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum[i] += b[i];
    product[i] *= 3;
  }
  const Words ksk = generate_keyswitch_key(parameters, keys, randomness);
  const Words bsk = generate_bootstrap_key(parameters, keys, randomness);
  const Words switched = exact_keyswitch(detail::keyswitch_shape(spec), ksk, a);
  Words rounded = switched;
  for (std::uint64_t& word : rounded) {
    word = detail::ModulusSwitch(spec.polynomial_size)(word) *
           ((std::uint64_t{1} << 63) / spec.polynomial_size);
  }
  auto doubled = std::async(std::launch::async,
                            [&] { return bootstrap_hashes(parameters, bsk, switched, "spec", 2); });

  Fields ksk_sizes = digit_fields(spec.keyswitch);
  ksk_sizes.emplace_back("output_lwe_size", spec.lwe_dimension + 1);
  Fields bsk_sizes = digit_fields(spec.bootstrap);
  bsk_sizes.insert(bsk_sizes.begin(), {{"glwe_size", spec.glwe_dimension + 1},
                                       {"polynomial_size", spec.polynomial_size}});
  Hashes hashes{
      {"large_lwe_secret_key", Cbor().map(1).data(keys.large).hash()},
      {"small_lwe_secret_key", Cbor().map(1).data(keys.small).hash()},
      {"lwe_a", Cbor().entity(a).hash()},
      {"lwe_b", Cbor().entity(b).hash()},
      {"lwe_sum", Cbor().entity(sum).hash()},
      {"lwe_prod", Cbor().entity(product).hash()},
      {"ksk", Cbor().entity(ksk, ksk_sizes).hash()},
      {"lwe_ks", Cbor().entity(switched).hash()},
      {"bsk", Cbor().map(1).key("ggsw_list").entity(bsk, bsk_sizes).hash()},
      {"lwe_ms", Cbor().entity(rounded, {}, std::uint64_t{2} * spec.polynomial_size).hash()}};
  hashes.merge(bootstrap_hashes(parameters, bsk, switched, "id", 1));
  hashes.merge(doubled.get());
  return hashes;
}

void expect_hashes(const ParameterSpec& spec, const Hashes& published) {
  const Hashes rebuilt = rebuild(Parameters(spec));
  ASSERT_EQ(rebuilt.size(), published.size());
  for (const auto& [name, hash] : published) EXPECT_EQ(rebuilt.at(name), hash) << name;
}

TEST(PublishedVectors, Toy) {
  // clang-format off
  const Hashes published{
      {"large_lwe_secret_key", "534f9e3bb24d4ecbf7447c0e937f5df4840b70d9fcff7ffc6610dae71e7bff88"},
      {"small_lwe_secret_key", "1a376b04dea2cc29ba2569bd4be13fb00523f85cb4ec1400f3c6cea8827d312e"},
      {"lwe_a", "a13f573a0fd90065c193002bb2a509ca7a6fdac24c6bee1da95a99e1e9217ee1"},
      {"lwe_b", "632ef8130037896623de9478469d6ccd8298a6b73ec4f2bdc871f8c0adc1e71c"},
      {"lwe_sum", "bb52f8c2493c253ed4a4837126e8ad1fe231bf122c4042afd8f71b9ae5fecbd1"},
      {"lwe_prod", "38f7f0ca6251c5139aaf16121797ae7b25f189ba64ea6ce3a365193cb103bc49"},
      {"ksk", "fc690226cca294153b1dc65833e95ba66b837aff87cbb2ef211729d9232b30d3"},
      {"lwe_ks", "a5227e552c7a853c121ce1bb7e371596b2e4594206024e7a7232ab65216b9472"},
      {"bsk", "5593ae368d8fd8a3126433174fd896777ea45b1a92ae8379151de0fed5e5a4e1"},
      {"lwe_ms", "fd2e004e4385ed45af7b68f76f8741348a1b94a5c9c28cb6d3642733c0132b9c"},
      {"glwe_after_id_br_karatsuba", "96b66c6d8370e89fd6fecdec70dbc872c749614ca82ed0a3779188c09c08a1db"},
      {"lwe_after_id_pbs_karatsuba", "c393d1b4ac5f093f8ace128e656a9ff520e3b6e4448c3dcde8054291908bcbd0"},
      {"glwe_after_spec_br_karatsuba", "6601d34dde7487630bcecef306f8aa6cba3f7850a6b338e03c6474d4de673da6"},
      {"lwe_after_spec_pbs_karatsuba", "6597867705cbd69bd3695fb70608c04e1feb96e9b1e242137cefbb8b9d67c25e"},
  };
  // clang-format on
  expect_hashes({10, 1, 256, {24, 1}, {37, 1}, Gaussian{0}, Gaussian{0}, 1, false, 16, 1, 1, true},
                published);
}

TEST(PublishedVectors, ValidParams128) {
  // clang-format off
  const Hashes published{
      {"large_lwe_secret_key", "7cb3f6f4fd17875baa6bff5f3a5da9af554c89f4932587accfcad7181c31e4b7"},
      {"small_lwe_secret_key", "177f09db39a165a1a3b3e528047e48ad2fdef61dce93a5e3ef67625ef3e23d16"},
      {"lwe_a", "40a07b2f42e2b7a8f6f90ea61568158a0273476bfea69b8b4907269b952f5d5c"},
      {"lwe_b", "11d970a504709f4375cbdce717c57e7292f0deb8de1e5ce5b0ddfec86d0ff0c4"},
      {"lwe_sum", "0bcca92c6208519ddec6d618ecc7e77b9b35d30e55588863bc6e4576ced1a010"},
      {"lwe_prod", "f5f4fcc754e2186db0580049093321a37d9de244cfaace9e1b926e1560f20b58"},
      {"ksk", "09066e9051cb11cd3fa820fe70daba41652dfd8ba7aec1e62deb592e8d422c73"},
      {"lwe_ks", "2f64e6eccd4ddcc7cb2e76844ae869559bcf0c1c2b73a6ff9c7cade02f55dab0"},
      {"bsk", "346995d4ac20031338826503173812ff04eac52d15eeb6c93636f6fa6f1b07a5"},
      {"lwe_ms", "77837989606579e3bba52382fee3f218f552df82c5b101b79fe4f83bec714d72"},
      {"glwe_after_id_br_karatsuba", "70ab63fe9e1947dd3c95cd7e7d377025146fbefa3ef34dc72727f10d80d0b454"},
      {"lwe_after_id_pbs_karatsuba", "d55a4f0c0ab7794ae9c5d178b72ea97d383a6078cab47bbba83e654702e96885"},
      {"glwe_after_spec_br_karatsuba", "7400f815f147227fa6ff86898dc875d5e523572c9baaa96a2d6f90189ad14e72"},
      {"lwe_after_spec_pbs_karatsuba", "b8e5075efb58464192319bcb847cc6b3f77942fc07c768e0972f5bf77043a4c5"},
  };
  // clang-format on
  const Gaussian lwe_noise{3.6158408373309336e-6};
  const Gaussian glwe_noise{2.845267479601915e-15};
  expect_hashes({833, 1, 2048, {23, 1}, {3, 5}, lwe_noise, glwe_noise, 1, false, 16, 1, 1, true},
                published);
}

}  // namespace
}  // namespace cistern::test
