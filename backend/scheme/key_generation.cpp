#include "backend/scheme/key_generation.hpp"

#include "backend/scheme/decomposition.hpp"
#include "backend/scheme/shapes.hpp"
#include "backend/support/parallel.hpp"

namespace cistern::detail {
namespace {

struct RowLayout {
  std::size_t rows;
  std::size_t mask_words;
  std::size_t body_words;
};

// Each row of a key has its own fixed range of both streams, whatever it really uses.
template <class EncryptRow>
std::vector<std::uint64_t> generate_rows(RowLayout layout, const Noise& noise,
                                         EncryptionRandomness& randomness, EncryptRow encrypt_row) {
  const std::size_t row_words = layout.mask_words + layout.body_words;
  const std::uint64_t mask_bytes = layout.mask_words * sizeof(std::uint64_t);
  const std::uint64_t noise_bytes = layout.body_words * RandomStream::bytes_per_sample(noise);
  std::vector<std::uint64_t> key(layout.rows * row_words);
  parallel_for(layout.rows, [&](std::size_t row) {
    EncryptionRandomness own{randomness.masks.ahead(row * mask_bytes),
                             randomness.noise.ahead(row * noise_bytes)};
    encrypt_row(row, std::span(key).subspan(row * row_words, row_words), own);
  });
  randomness.masks.skip(layout.rows * mask_bytes);
  randomness.noise.skip(layout.rows * noise_bytes);
  return key;
}

// A classic key encrypts each key bit. A multi-bit one encrypts, for each group and term, whether
// the group's bits spell that term.
std::uint64_t ggsw_message(const BootstrapShape& shape, const SecretKeys& keys, std::size_t ggsw) {
  if (!shape.multi_bit()) return keys.small[ggsw];
  const std::size_t first = ggsw / shape.terms() * shape.group_size;
  std::uint64_t spelled = 0;
  for (std::size_t i = 0; i < shape.group_size; ++i) spelled = 2 * spelled + keys.small[first + i];
  return static_cast<std::uint64_t>(spelled == ggsw % shape.terms());
}

}  // namespace

SecretKeys generate_secret_keys(const Parameters& parameters, RandomStream& stream) {
  return {stream.key_bits(parameters.large_dimension()),
          stream.key_bits(parameters.small_dimension())};
}

std::vector<std::uint64_t> generate_keyswitch_key(const Parameters& parameters,
                                                  const SecretKeys& keys,
                                                  EncryptionRandomness& randomness) {
  const KeyswitchShape shape = keyswitch_shape(parameters.spec());
  const Noise& noise = parameters.spec().lwe_noise;
  return generate_rows(
      {shape.key_rows(), shape.output_dimension, 1}, noise, randomness,
      [&](std::size_t row, std::span<std::uint64_t> lwe, EncryptionRandomness& own) {
        const std::uint64_t weight = digit_weight(shape.base_log, shape.levels, row % shape.levels);
        encrypt_lwe(lwe, keys.small, keys.large[row / shape.levels] * weight, noise, own);
      });
}

std::vector<std::uint64_t> generate_bootstrap_key(const Parameters& parameters,
                                                  const SecretKeys& keys,
                                                  EncryptionRandomness& randomness) {
  const BootstrapShape shape = bootstrap_shape(parameters.spec());
  const Noise& noise = parameters.spec().glwe_noise;
  const std::size_t size = shape.polynomial_size;
  const GlweEncryptor encryptor(keys.large, size);
  return generate_rows(
      {shape.key_polynomials() / shape.glwe_size(), shape.output_dimension(), size}, noise,
      randomness, [&](std::size_t row, std::span<std::uint64_t> glwe, EncryptionRandomness& own) {
        const std::size_t part = row % shape.glwe_size();
        const std::size_t matrix = row / shape.glwe_size();
        const std::uint64_t factor =
            ggsw_message(shape, keys, matrix / shape.levels) *
            digit_weight(shape.base_log, shape.levels, matrix % shape.levels);
        const auto body = glwe.last(size);
        if (part == shape.glwe_dimension) {
          body[0] = factor;
        } else {
          for (std::size_t i = 0; i < size; ++i) body[i] = 0 - factor * keys.large[part * size + i];
        }
        encryptor.encrypt(glwe, noise, own);
      });
}

}  // namespace cistern::detail
