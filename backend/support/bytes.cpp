#include "backend/support/bytes.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iomanip>

#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

constexpr std::string_view kPrefixes = "KMGT";

std::optional<double> unit_bytes(std::string_view text) {
  std::string unit(text);
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  if (unit.empty() || unit == "B") return 1;
  const std::size_t power = kPrefixes.find(unit[0]);
  const std::string rest = unit.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "B" || rest == "IB")) {
    return std::nullopt;
  }
  return std::pow(1024.0, power + 1);
}

}  // namespace

std::size_t parse_size(std::string_view text) {
  text = trim(text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = read_decimal(text.substr(0, digits));
  const auto unit = unit_bytes(trim(text.substr(digits)));
  require(number && unit && (*unit > 1 || *number == std::floor(*number)), "bad size ", quote(text),
          ": give whole bytes, or a number with K, M, G or T, as in 4096, 16K, 16 KiB or 1.5G");
  const double bytes = std::ceil(*number * *unit);
  require(bytes <= static_cast<double>(kLargestSize), "bad size ", quote(text), ": the limit is ",
          format_size(kLargestSize));
  return static_cast<std::size_t>(bytes);
}

std::string format_size(std::size_t bytes) {
  if (bytes < kKiB) return concat(bytes, " B");
  double value = static_cast<double>(bytes) / kKiB;
  std::size_t power = 0;
  for (; value >= 1024 && power + 1 < kPrefixes.size(); ++power) value /= 1024;
  const int decimals = value < 10 ? 2 : (value < 100 ? 1 : 0);
  return concat(std::fixed, std::setprecision(decimals), value, ' ', kPrefixes[power], "iB");
}

}  // namespace cistern::detail
