#pragma once

#include <optional>
#include <string_view>
#include <vector>

// Text as spreadsheets save it.
namespace cistern::tuning {

// The rows of delimited text with any line ending. Cells come trimmed and without their quotes.
class Rows {
 public:
  Rows(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  // Moves to the next row that is not empty. False at the end.
  bool next();

  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] char delimiter() const { return delimiter_; }
  [[nodiscard]] bool ends_in_line_break() const { return ends_in_line_break_; }
  [[nodiscard]] bool has_open_quote() const { return has_open_quote_; }

 private:
  void read_row();
  std::string_view read_cell();

  std::string_view rest_;
  char delimiter_;
  std::vector<std::string_view> cells_;
  std::size_t line_ = 0;
  std::size_t line_breaks_ = 0;
  bool ends_in_line_break_ = true;
  bool has_open_quote_ = false;
};

// "1048576", "1048576.0", "1,048,576", "1.048576E+06" or "1 MiB". Refuses a number that has lost
// digits or could mean two things.
std::size_t read_bytes_cell(std::string_view cell, char delimiter);
// Any number, where the last digits do not matter.
std::optional<double> read_number_cell(std::string_view cell, char delimiter);
// Refuses a value that has been turned into a rounded number, or an error such as #N/A.
void require_intact(std::string_view cell);

}  // namespace cistern::tuning
