// A program of its own, because it replaces the allocator to look at memory as it is freed.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "backend/scheme/client_secrets.hpp"
#include "backend/support/access.hpp"

namespace {

std::span<const std::uint64_t> watched;
long bits_left_at_free = -1;

void inspect_and_free(void* memory) {
  if (memory != nullptr && memory == watched.data()) {
    bits_left_at_free = std::count(watched.begin(), watched.end(), 1);
    watched = {};
  }
  std::free(memory);
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  if (void* const memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { inspect_and_free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  inspect_and_free(memory);
}

namespace cistern::test {
namespace {

TEST(ClientKey, IsWipedWhenDestroyed) {
  for (const auto part : {&detail::SecretKeys::large, &detail::SecretKeys::small}) {
    {
      const ClientKey key(Parameters::named("classic_2_2"));
      watched = detail::Access::state(key).keys.*part;
      ASSERT_GT(std::count(watched.begin(), watched.end(), 1), 0);
      bits_left_at_free = -1;
    }
    EXPECT_EQ(bits_left_at_free, 0);
  }
}

}  // namespace
}  // namespace cistern::test
