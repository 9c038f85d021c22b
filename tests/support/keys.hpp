#pragma once

#include <random>
#include <string>

#include <cistern/cistern.hpp>

#include "tests/support/exact.hpp"

namespace cistern::test {

using Random = std::mt19937_64;

// CISTERN_TEST_SMALL=1 shrinks every set and sample, for tools that run a thousand times slower.
bool small_run();

// A built-in set with a small n, and so no security.
Parameters reduced(const std::string& set, std::uint32_t lwe_dimension = 12);

// Seeded, with half of their bits set, as the noise formulas assume.
struct Keys {
  explicit Keys(const Parameters& set);

  Parameters parameters;
  ClientKey client;
  ServerKey server;

  [[nodiscard]] WordSpan large() const;
  [[nodiscard]] WordSpan small() const;
  // Under the small key, so that a bootstrap can be tested without a keyswitch.
  [[nodiscard]] Ciphertexts encrypt_small(const Words& messages, Random& random) const;
  // The noise of a large ciphertext, on the unit torus.
  [[nodiscard]] double error(WordSpan lwe, std::uint64_t message) const;
};

// Made on first use, and kept until other parameters are asked for.
const Keys& keys_for(const Parameters& parameters);

// With no bound, any 64-bit words.
Words random_words(std::size_t count, Random& random, std::uint64_t below = 0);

}  // namespace cistern::test
