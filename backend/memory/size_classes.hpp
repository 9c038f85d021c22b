#pragma once

#include <cstddef>
#include <variant>
#include <vector>

// The ways to round a request up to its bucket.
namespace cistern::detail {

struct MultipleOf {
  std::size_t step = 1;
};

// Equal steps within each power of two, on multiples of 256 bytes.
struct Geometric {
  std::size_t classes_per_octave = 1;
};

// The first tier that fits, or else a multiple of 1 MiB.
struct Tiers {
  std::vector<std::size_t> ascending_sizes;
};

using SizeClasses = std::variant<MultipleOf, Geometric, Tiers>;

// Refuses more than kLargestSize with OutOfMemory. Zero stays zero.
std::size_t bucket_for(const SizeClasses& classes, std::size_t bytes);

}  // namespace cistern::detail
