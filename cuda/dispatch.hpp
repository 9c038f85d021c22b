#pragma once

#include <array>
#include <limits>

#include "cuda/variant.hpp"

// Which variant serves which batch. A call goes to the first row whose variant runs on the GPU,
// covers the shape and takes a batch that large. docs/performance.md has the measurements.
namespace cistern::detail {

template <class Call>
struct DispatchRow {
  const Variant<Call>* variant;
  double largest_batch_per_multiprocessor = std::numeric_limits<double>::infinity();
};

inline constexpr auto kKeyswitchDispatch = std::to_array<DispatchRow<KeyswitchCall>>({
    {&kTensorKeyswitch16, 0.125},
    {&kTensorKeyswitch64, 0.5},
    {&kTensorKeyswitch128},
    {&kGeneralKeyswitch},
});

inline constexpr auto kBootstrapDispatch = std::to_array<DispatchRow<BootstrapCall>>({
    {&kClassicLatency, 3},
    {&kClassicBulk},
    {&kMultiBitLatency, 3},
    {&kMultiBitBulk},
    {&kGeneralBootstrap},
});

}  // namespace cistern::detail
