#include "backend/integer/circuit.hpp"

#include <algorithm>
#include <numeric>

#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

// Room for several divisions of 256 bits, or thousands of additions of 64.
constexpr std::size_t kMostNodes = std::size_t{1} << 21;

int noise_level(const std::vector<Term>& terms) {
  int level = 0;
  for (const Term& term : terms) level += std::abs(term.weight);
  return level;
}

RadixBlock block_of(std::uint32_t node, int low, int high) {
  RadixBlock block;
  block.terms = {{node, 1}};
  block.low = low;
  block.high = high;
  return block;
}

bool has_slope(const Circuit::Values& values, int slope) {
  return std::adjacent_find(values.begin(), values.end(), [slope](int left, int right) {
           return right - left != slope;
         }) == values.end();
}

// Past the padding bit a table repeats, negated. A constant added afterwards moves its centre.
bool fits_table(const Circuit::Values& values) {
  for (std::size_t i = kPlaintextModulus; i < values.size(); ++i) {
    if (values[i] + values[i - kPlaintextModulus] != values[0] + values[kPlaintextModulus]) {
      return false;
    }
  }
  return values.size() <= 2 * kPlaintextModulus;
}

int divide_down(int number, int divisor) {
  return (number - (number < 0 ? divisor - 1 : 0)) / divisor;
}

}  // namespace

int RadixBlock::noise_level() const { return detail::noise_level(terms); }

RadixBlock RadixBlock::within(int least, int most) const {
  RadixBlock block = *this;
  block.low = std::max(low, least);
  block.high = std::min(high, most);
  return block;
}

RadixBlock operator+(const RadixBlock& left, const RadixBlock& right) {
  RadixBlock sum(left.constant + right.constant);
  sum.terms = left.terms;
  for (const Term& term : right.terms) {
    const auto place = std::ranges::lower_bound(sum.terms, term.node, {}, &Term::node);
    if (place == sum.terms.end() || place->node != term.node) {
      sum.terms.insert(place, term);
    } else if (place->weight == -term.weight) {
      sum.terms.erase(place);
    } else {
      place->weight += term.weight;
    }
  }
  if (sum.is_constant()) return sum;
  sum.low = left.low + right.low;
  sum.high = left.high + right.high;
  return sum;
}

RadixBlock operator*(int factor, RadixBlock block) {
  if (factor == 0) return 0;
  for (Term& term : block.terms) term.weight *= factor;
  block.constant *= factor;
  block.low *= factor;
  block.high *= factor;
  if (factor < 0) std::swap(block.low, block.high);
  return block;
}

RadixBlock Circuit::input(int degree) {
  require(nodes_.size() < kMostNodes, "a plan takes at most ", kMostNodes, " blocks of input");
  nodes_.push_back({kNoArgument, {}, 0, degree});
  return block_of(nodes_.size() - 1, 0, degree);
}

RadixBlock Circuit::look_up(const RadixBlock& argument, const Function& function) {
  if (argument.is_constant()) return function(argument.constant);

  // The constant, the sign and any common factor move into the table, so that equal work is seen.
  const int sign = argument.terms.front().weight < 0 ? -1 : 1;
  RadixBlock bare = sign * (argument - argument.constant);
  int factor = 0;
  for (const Term& term : bare.terms) factor = std::gcd(factor, term.weight);
  for (Term& term : bare.terms) term.weight /= factor;
  bare.low = -divide_down(-bare.low, factor);
  bare.high = divide_down(bare.high, factor);

  Values values;
  for (int x = bare.low; x <= bare.high; ++x) {
    values.push_back(static_cast<std::int8_t>(function(sign * factor * x + argument.constant)));
  }
  if (has_slope(values, 0)) return values.at(0);
  if (bare.terms.size() == 1) return look_up_node(bare.terms.front().node, bare.low, values);
  return add_look_up(add_argument(bare.terms, bare.low, values.size()), values);
}

RadixBlock Circuit::look_up(const RadixBlock& left, const RadixBlock& right,
                            const std::function<int(int, int)>& function) {
  return look_up(kMessageModulus * left + right,
                 [&](int x) { return function(x / kMessageModulus, x % kMessageModulus); });
}

RadixBlock Circuit::look_up_early(const RadixBlock& left, const RadixBlock& right,
                                  const std::function<int(int, int)>& function) {
  if (right.noise_level() != 1) return look_up(left, right, function);
  // Copies, since the look-ups below add nodes and arguments.
  const Node source = nodes_[right.terms.front().node];
  if (source.argument == kNoArgument || source.values.size() > kMessageModulus ||
      arguments_[source.argument].terms.size() >= kMaxNoiseLevel) {
    return look_up(left, right, function);
  }
  const Argument argument = arguments_[source.argument];
  RadixBlock index = -kMessageModulus * argument.low;
  for (const auto& [node, weight] : argument.terms) {
    index = index +
            scale(block_of(node, nodes_[node].low, nodes_[node].high), kMessageModulus * weight);
  }
  index = index.within(0, kMessageModulus * (static_cast<int>(source.values.size()) - 1));
  return look_up(left + index, [&](int x) {
    const std::int8_t result = source.values[x / kMessageModulus];
    return function(x % kMessageModulus, right.constant + right.terms.front().weight * result);
  });
}

RadixBlock Circuit::scale(const RadixBlock& block, int factor) {
  return look_up(block, [factor](int x) { return factor * x; });
}

RadixBlock Circuit::look_up_node(std::uint32_t node, int low, const Values& values) {
  const int high = low + static_cast<int>(values.size()) - 1;
  for (const int slope : {1, -1}) {
    if (has_slope(values, slope)) return slope * (block_of(node, low, high) - low) + values[0];
  }
  if (nodes_[node].argument != kNoArgument) {
    Values composed = nodes_[node].values;
    for (std::int8_t& value : composed) value = values[std::clamp<int>(value, low, high) - low];
    if (has_slope(composed, 0)) return composed[0];
    if (fits_table(composed)) return add_look_up(nodes_[node].argument, composed);
  }
  return add_look_up(add_argument({{node, 1}}, low, values.size()), values);
}

RadixBlock Circuit::add_look_up(std::uint32_t argument, const Values& values) {
  if (!fits_table(values)) {
    throw Error(concat("no table gives this function of ", values.size(), " values"));
  }
  const auto [low, high] = std::ranges::minmax(values);
  std::vector<std::uint32_t>& results = arguments_[argument].results;
  for (const std::uint32_t node : results) {
    if (nodes_[node].values == values) return block_of(node, low, high);
  }
  require(nodes_.size() < kMostNodes, "the expression needs more than ", kMostNodes,
          " look-ups; split it into several plans");
  results.push_back(nodes_.size());
  nodes_.push_back({argument, values, low, high});
  return block_of(results.back(), low, high);
}

std::uint32_t Circuit::add_argument(const std::vector<Term>& terms, int low, std::size_t width) {
  if (noise_level(terms) > kMaxNoiseLevel) {
    throw Error(concat("a look-up at noise level ", noise_level(terms), " is past the limit of ",
                       kMaxNoiseLevel));
  }
  const auto [known, is_new] = known_arguments_.try_emplace({terms, low, width}, arguments_.size());
  if (is_new) arguments_.push_back({terms, low, {}});
  return known->second;
}

}  // namespace cistern::detail
