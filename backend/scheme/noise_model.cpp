#include "backend/scheme/noise_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace cistern::detail {
namespace {

constexpr double kModulusSquared = 0x1p128;

// TFHE-rs's fit of the FFT's error, by group size.
struct FftFit {
  double factor;
  double rows_exponent;
  double dimension_exponent;
};
constexpr std::array<FftFit, 4> kFftFits{{{0.00705, 1.01827, 1.22003},
                                          {0.0022, 1.04148, 1.94548},
                                          {0.00492, 1.0111, 1.90722},
                                          {0.00855, 1.00715, 1.90759}}};

double base_squared(Decomposition decomposition) { return std::exp2(2.0 * decomposition.base_log); }

double digit_variance(Decomposition decomposition) {
  return (base_squared(decomposition) + 2) / 12;
}

// Of the error in rounding one word to the digits' precision.
double rounding_variance(Decomposition decomposition) {
  return std::pow(base_squared(decomposition), -1.0 * decomposition.levels) / 12;
}

double large_dimension(const ParameterSpec& spec) {
  return 1.0 * spec.glwe_dimension * spec.polynomial_size;
}

double keyswitch_variance(const ParameterSpec& spec) {
  const Decomposition digits = spec.keyswitch;
  return large_dimension(spec) *
         (digits.levels * digit_variance(digits) * variance(spec.lwe_noise) +
          rounding_variance(digits) / 2);
}

double modulus_switch_variance(const ParameterSpec& spec) {
  const double groups = 1.0 * spec.lwe_dimension / spec.group_size;
  const double share = spec.centered_switch ? 0.25 : 1 - std::exp2(-1.0 * spec.group_size);
  return (groups * share + 1) / 12 / std::pow(2.0 * spec.polynomial_size, 2);
}

}  // namespace

double variance(const Noise& noise) {
  if (const auto* gaussian = std::get_if<Gaussian>(&noise)) {
    return gaussian->deviation * gaussian->deviation;
  }
  return (std::exp2(2.0 * std::get<TUniform>(noise).bound_log + 1) + 1) / 6 / kModulusSquared;
}

Noise least_secure_noise(const Noise& noise, std::uint32_t dimension) {
  if (std::holds_alternative<Gaussian>(noise)) {
    return Gaussian{std::sqrt(16 / kModulusSquared +
                              std::exp2(5.31469187675068 - 0.0497829131652661 * dimension))};
  }
  const double bound_log = std::ceil(64 + 4.100671 - 0.025167785 * dimension);
  return TUniform{static_cast<std::uint32_t>(std::max(bound_log, 3.0))};
}

double bootstrap_variance(const ParameterSpec& spec) {
  const double dimension = large_dimension(spec);
  const double size = spec.polynomial_size;
  const double rows = spec.bootstrap.levels * (spec.glwe_dimension + 1.0);
  const FftFit& fit = kFftFits.at(spec.group_size - 1);

  const double key = rows * size * variance(spec.glwe_noise) * digit_variance(spec.bootstrap);
  const double rounding = (dimension + 2) / 2 * rounding_variance(spec.bootstrap) +
                          (dimension - 4) / 48 / kModulusSquared;
  const double fft = fit.factor * 0x1p22 * base_squared(spec.bootstrap) / kModulusSquared *
                     std::pow(rows, fit.rows_exponent) *
                     std::pow(dimension, fit.dimension_exponent) * size;
  if (spec.group_size == 1) return spec.lwe_dimension * (key + rounding / 2 + fft);
  return 1.0 * spec.lwe_dimension / spec.group_size *
         (std::exp2(spec.group_size) * key + rounding + fft);
}

double log2_failure_probability(const ParameterSpec& spec) {
  const double total = std::pow(spec.max_noise_level, 2) * bootstrap_variance(spec) +
                       keyswitch_variance(spec) + modulus_switch_variance(spec);
  const double margin = 0.25 / spec.message_modulus / spec.carry_modulus;
  const double x = margin / std::sqrt(2 * total);
  // erfc underflows near 27; well before that, its leading term is exact enough.
  if (x < 20) return std::log2(std::erfc(x));
  return -x * x * std::numbers::log2e + std::log2(std::numbers::inv_sqrtpi / x);
}

}  // namespace cistern::detail
