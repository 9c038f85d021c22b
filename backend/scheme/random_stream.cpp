#include "backend/scheme/random_stream.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "backend/support/bytes.hpp"

namespace cistern::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "words are copied as they lie");

constexpr std::size_t kBlockBytes = 16;
constexpr std::size_t kWindowBlocks = 64;
constexpr std::size_t kWindowBytes = kBlockBytes * kWindowBlocks;
// Room for 58 tries of the polar method, which all fail with probability 2^-128.
constexpr std::uint64_t kGaussianBytes = 928;

void check_openssl(int status) {
  if (status != 1) throw Error("OpenSSL could not supply randomness");
}

}  // namespace

void RandomStream::CipherDeleter::operator()(evp_cipher_ctx_st* cipher) const {
  EVP_CIPHER_CTX_free(cipher);  // wipes the key schedule
}

RandomStream::RandomStream() : cipher_(EVP_CIPHER_CTX_new()) {
  if (!cipher_) throw std::bad_alloc();
}

RandomStream::RandomStream(const Seed& seed) : RandomStream() {
  check_openssl(
      EVP_EncryptInit_ex(cipher_.get(), EVP_aes_128_ecb(), nullptr, seed.data(), nullptr));
}

RandomStream RandomStream::consuming(Seed& seed) {
  RandomStream stream(seed);
  wipe(seed.data(), seed.size());
  return stream;
}

RandomStream RandomStream::from_system() {
  Seed seed;
  check_openssl(RAND_priv_bytes(seed.data(), sizeof seed));
  return consuming(seed);
}

RandomStream RandomStream::derive() {
  Seed seed;
  fill(std::as_writable_bytes(std::span(seed)));
  return consuming(seed);
}

RandomStream RandomStream::ahead(std::uint64_t bytes) const {
  RandomStream copy;
  check_openssl(EVP_CIPHER_CTX_copy(copy.cipher_.get(), cipher_.get()));
  copy.position_ = position_ + bytes;
  return copy;
}

void RandomStream::refill() {
  const std::uint64_t first_block = position_ / kBlockBytes;
  window_.assign(2 * kWindowBlocks, 0);
  for (std::size_t i = 0; i < kWindowBlocks; ++i) window_[2 * i] = first_block + i;
  auto* const bytes = reinterpret_cast<unsigned char*>(window_.data());
  int written = 0;
  check_openssl(EVP_EncryptUpdate(cipher_.get(), bytes, &written, bytes, kWindowBytes));
  window_start_ = first_block * kBlockBytes;
}

void RandomStream::fill(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    if (window_.empty() || position_ - window_start_ >= kWindowBytes) refill();
    const auto ready = std::as_bytes(std::span(window_)).subspan(position_ - window_start_);
    const std::size_t count = std::min(bytes.size(), ready.size());
    std::memcpy(bytes.data(), ready.data(), count);
    bytes = bytes.subspan(count);
    position_ += count;
  }
}

std::uint64_t RandomStream::little_endian(std::size_t bytes) {
  std::uint64_t word = 0;
  fill(std::as_writable_bytes(std::span(&word, 1)).first(bytes));
  return word;
}

SecretVector<std::uint64_t> RandomStream::key_bits(std::size_t count) {
  SecretVector<std::uint64_t> bits(count);
  for (std::uint64_t& bit : bits) bit = little_endian(1) & 1;
  return bits;
}

std::uint64_t RandomStream::bytes_per_sample(const Noise& noise) {
  const auto* const uniform = std::get_if<TUniform>(&noise);
  return uniform != nullptr ? divide_up(uniform->bound_log + 2, 8U) : kGaussianBytes;
}

std::uint64_t RandomStream::sample(const Noise& noise) {
  return std::visit([this](auto kind) { return sample(kind); }, noise);
}

std::uint64_t RandomStream::sample(TUniform noise) {
  const std::uint64_t bits =
      little_endian(bytes_per_sample(noise)) & (UINT64_MAX >> (62 - noise.bound_log));
  return bits / 2 + bits % 2 - (std::uint64_t{1} << noise.bound_log);
}

// Marsaglia's polar method, dropping the second value as TFHE-rs does.
std::uint64_t RandomStream::sample(Gaussian noise) {
  const auto uniform = [this] {
    return static_cast<double>(static_cast<std::int64_t>(little_endian(8))) * 0x1p-63;
  };
  while (true) {
    const double u = uniform();
    const double v = uniform();
    const double radius = u * u + v * v;
    if (radius <= 0 || radius >= 1) continue;
    const double value = u * (noise.deviation * std::sqrt(-2 * std::log(radius) / radius));
    const double word = std::round((value - std::round(value)) * 0x1p64);
    const auto magnitude = static_cast<std::uint64_t>(std::abs(word));
    return word < 0 ? 0 - magnitude : magnitude;
  }
}

}  // namespace cistern::detail
