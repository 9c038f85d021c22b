#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "backend/support/compiler.hpp"

namespace cistern::detail {

inline constexpr std::size_t kKiB = std::size_t{1} << 10;
inline constexpr std::size_t kMiB = std::size_t{1} << 20;
inline constexpr std::size_t kGiB = std::size_t{1} << 30;
// Far above any device, and far enough below SIZE_MAX that rounding and totals cannot overflow.
inline constexpr std::size_t kLargestSize = std::size_t{1} << 48;

template <class Number>
CISTERN_SHARED constexpr Number divide_up(Number value, Number step) {
  return (value + step - 1) / step;
}

template <class Number>
CISTERN_SHARED constexpr Number round_up(Number value, Number step) {
  return divide_up(value, step) * step;
}

// Reads "4096", "16K", "16 KiB" or "1.5g". Every unit is a power of 1024.
std::size_t parse_size(std::string_view text);

// "512 B", "16.0 KiB", "1.82 GiB".
std::string format_size(std::size_t bytes);

}  // namespace cistern::detail
