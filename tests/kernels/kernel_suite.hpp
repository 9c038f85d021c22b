#pragma once

#include <functional>
#include <optional>

#include "backend/kernels/kernels.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/keys.hpp"

namespace cistern::test {

struct SetOnDevice {
  Where where;
  std::string set;
  bool full_size;

  explicit operator Where() const { return where; }
};

void PrintTo(const SetOnDevice& what, std::ostream* out);

// One suite for both devices: a context with the keys of one parameter set.
class KernelSuite : public DeviceTest<SetOnDevice> {
 protected:
  void SetUp() override;
  void use(const Parameters& set);

  // Runs `body` with the library's own choice of kernel, and then with each variant forced.
  void for_each_keyswitch(const std::function<void()>& body);
  void for_each_bootstrap(const std::function<void()>& body);

  // Outputs start as junk, so that a word which is not written shows.
  DeviceCiphertexts junk(std::uint32_t dimension, std::size_t count);
  Ciphertexts keyswitch(const Ciphertexts& input);
  Ciphertexts bootstrap(const LookupTable& table, const Ciphertexts& input);
  // Empty, one, and one past each size of block and of wave that a kernel has.
  [[nodiscard]] std::vector<std::size_t> awkward_batches() const;

  [[nodiscard]] const Parameters& parameters() const { return keys->parameters; }
  [[nodiscard]] std::uint32_t modulus() const { return parameters().plaintext_modulus(); }
  Words random_messages(std::size_t count) { return random_words(count, random, modulus()); }

  static constexpr std::uint64_t kJunk = 0xdeadbeefdeadbeef;
  Random random{1};
  const Keys* keys = nullptr;
  std::optional<Context> context;
  std::optional<Stream> stream;
  std::optional<DeviceKey> key;
};

// Quick: classic_2_2 and multibit4_2_2 at full size, and all other sets reduced. Long: the others
// at full size.
std::vector<SetOnDevice> quick_sets(Where where);
std::vector<SetOnDevice> long_sets(Where where);
std::vector<SetOnDevice> reduced_sets(Where where);

// Calls `body` with each name forced, unless there is only the one that the library would choose.
void for_each_variant(detail::Kernels& kernels, std::string detail::VariantChoice::*operation,
                      const std::vector<std::string>& names, const std::function<void()>& body);

#define CISTERN_TEST_SETS(prefix, suite, sets)                     \
  INSTANTIATE_TEST_SUITE_P(prefix, suite, testing::ValuesIn(sets), \
                           testing::PrintToStringParamName())

#define CISTERN_TEST_ALL_SETS(suite)                           \
  CISTERN_TEST_SETS(Host, suite, quick_sets(Where::kHost));    \
  CISTERN_TEST_SETS(Gpu, suite, quick_sets(Where::kGpu));      \
  CISTERN_TEST_SETS(HostLong, suite, long_sets(Where::kHost)); \
  CISTERN_TEST_SETS(GpuLong, suite, long_sets(Where::kGpu))

#define CISTERN_TEST_REDUCED_SETS(suite)                      \
  CISTERN_TEST_SETS(Host, suite, reduced_sets(Where::kHost)); \
  CISTERN_TEST_SETS(Gpu, suite, reduced_sets(Where::kGpu))

}  // namespace cistern::test
