#pragma once

#include <optional>
#include <span>

#include <cistern/policy.hpp>

#include "tuning/trace/trace.hpp"

namespace cistern::tuning {

// Simulated calls to the pool that a search may spend: a second or two.
inline constexpr std::uint64_t kSearchEffort = 10'000'000;

std::size_t highest_peak(std::span<const Trace> traces);

// A policy named "tuned". With no budget, it misses nothing on any of the traces and holds as
// little as the search can find. With one, it stays within that, or as near as the live blocks
// allow, and misses as little as the search can find.
Policy tune(std::span<const Trace> traces, std::optional<std::size_t> budget = std::nullopt,
            std::uint64_t effort = kSearchEffort);

}  // namespace cistern::tuning
