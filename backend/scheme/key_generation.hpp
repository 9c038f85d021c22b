#pragma once

#include <cstdint>
#include <vector>

#include "backend/scheme/encryption.hpp"

// Draws keys exactly as TFHE-rs does, so that the same streams give the same words.
namespace cistern::detail {

// One bit a word. The large key is the GLWE key, read flat.
struct SecretKeys {
  SecretVector<std::uint64_t> large;
  SecretVector<std::uint64_t> small;
};

SecretKeys generate_secret_keys(const Parameters& parameters, RandomStream& stream);

std::vector<std::uint64_t> generate_keyswitch_key(const Parameters& parameters,
                                                  const SecretKeys& keys,
                                                  EncryptionRandomness& randomness);

std::vector<std::uint64_t> generate_bootstrap_key(const Parameters& parameters,
                                                  const SecretKeys& keys,
                                                  EncryptionRandomness& randomness);

}  // namespace cistern::detail
