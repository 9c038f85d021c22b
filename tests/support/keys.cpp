#include "tests/support/keys.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "backend/scheme/client_secrets.hpp"
#include "backend/support/access.hpp"

namespace cistern::test {
namespace {

void balance(detail::SecretVector<std::uint64_t>& bits) {
  std::size_t weight = std::accumulate(bits.begin(), bits.end(), std::size_t{0});
  for (std::size_t i = 0; weight != bits.size() / 2; ++i) {
    const std::uint64_t wanted = weight < bits.size() / 2 ? 1 : 0;
    weight += wanted - bits[i];
    bits[i] = wanted;
  }
}

ClientKey balanced_client(const Parameters& parameters) {
  ClientKey client(parameters, Seed{'c', 'i', 's', 't', 'e', 'r', 'n'});
  balance(detail::Access::state(client).keys.large);
  balance(detail::Access::state(client).keys.small);
  return client;
}

}  // namespace

bool small_run() { return std::getenv("CISTERN_TEST_SMALL") != nullptr; }

Parameters reduced(const std::string& set, std::uint32_t lwe_dimension) {
  ParameterSpec spec = Parameters::named(set).spec();
  spec.lwe_dimension = lwe_dimension;
  spec.insecure = true;
  return Parameters(spec);
}

Keys::Keys(const Parameters& set)
    : parameters(set), client(balanced_client(set)), server(client.make_server_key()) {}

WordSpan Keys::large() const { return detail::Access::state(client).keys.large; }
WordSpan Keys::small() const { return detail::Access::state(client).keys.small; }

Ciphertexts Keys::encrypt_small(const Words& messages, Random& random) const {
  Ciphertexts batch(parameters.small_dimension(), messages.size());
  for (std::size_t i = 0; i < messages.size(); ++i) {
    for (std::uint64_t& word : batch[i]) word = random();
    batch[i].back() +=
        messages[i] * detail::encoding_step(parameters) - detail::lwe_phase(batch[i], small());
  }
  return batch;
}

double Keys::error(WordSpan lwe, std::uint64_t message) const {
  const std::uint64_t noise =
      detail::lwe_phase(lwe, large()) - message * detail::encoding_step(parameters);
  return static_cast<double>(static_cast<std::int64_t>(noise)) * 0x1p-64;
}

const Keys& keys_for(const Parameters& parameters) {
  static std::unique_ptr<Keys> latest;
  if (!latest || latest->parameters != parameters) {
    latest.reset();
    latest = std::make_unique<Keys>(parameters);
  }
  return *latest;
}

Words random_words(std::size_t count, Random& random, std::uint64_t below) {
  Words words(count);
  for (std::uint64_t& word : words) word = below == 0 ? random() : random() % below;
  return words;
}

}  // namespace cistern::test
