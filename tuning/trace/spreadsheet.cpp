#include "tuning/trace/spreadsheet.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"

namespace cistern::tuning {
namespace {

using detail::concat;
using detail::quote;
using detail::read_whole_number;

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::array<std::string_view, 7> kGroupMarks{",",           ".",      " ",     "'",
                                                      kNoBreakSpace, "\u202f", "\u2019"};

std::string_view trim_cell(std::string_view cell) {
  cell = detail::trim(cell);
  while (cell.starts_with(kNoBreakSpace)) cell.remove_prefix(kNoBreakSpace.size());
  while (cell.ends_with(kNoBreakSpace)) cell.remove_suffix(kNoBreakSpace.size());
  return cell;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == kNowhere;
}

// Digits in groups of three, with one mark between them.
std::optional<std::uint64_t> read_grouped(std::string_view text) {
  const std::size_t head = text.find_first_not_of(kDigits);
  if (head == kNowhere) return read_whole_number(text);
  if (head == 0 || head > 3 || text.front() == '0') return std::nullopt;
  for (const std::string_view mark : kGroupMarks) {
    std::string digits(text.substr(0, head));
    std::string_view rest = text.substr(head);
    for (; rest.starts_with(mark) && rest.size() >= mark.size() + 3;
         rest.remove_prefix(mark.size() + 3)) {
      digits += rest.substr(mark.size(), 3);
    }
    if (rest.empty()) return read_whole_number(digits);
  }
  return std::nullopt;
}

// Also with a fraction of zeros.
std::optional<std::uint64_t> read_whole(std::string_view text) {
  if (const auto number = read_grouped(text)) return number;
  const std::size_t mark = text.find_last_not_of('0');
  if (mark == kNowhere || (text[mark] != '.' && text[mark] != ',') ||
      text.find(text[mark]) != mark) {
    return std::nullopt;
  }
  return read_grouped(text.substr(0, mark));
}

std::optional<double> read_real(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

// "1.04909E+06" has, and "1.048576E+06" has not.
bool has_lost_digits(std::string_view cell) {
  const std::size_t sign = cell.find('+');
  if (sign == kNowhere || sign < 2 || (cell[sign - 1] != 'E' && cell[sign - 1] != 'e'))
    return false;
  const auto exponent = read_whole_number(cell.substr(sign + 1));
  const std::size_t mark = cell.find_first_of(".,");
  return exponent && *exponent > (mark < sign ? sign - mark - 2 : 0);
}

// "128.000" is 128 in one country and 128000 in another. Between commas, a comma groups digits.
bool is_ambiguous(std::string_view cell, char delimiter) {
  const bool three_zeros = cell.ends_with(".000") || (cell.ends_with(",000") && delimiter != ',');
  return three_zeros && cell.size() <= 7 && is_digits(cell.substr(0, cell.size() - 4));
}

}  // namespace

std::string_view Rows::read_cell() {
  const auto is_end = [&](char c) { return c == delimiter_ || c == '\n' || c == '\r'; };
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  std::size_t close = 0;
  if (rest_.starts_with('"')) {
    close = rest_.find('"', 1);
    while (close != kNowhere && rest_.substr(close + 1).starts_with('"'))
      close = rest_.find('"', close + 2);
    has_open_quote_ = close == kNowhere;
    close = std::min(close, rest_.size());
    line_breaks_ += std::ranges::count(rest_.substr(0, close), '\n');
  }
  const std::size_t end = std::find_if(rest_.begin() + close, rest_.end(), is_end) - rest_.begin();
  std::string_view cell = trim_cell(rest_.substr(0, end));
  rest_.remove_prefix(end);
  if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
    cell = trim_cell(cell.substr(1, cell.size() - 2));
  return cell;
}

void Rows::read_row() {
  constexpr std::size_t kMostCells = 16'384;  // as in Excel
  cells_.clear();
  line_ = line_breaks_ + 1;
  for (cells_.push_back(read_cell()); rest_.starts_with(delimiter_);
       cells_.push_back(read_cell())) {
    detail::require(cells_.size() < kMostCells, "line ", line_, " has more than ", kMostCells,
                    " cells");
    rest_.remove_prefix(1);
  }
  ends_in_line_break_ = !rest_.empty();
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
  ++line_breaks_;
}

bool Rows::next() {
  while (!rest_.empty()) {
    read_row();
    if (!std::ranges::all_of(cells_, &std::string_view::empty)) return true;
  }
  return false;
}

void require_intact(std::string_view cell) {
  if (cell.starts_with('#'))
    throw InvalidArgument(concat(quote(cell), " is a spreadsheet's error, not a value"));
  if (!has_lost_digits(cell)) return;
  throw InvalidArgument(concat(quote(cell),
                               " has lost digits, as when a spreadsheet shortens a number; "
                               "use the original file, or format the column as whole numbers"));
}

std::size_t read_bytes_cell(std::string_view cell, char delimiter) {
  if (is_ambiguous(cell, delimiter)) {
    throw InvalidArgument(concat("the size ", quote(cell),
                                 " is ambiguous: its mark may group thousands or begin decimals; "
                                 "save the column as plain digits"));
  }
  require_intact(cell);
  std::optional<std::uint64_t> bytes = read_whole(cell);
  if (!bytes && cell.find_first_of("eE") != kNowhere) {
    const auto real = read_real(cell);
    if (real && *real >= 0 && *real <= detail::kLargestSize && *real == std::floor(*real))
      bytes = *real;
  }
  return bytes && *bytes <= detail::kLargestSize ? *bytes : detail::parse_size(cell);
}

std::optional<double> read_number_cell(std::string_view cell, char delimiter) {
  // Semicolons go with decimal commas.
  const bool has_decimal_mark = cell.find(delimiter == ';' ? ',' : '.') != kNowhere;
  const auto whole = read_whole(cell);
  const auto real = whole && !has_decimal_mark ? std::nullopt : read_real(cell);
  return real ? real : std::optional<double>(whole);
}

}  // namespace cistern::tuning
