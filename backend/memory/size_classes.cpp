#include "backend/memory/size_classes.hpp"

#include <algorithm>
#include <bit>

#include "backend/device/device.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

std::size_t bucket(const MultipleOf& rule, std::size_t bytes) { return round_up(bytes, rule.step); }

// In units of the alignment, class i of the octave above `base` ends at base + floor(i base / N).
std::size_t bucket(const Geometric& rule, std::size_t bytes) {
  const std::size_t units = divide_up(bytes, kAlignment);
  const std::size_t base = std::bit_floor(units);
  const std::size_t index = divide_up((units - base) * rule.classes_per_octave, base);
  return (base + index * base / rule.classes_per_octave) * kAlignment;
}

std::size_t bucket(const Tiers& rule, std::size_t bytes) {
  const auto& sizes = rule.ascending_sizes;
  const auto tier = std::lower_bound(sizes.begin(), sizes.end(), bytes);
  return tier != sizes.end() ? *tier : round_up(bytes, kMiB);
}

}  // namespace

std::size_t bucket_for(const SizeClasses& classes, std::size_t bytes) {
  if (bytes > kLargestSize) {
    throw OutOfMemory(
        concat("cannot allocate ", bytes, " bytes: the limit is ", format_size(kLargestSize)));
  }
  if (bytes == 0) return 0;
  return std::visit([bytes](const auto& rule) { return bucket(rule, bytes); }, classes);
}

}  // namespace cistern::detail
