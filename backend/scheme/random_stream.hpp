#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <cistern/keys.hpp>

#include "backend/scheme/secret_memory.hpp"

struct evp_cipher_ctx_st;

namespace cistern::detail {

// TFHE-rs's generator: AES-128 of a little-endian counter, keyed with the seed. Any position can be
// reached at once, so that the rows of a key are drawn in parallel and still come out the same.
class RandomStream {
 public:
  explicit RandomStream(const Seed& seed);
  static RandomStream from_system();

  // A copy that starts `bytes` further on.
  [[nodiscard]] RandomStream ahead(std::uint64_t bytes) const;
  void skip(std::uint64_t bytes) { position_ += bytes; }
  // An independent stream, seeded with the next 16 bytes.
  [[nodiscard]] RandomStream derive();

  void fill(std::span<std::byte> bytes);
  // One bit a word, from the low bit of one byte each.
  [[nodiscard]] SecretVector<std::uint64_t> key_bits(std::size_t count);
  [[nodiscard]] std::uint64_t sample(const Noise& noise);
  // How much of the stream a key sets aside for each sample.
  static std::uint64_t bytes_per_sample(const Noise& noise);

 private:
  struct CipherDeleter {
    void operator()(evp_cipher_ctx_st* cipher) const;
  };

  RandomStream();
  static RandomStream consuming(Seed& seed);
  void refill();
  std::uint64_t little_endian(std::size_t bytes);
  std::uint64_t sample(TUniform noise);
  std::uint64_t sample(Gaussian noise);

  std::unique_ptr<evp_cipher_ctx_st, CipherDeleter> cipher_;
  std::uint64_t position_ = 0;
  SecretVector<std::uint64_t> window_;  // the stream from window_start_ on
  std::uint64_t window_start_ = 0;
};

}  // namespace cistern::detail
