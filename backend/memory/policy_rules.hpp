#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/memory/size_classes.hpp"

namespace cistern::detail {

struct WarmUpBlocks {
  std::size_t bytes = 0;
  std::size_t count = 0;
};

// What a policy's text means.
struct PolicyRules {
  std::string name;
  SizeClasses classes;
  std::vector<WarmUpBlocks> warm_up;
  bool cached = true;
  bool synchronous = false;
  // The release threshold: a share of the device's memory if that is set, or else bytes.
  std::optional<double> keep_share;
  std::size_t keep_bytes = SIZE_MAX;
};

// A form that `Policy::parse` reads, for help and error messages.
struct PolicyForm {
  std::string_view name;
  std::string_view summary;
};

inline constexpr std::array<PolicyForm, 8> kPolicyForms{{
    {"auto", "the default; at present the same as exact"},
    {"sync", "cudaMalloc and cudaFree"},
    {"driver", "the driver's pool with no cache: the baseline"},
    {"exact", "cached, rounded to 256 B"},
    {"pow2", "cached, rounded to a power of two"},
    {"geometric:N", "cached, N classes to each power of two"},
    {"tiered", "tiers:16K*256,1M*128,24M*24,72M*16"},
    {"tiers:SIZE[*COUNT],...",
     "cached, rounded to the first SIZE that fits, warmed with COUNT blocks"},
}};

inline constexpr std::array<PolicyForm, 2> kSettingForms{{
    {"+uncached", "round and warm, but pass every call to the driver's pool"},
    {"+keep=SIZE|PERCENT%", "the release threshold of the driver's pool"},
}};

}  // namespace cistern::detail
