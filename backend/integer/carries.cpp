// A run of columns has a state: -1 if it swallows a carry, 0 if it passes one on, 1 if it makes
// one. The state of four runs is that of the highest which is not 0, and so the sign of their
// states weighted 1, 2, 4 and 8. A sign may use the padding bit, which leaves room for a carry as
// well.

#include "backend/integer/carries.hpp"

#include <algorithm>

namespace cistern::detail {
namespace {

constexpr std::size_t kRadix = 4;
// The states of a long skip take three levels, in which the carry ripples through three columns.
constexpr std::size_t kLongSkipStart = 3;
constexpr std::size_t kLongSkipSpan = 5;

// What some number of levels can know: the carry into `column`, and states of `span` columns.
struct Reach {
  std::size_t column = 1;
  std::size_t span = 1;

  [[nodiscard]] Reach next() const { return {column + kRadix * span, kRadix * span}; }
};

int sign(int x) { return std::clamp(x, -1, 1); }

}  // namespace

Carries::Carries(Circuit& circuit, CarryMethod method, Digits sums)
    : circuit_(circuit), method_(method), sums_(std::move(sums)), carries_(sums_.size() + 1) {
  carries_.front() = 0;
}

bool Carries::ripples_into(std::size_t column) const {
  if (method_ == CarryMethod::kLongSkip)
    return column == kLongSkipStart || column % kLongSkipSpan != kLongSkipStart;
  return column == 1 || method_ == CarryMethod::kRipple ||
         (method_ == CarryMethod::kSkip && column % kRadix != 1);
}

RadixBlock Carries::into(std::size_t column) {
  if (!carries_[column]) {
    carries_[column] = ripples_into(column)
                           ? circuit_.look_up(sums_[column - 1] + into(column - 1),
                                              [](int x) { return x / kMessageModulus; })
                           : looked_ahead(column);
  }
  return *carries_[column];
}

Digits Carries::digits() {
  Reach last;
  while (last.column + last.span + 1 < sums_.size()) last = last.next();

  Digits digits;
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    if (method_ != CarryMethod::kLookAhead || i <= last.column) {
      digits.push_back(
          circuit_.look_up(sums_[i] + into(i), [](int x) { return x % kMessageModulus; }));
      continue;
    }
    // One look-up both resolves the carry, in the half below the digit, and adds it: a level less.
    const RadixBlock doubled =
        circuit_.look_up(sums_[i], [](int x) { return x % kMessageModulus * 2; });
    digits.push_back(circuit_.look_up(doubled + state(last.column, i) + 1 + into(last.column),
                                      [](int x) { return x / 2 % kMessageModulus; }));
  }
  return digits;
}

RadixBlock Carries::looked_ahead(std::size_t column) {
  Reach known;
  if (method_ == CarryMethod::kLongSkip) {
    known = {column - 1 - (column - 1 - kLongSkipStart) % (kRadix * kLongSkipSpan), kLongSkipSpan};
  } else {
    while (known.next().column < column) known = known.next();
  }
  return circuit_.look_up(into(known.column) + ranked_states(known.column, column, known.span),
                          [](int x) { return x > 0; });
}

RadixBlock Carries::state(std::size_t first, std::size_t end) {
  if (const auto known = states_.find({first, end}); known != states_.end()) return known->second;
  return states_[{first, end}] = circuit_.look_up(ranked_parts(first, end), sign);
}

// A sum whose sign is the state of these columns.
RadixBlock Carries::ranked_parts(std::size_t first, std::size_t end) {
  RadixBlock sum = sums_[first] - kLargestDigit;
  if (end - first == 1) return sum;
  if (method_ != CarryMethod::kLongSkip) {
    std::size_t span = 1;
    while (kRadix * span < end - first) span *= kRadix;
    return ranked_states(first, end, span);
  }
  // The lowest column, from -3 to 3, needs no look-up of its own: it takes the weights 1 and 2.
  const std::size_t middle = (first + end) / 2 + 1;
  sum = sum + circuit_.scale(state(first + 1, middle), 4);
  return middle < end ? sum + circuit_.scale(state(middle, end), 8) : sum;
}

RadixBlock Carries::ranked_states(std::size_t first, std::size_t end, std::size_t span) {
  RadixBlock sum;
  for (int weight = 1; first < end; first += span, weight *= 2) {
    sum = sum + circuit_.scale(state(first, std::min(first + span, end)), weight);
  }
  return sum;
}

}  // namespace cistern::detail
