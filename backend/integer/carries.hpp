#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "backend/integer/circuit.hpp"

namespace cistern::detail {

// Blocks, least significant first.
using Digits = std::vector<RadixBlock>;

enum class CarryMethod {
  kLookAhead,  // every carry from a prefix tree
  kSkip,       // every fourth carry from that tree, rippling in between
  kLongSkip,   // every fifth, from a deeper tree that takes one look-up for each column
  kRipple,
};

// The carries of an addition, built as they are asked for. A column's sum is at most 6, or 7 in the
// first. Its noise level is at most 4: 3 for a long skip, and 5 if only carries are asked for, by
// look-ahead.
class Carries {
 public:
  Carries(Circuit& circuit, CarryMethod method, Digits sums);

  // 0 or 1. `column` may be one past the last.
  RadixBlock into(std::size_t column);
  // The sum, without its last carry.
  Digits digits();

 private:
  [[nodiscard]] bool ripples_into(std::size_t column) const;
  RadixBlock looked_ahead(std::size_t column);
  RadixBlock state(std::size_t first, std::size_t end);
  RadixBlock ranked_parts(std::size_t first, std::size_t end);
  RadixBlock ranked_states(std::size_t first, std::size_t end, std::size_t span);

  Circuit& circuit_;
  CarryMethod method_;
  Digits sums_;
  std::vector<std::optional<RadixBlock>> carries_;
  std::map<std::pair<std::size_t, std::size_t>, RadixBlock> states_;
};

}  // namespace cistern::detail
