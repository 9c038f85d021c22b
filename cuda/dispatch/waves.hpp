#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace cistern::detail {

// Runs a call in slices of `wave` ciphertexts, of which the last may be shorter.
template <class Call, class Run>
void for_each_wave(const Call& call, std::uint32_t wave, const Run& run) {
  for (std::uint32_t first = 0; first < call.count; first += wave)
    run(call.slice(first, std::min(wave, call.count - first)));
}

// The most scratch of a slice of any call of up to `count`. A shorter slice may take longer rounds,
// and so more.
template <class ScratchOf>
std::size_t most_scratch(std::uint32_t count, std::uint32_t wave, const ScratchOf& scratch_of) {
  std::size_t most = 0;
  for (std::uint32_t positions = 1; positions <= std::min(count, wave); ++positions)
    most = std::max(most, scratch_of(positions));
  return most;
}

}  // namespace cistern::detail
