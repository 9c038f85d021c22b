#pragma once

#include "tuning/comparison.hpp"
#include "tuning/formats.hpp"

namespace cistern::tuning {

void write_comparison(std::ostream& out, const Comparison& comparison, Format format);

}  // namespace cistern::tuning
