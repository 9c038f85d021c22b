#include "backend/fft/twiddles.hpp"

#include <bit>

namespace cistern::detail {
namespace {

constexpr std::uint32_t kTurn = 2 * kLargestPolynomial;  // angles are in units of 2 pi / kTurn
constexpr Precise kPi{0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};

Precise divide(Precise a, double divisor) {
  const double quotient = a.high / divisor;
  return {quotient, (fused(-quotient, divisor, a.high) + a.low) / divisor};
}

// Taylor's series. Up to pi / 4, its 30th term is below 2^-118.
PreciseComplex small_root(std::uint32_t angle) {
  const Precise x = kPi * Precise{2.0 * angle / kTurn, 0};
  PreciseComplex sum{{1, 0}, {0, 0}};
  Precise term{1, 0};
  for (int order = 1; order < 30; ++order) {
    term = divide(term * x, order);
    Precise& part = order % 2 == 0 ? sum.re : sum.im;
    part = part + (order % 4 < 2 ? term : -term);
  }
  return sum;
}

// Half a turn, from the first eighth by symmetry. Kernels rely on these symmetries being exact.
std::vector<PreciseComplex> half_turn() {
  std::vector<PreciseComplex> roots(kTurn / 2);
  for (std::uint32_t angle = 0; angle < kTurn / 2; ++angle) {
    if (angle <= kTurn / 8) {
      roots[angle] = small_root(angle);
    } else if (angle < kTurn / 4) {
      roots[angle] = {roots[kTurn / 4 - angle].im, roots[kTurn / 4 - angle].re};
    } else {
      roots[angle] = {-roots[angle - kTurn / 4].im, roots[angle - kTurn / 4].re};
    }
  }
  return roots;
}

Complex rounded(const PreciseComplex& w) { return {detail::rounded(w.re), detail::rounded(w.im)}; }

Twiddles compute_twiddles() {
  const std::vector<PreciseComplex> roots = half_turn();
  Twiddles tables{std::vector<PreciseComplex>(kLargestPolynomial / 2),
                  std::vector<Complex>(kLargestPolynomial / 2), std::vector<Complex>(kTurn)};
  for (std::uint32_t i = 1; i < tables.forward.size(); ++i) {
    const auto stage = static_cast<std::uint32_t>(std::bit_width(i) - 1);
    const std::uint32_t block = i - (1U << stage);
    const std::uint32_t angle = (4 * reverse_bits(block, stage) + 1) * (kTurn >> (stage + 3));
    tables.precise_forward[i] = roots[angle];
    tables.forward[i] = rounded(roots[angle]);
  }
  for (std::uint32_t i = 1; i < tables.inverse.size(); ++i) {
    const std::uint32_t half = std::bit_floor(i);
    const std::uint32_t angle = (i - half) * (kTurn / 2 / half);
    tables.inverse[i] = conjugate(rounded(roots[angle]));
  }
  return tables;
}

}  // namespace

const Twiddles& twiddles() {
  // Never destroyed: a host stream may still be working while the process exits.
  static const Twiddles& tables = *new Twiddles(compute_twiddles());
  return tables;
}

}  // namespace cistern::detail
