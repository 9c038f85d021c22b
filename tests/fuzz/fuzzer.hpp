#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <cistern/error.hpp>

namespace cistern::fuzz {

// Each target defines these two. `read` may throw InvalidArgument, and nothing else.
void read(std::string_view input);
// Valid inputs to start from.
std::vector<std::string> seeds();

inline void check(bool condition) {
  if (!condition) std::abort();
}

// Keys and ciphertexts are nearly all words that no reader looks at. An input stands for a file
// with the runs of such filler taken out, so that mutations land on the structure.
inline constexpr std::uint64_t kFillerWord = 0xabab'abab'abab'abab;
std::string without_filler(std::string_view file);
std::string with_filler(std::string_view input);

}  // namespace cistern::fuzz
