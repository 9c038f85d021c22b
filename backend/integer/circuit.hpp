#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

// A graph of table look-ups on linear combinations. It knows the range and the noise of every
// value, and refuses to build a look-up that a 2_2 parameter set could get wrong.
namespace cistern::detail {

inline constexpr int kMessageModulus = 4;
inline constexpr int kLargestDigit = kMessageModulus - 1;
inline constexpr int kPlaintextModulus = 16;
inline constexpr int kMaxNoiseLevel = 5;

struct Term {
  std::uint32_t node;
  int weight;
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 that it sees is the compiler's own
  friend auto operator<=>(const Term&, const Term&) = default;
};

// A constant plus weighted inputs and look-up results. Its value lies from `low` to `high`.
struct RadixBlock {
  RadixBlock(int value = 0) : constant(value), low(value), high(value) {}

  [[nodiscard]] bool is_constant() const { return terms.empty(); }
  // The sum of the weights' magnitudes. Unlike their 2-norm, it bounds the deviation even if the
  // terms' noises are correlated, as they are when a caller passes one ciphertext twice.
  [[nodiscard]] int noise_level() const;
  // For a caller who knows more than interval arithmetic does.
  [[nodiscard]] RadixBlock within(int least, int most) const;

  std::vector<Term> terms;  // by node
  int constant;
  int low;
  int high;
};

RadixBlock operator+(const RadixBlock& left, const RadixBlock& right);
RadixBlock operator*(int factor, RadixBlock block);
inline RadixBlock operator-(const RadixBlock& left, const RadixBlock& right) {
  return left + -1 * right;
}

class Circuit {
 public:
  using Function = std::function<int(int)>;
  using Values = std::vector<std::int8_t>;
  static constexpr std::uint32_t kNoArgument = UINT32_MAX;

  // What look-ups read. Its terms are results of earlier arguments.
  struct Argument {
    std::vector<Term> terms;
    int low;
    std::vector<std::uint32_t> results;
  };

  struct Node {
    std::uint32_t argument;  // kNoArgument for an input
    Values values;           // for each value of the argument, from its lowest
    int low;
    int high;
  };

  // All inputs come before the first look-up, so that they are nodes 0, 1 and so on.
  RadixBlock input(int degree);

  // `argument` may span 16 values. It may span 32, padding bit included, if f(x) + f(x + 16) is the
  // same for every x. The result has noise level 1 at most. No bootstrap is spent on a constant or
  // on a look-up that exists, and a function of one earlier result joins that result's table.
  RadixBlock look_up(const RadixBlock& argument, const Function& function);
  // Of two digits.
  RadixBlock look_up(const RadixBlock& left, const RadixBlock& right,
                     const std::function<int(int, int)>& function);
  // The same. If `right` comes from a look-up on four values at most, this one reads those instead
  // and need not wait for it.
  RadixBlock look_up_early(const RadixBlock& left, const RadixBlock& right,
                           const std::function<int(int, int)>& function);
  // factor * block, at noise level 1.
  RadixBlock scale(const RadixBlock& block, int factor);
  RadixBlock clean(const RadixBlock& block) { return scale(block, 1); }

  [[nodiscard]] const std::vector<Argument>& arguments() const { return arguments_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

 private:
  RadixBlock look_up_node(std::uint32_t node, int low, const Values& values);
  RadixBlock add_look_up(std::uint32_t argument, const Values& values);
  std::uint32_t add_argument(const std::vector<Term>& terms, int low, std::size_t width);

  std::vector<Argument> arguments_;
  std::vector<Node> nodes_;
  std::map<std::tuple<std::vector<Term>, int, std::size_t>, std::uint32_t> known_arguments_;
};

}  // namespace cistern::detail
