#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <cistern/parameters.hpp>

namespace cistern {

/// The function, or functions, that a bootstrap applies. Below, p is the plaintext modulus.
class LookupTable {
 public:
  /// Maps message m to `values[m]`. There are p values, each below p.
  LookupTable(const Parameters& parameters, std::span<const std::uint64_t> values);

  /// Packs F functions, at most p / 2, so that one bootstrap yields all their results. Each has
  /// floor(p / F) values, and the messages given to it must be below that number.
  static LookupTable many(const Parameters& parameters,
                          std::span<const std::vector<std::uint64_t>> functions);

  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  [[nodiscard]] std::uint32_t function_count() const { return function_count_; }
  /// The table as a trivial GLWE ciphertext: k zero polynomials, then the body.
  [[nodiscard]] std::span<const std::uint64_t> words() const { return words_; }

 private:
  Parameters parameters_;
  std::uint32_t function_count_ = 1;
  std::vector<std::uint64_t> words_;
};

}  // namespace cistern
