#include <algorithm>
#include <array>

#include "backend/integer/radix.hpp"

namespace cistern::detail {
namespace {

int low_digit(int x) { return x % kMessageModulus; }
int high_digit(int x) { return x / kMessageModulus; }

Digits sum_by_columns(const Digits& left, const Digits& right) {
  Digits sums;
  for (std::size_t i = 0; i < left.size(); ++i) sums.push_back(left[i] + right[i]);
  return sums;
}

// The columns of left + ~right + 1, as far as `left` goes. The last carry is set unless it borrows.
Digits difference_columns(const Digits& left, const Digits& right) {
  Digits sums;
  for (std::size_t i = 0; i < left.size(); ++i) {
    sums.push_back(left[i] - right[i] + (i == 0 ? kMessageModulus : kLargestDigit));
  }
  return sums;
}

// The height that one round can bring columns down to. Five digits become a digit and a carry.
std::size_t next_height(std::size_t height) {
  std::size_t target = 2;
  const auto reduces_to = [](std::size_t lower) { return lower / 2 * kMaxNoiseLevel + lower % 2; };
  while (reduces_to(target) < height) target = reduces_to(target);
  return target;
}

// The `length` digits of 4^(length - 1) / divisor, rounded up. The divisor is constant and not 0.
Digits reciprocal(const Digits& divisor, std::size_t length) {
  // Long division of 4^(length - 1) - 1, whose digits are all 3; then one more.
  std::vector<int> remainder(divisor.size() + 1);
  std::vector<int> quotient(length);
  for (std::size_t place = length - 1; place-- > 0;) {
    remainder.pop_back();
    remainder.insert(remainder.begin(), kLargestDigit);
    for (std::vector<int> trial = remainder;; remainder = trial, ++quotient[place]) {
      int borrow = 0;
      for (std::size_t i = 0; i < trial.size(); ++i) {
        trial[i] -= borrow + (i < divisor.size() ? divisor[i].constant : 0);
        borrow = trial[i] < 0 ? 1 : 0;
        trial[i] += borrow * kMessageModulus;
      }
      if (borrow != 0) break;
    }
  }
  std::size_t place = 0;
  while (quotient[place] == kLargestDigit) quotient[place++] = 0;
  ++quotient[place];
  return {quotient.begin(), quotient.end()};
}

}  // namespace

Digits Radix::add(const Digits& left, const Digits& right) {
  return Carries(circuit_, method_, sum_by_columns(left, right)).digits();
}

Digits Radix::subtract(const Digits& left, const Digits& right) {
  return Carries(circuit_, method_, difference_columns(left, right)).digits();
}

// A sum overflows if its two terms have one sign, and the result has the other.
RadixBlock Radix::signed_overflow(const RadixBlock& negative_terms, const Digits& result) {
  return circuit_.look_up(negative_terms - 2 * is_negative(result),
                          [](int x) { return std::abs(x) == 2; });
}

Digits Radix::overflowing_add(const Digits& left, const Digits& right, bool is_signed) {
  Carries carries(circuit_, method_, sum_by_columns(left, right));
  Digits result = carries.digits();
  result.push_back(is_signed ? signed_overflow(is_negative(left) + is_negative(right), result)
                             : carries.into(left.size()));
  return result;
}

Digits Radix::overflowing_subtract(const Digits& left, const Digits& right, bool is_signed) {
  Carries carries(circuit_, method_, difference_columns(left, right));
  Digits result = carries.digits();
  result.push_back(is_signed ? signed_overflow(is_negative(left) + 1 - is_negative(right), result)
                             : 1 - carries.into(left.size()));
  return result;
}

// The whole product fits if it is its lower half, extended.
Digits Radix::overflowing_multiply(const Digits& left, const Digits& right, bool is_signed) {
  const std::size_t whole = 2 * left.size();
  const Digits product =
      multiply(resize(left, whole, is_signed), resize(right, whole, is_signed), whole);
  Digits result = resize(product, left.size(), false);
  result.push_back(differ(product, resize(result, whole, is_signed)));
  return result;
}

Digits Radix::sum(std::span<const Digits> terms) {
  std::vector<Digits> columns(terms.front().size());
  for (const Digits& term : terms) {
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(term[i]);
  }
  return sum_columns(std::move(columns));
}

Digits Radix::negate_if(const RadixBlock& flag, const Digits& digits) {
  Digits sums = digitwise(digits, Digits(digits.size(), flag), [](int digit, int set) {
    return set != 0 ? kLargestDigit - digit : digit;
  });
  sums.front() = sums.front() + flag;
  return Carries(circuit_, method_, sums).digits();
}

RadixBlock Radix::at_least(const Digits& left, const Digits& right, bool is_signed) {
  Digits sums = difference_columns(left, right);
  if (is_signed) {
    const int passes = sums.size() == 1 ? kMessageModulus : kLargestDigit;
    sums.back() = circuit_.look_up(left.back(), right.back(),
                                   [passes](int x, int y) { return (x ^ 2) - (y ^ 2) + passes; });
  }
  // One carry alone is cheap to look ahead for.
  const CarryMethod method = method_ == CarryMethod::kRipple ? method_ : CarryMethod::kLookAhead;
  return Carries(circuit_, method, sums).into(sums.size());
}

Digits Radix::multiply(const Digits& left, const Digits& right, std::size_t length) {
  std::vector<Digits> columns(length + 1);
  for (std::size_t i = 0; i < left.size(); ++i) {
    for (std::size_t j = 0; j < right.size() && i + j < length; ++j) {
      columns[i + j].push_back(
          circuit_.look_up(left[i], right[j], [](int x, int y) { return low_digit(x * y); }));
      columns[i + j + 1].push_back(
          circuit_.look_up(left[i], right[j], [](int x, int y) { return high_digit(x * y); }));
    }
  }
  columns.pop_back();
  return sum_columns(std::move(columns));
}

Digits Radix::sum_columns(std::vector<Digits> columns) {
  while (true) {
    std::size_t height = 0;
    for (Digits& column : columns) {
      std::erase_if(column, [](const RadixBlock& term) { return term.high == 0; });
      height = std::max(height, column.size());
    }
    if (height <= 2) break;

    const std::size_t target = next_height(height);
    std::vector<Digits> next(columns.size() + 1);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      Digits& column = columns[i];
      while (column.size() >= kMaxNoiseLevel ||
             (column.size() > 1 && column.size() + next[i].size() > target)) {
        RadixBlock sum;
        for (int taken = 0; taken < kMaxNoiseLevel && !column.empty(); ++taken) {
          sum = sum + column.back();
          column.pop_back();
        }
        next[i].push_back(circuit_.look_up(sum, low_digit));
        next[i + 1].push_back(circuit_.look_up(sum, high_digit));
      }
      next[i].insert(next[i].end(), column.begin(), column.end());
    }
    next.pop_back();
    columns = std::move(next);
  }

