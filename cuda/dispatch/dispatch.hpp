#pragma once

#include <array>
#include <limits>

#include "cuda/dispatch/variant.hpp"

// Which variant serves which batch. A call goes to the first row whose variant runs on the GPU,
// covers the shape and takes a batch that large. docs/performance.md has the measurements. The
// 64-bit bootstrap has too many shapes for a table: see bootstrap_dispatcher.hpp.
namespace cistern::detail {

inline constexpr double kAnyBatch = std::numeric_limits<double>::infinity();

template <class Call>
struct DispatchRow {
  const Variant<Call>* variant;
  double largest_batch_per_multiprocessor = kAnyBatch;
  // If not 0, the variant takes only whole waves of this size, and the rest is dispatched anew.
  unsigned wave_per_multiprocessor = 0;
};

inline constexpr auto kKeyswitchDispatch = std::to_array<DispatchRow<KeyswitchCall>>({
    {&kTensorKeyswitch16, 0.125},
    {&kTensorKeyswitch64, 0.5},
    {&kTensorKeyswitch128},
    {&kFourByteDigits},
    {&kGeneralKeyswitch},
});

inline constexpr auto kNarrowDispatch = std::to_array<DispatchRow<NarrowKeyswitchCall>>({
    {&kNarrowTensor32, 0.5},
    {&kNarrowTensor128},
    {&kNarrowGeneral},
});

inline constexpr auto kWideKeyswitchDispatch = std::to_array<DispatchRow<WideKeyswitchCall>>({
    {&kSixByteDigits},
    {&kEightByteDigits},
});

// Here the batch includes the 128-bit bootstraps of other streams.
// An H100 or H200 holds 15 clusters of eight blocks at a time, or 17 of six.
inline constexpr auto kWideDispatch = std::to_array<DispatchRow<WideBootstrapCall>>({
    {&kWideAlone, 0.115},
    {&kWideSpread8, 0.23},
    {&kWideSpread6, 0.26},
    {&kWideSpread8, 0.69},
    {&kWidePair, kAnyBatch, 1},
    {&kWideOverlapped},
    {&kWideSteps},
});

}  // namespace cistern::detail
