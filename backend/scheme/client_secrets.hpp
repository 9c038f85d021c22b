#pragma once

#include <mutex>
#include <optional>

#include "backend/scheme/key_generation.hpp"

namespace cistern::detail {

// Hands out independent streams: from the caller's seed, or else from the system. The system is
// asked each time, so that a forked process never repeats its parent's masks.
class StreamSource {
 public:
  explicit StreamSource(const Seed* seed) {
    if (seed != nullptr) seeded_.emplace(*seed);
  }

  [[nodiscard]] RandomStream next() {
    if (!seeded_) return RandomStream::from_system();
    const std::scoped_lock lock(mutex_);
    return seeded_->derive();
  }

  [[nodiscard]] EncryptionRandomness next_for_encryption() { return {next(), next()}; }

 private:
  std::mutex mutex_;
  std::optional<RandomStream> seeded_;
};

struct ClientSecrets {
  ClientSecrets(const Parameters& set, const Seed* seed) : parameters(set), source(seed) {
    RandomStream stream = source.next();
    keys = generate_secret_keys(parameters, stream);
  }

  Parameters parameters;
  StreamSource source;
  SecretKeys keys;
};

}  // namespace cistern::detail
