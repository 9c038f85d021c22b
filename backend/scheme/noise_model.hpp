#pragma once

#include <cstdint>

#include <cistern/parameters.hpp>

// The noise formulas that TFHE-rs's parameter sets were chosen with. Variances are on the unit
// torus, and assume keys with half their bits set.
namespace cistern::detail {

double variance(const Noise& noise);

// The least noise of the same kind as `noise` that gives 128-bit security at this dimension.
Noise least_secure_noise(const Noise& noise, std::uint32_t dimension);

double bootstrap_variance(const ParameterSpec& spec);

// The chance that a keyswitch and bootstrap of an input at the highest noise level goes wrong.
double log2_failure_probability(const ParameterSpec& spec);

}  // namespace cistern::detail