  Digits sums(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (const RadixBlock& term : columns[i]) sums[i] = sums[i] + term;
  }
  return Carries(circuit_, method_, sums).digits();
}

Radix::Division Radix::divide(const Digits& dividend, const Digits& divisor, bool is_signed) {
  if (is_signed) {
    const RadixBlock dividend_sign = is_negative(dividend);
    const RadixBlock divisor_sign = is_negative(divisor);
    const Division sizes =
        divide(negate_if(dividend_sign, dividend), negate_if(divisor_sign, divisor), false);
    return {negate_if(differ({dividend_sign}, {divisor_sign}), sizes.quotient),
            negate_if(dividend_sign, sizes.remainder)};
  }

  Digits significant = divisor;
  while (!significant.empty() && significant.back().high == 0) significant.pop_back();
  if (significant.empty() || !std::ranges::all_of(divisor, &RadixBlock::is_constant)) {
    return divide_unsigned(dividend, divisor);
  }

  // With as many extra digits as the divisor has, its reciprocal gives the exact quotient.
  const std::size_t length = dividend.size();
  const std::size_t fraction = length + significant.size();
  Digits quotient = multiply(dividend, reciprocal(significant, fraction + 1), fraction + length);
  quotient.erase(quotient.begin(), quotient.begin() + fraction);
  return {quotient, subtract(dividend, multiply(quotient, significant, length))};
}

// Long division, a digit in each round. A round subtracts one, two and three times the divisor side
// by side, and keeps the last difference that did not borrow.
Radix::Division Radix::divide_unsigned(const Digits& dividend, const Digits& divisor) {
  const std::size_t length = dividend.size();
  std::array<Digits, kMessageModulus> multiples;
  multiples[1] = resize(divisor, length + 1, false);
  multiples[2] = shift(Shift::kLeft, multiples[1], {1});
  multiples[3] = add(multiples[1], multiples[2]);

  // Here a long skip would add a fifth to the levels, to save a tenth of the bootstraps.
  const CarryMethod method = method_ == CarryMethod::kLongSkip ? CarryMethod::kSkip : method_;

  Digits quotient(length);
  Digits remainder;
  // The remainder before it is cleaned. Starting the next round from it saves a level.
  Digits noisy;
  for (std::size_t place = length; place-- > 0;) {
    remainder.insert(remainder.begin(), dividend[place]);
    noisy.insert(noisy.begin(), dividend[place]);
    const std::size_t width = remainder.size();

    // Above three bits of column sum, a flag at 8 keeps or drops the column's digit.
    constexpr int kFlag = 2 * kMessageModulus;
    const auto digit_if_flagged = [](int x) { return x >= kFlag ? low_digit(x) : 0; };
    Digits next(width);
    RadixBlock larger_fits;
    for (int times = kLargestDigit; times >= 1; --times) {
      const Digits& multiple = multiples[times];
      const Digits sums = difference_columns(remainder, multiple);
      Digits trial =
          method_ == CarryMethod::kLookAhead ? difference_columns(noisy, multiple) : sums;
      trial.push_back(kLargestDigit - any_set({multiple.rbegin(), multiple.rend() - width}));
      Carries carries(circuit_, method, trial);
      quotient[place] = quotient[place] + carries.into(width + 1);
      const RadixBlock fits = circuit_.scale(carries.into(width + 1), kFlag);
      const RadixBlock chosen = (fits - larger_fits).within(0, kFlag);
      for (std::size_t i = 0; i < width; ++i) {
        next[i] = next[i] + circuit_.look_up(sums[i] + carries.into(i) + chosen, digit_if_flagged);
      }
      larger_fits = fits;
    }
    for (std::size_t i = 0; i < width; ++i) {
      const RadixBlock kept =
          circuit_.look_up(remainder[i] + kFlag - larger_fits, digit_if_flagged);
      noisy[i] = (next[i] + kept).within(0, kLargestDigit);
      remainder[i] = circuit_.clean(noisy[i]);
    }
    quotient[place] = circuit_.clean(quotient[place]);
  }
  return {quotient, remainder};
}

}  // namespace cistern::detail
