// The built-in sets. Their numbers are those that Zama publishes with TFHE-rs 1.7.

#include <array>

#include <cistern/parameters.hpp>

#include "backend/support/text.hpp"

namespace cistern {
namespace {

struct NamedSet {
  std::string_view name;
  ParameterSpec spec;
};

using T = TUniform;
constexpr Gaussian kLweGaussian{2.046151696979124e-6};
constexpr Gaussian kGlweGaussian{2.845267479601915e-15};

// clang-format off
constexpr std::array<NamedSet, 9> kSets{{
    //                         n     k  N     PBS      KS      LWE noise     GLWE noise     g  centered moduli level
    {"classic_1_1",          {879,  4, 512,  {23, 1}, {5, 3}, T{46},        T{17},         1, true,    2, 2,  3}},
    {"classic_2_2",          {918,  1, 2048, {23, 1}, {4, 4}, T{45},        T{17},         1, true,    4, 4,  5}},
    {"classic_3_3",          {1077, 1, 8192, {15, 2}, {4, 5}, T{41},        T{3},          1, true,    8, 8,  9}},
    {"classic_2_2_gaussian", {866,  1, 2048, {23, 1}, {3, 5}, kLweGaussian, kGlweGaussian, 1, true,    4, 4,  5}},
    {"multibit4_1_1",        {760,  1, 2048, {22, 1}, {3, 4}, T{49},        T{17},         4, false,   2, 2,  3}},
    {"multibit4_2_2",        {920,  1, 2048, {22, 1}, {3, 5}, T{45},        T{17},         4, false,   4, 4,  5}},
    {"multibit4_3_3",        {1040, 1, 8192, {14, 2}, {3, 6}, T{42},        T{3},          4, false,   8, 8,  9}},
    {"multibit3_2_2",        {879,  1, 2048, {14, 2}, {2, 8}, T{46},        T{17},         3, false,   4, 4,  5}},
    {"multibit2_2_2",        {918,  1, 4096, {21, 1}, {3, 5}, T{45},        T{3},          2, false,   4, 4,  5}},
}};
// clang-format on

}  // namespace

Parameters Parameters::named(std::string_view name) {
  for (const NamedSet& set : kSets) {
    if (set.name == name) return Parameters(set.spec);
  }
  throw InvalidParameters(ParameterFault::kUnknownName,
                          detail::concat("unknown parameter set ", detail::quote(name),
                                         "; valid sets: ", detail::join(names())));
}

std::vector<std::string> Parameters::names() {
  std::vector<std::string> names;
  names.reserve(kSets.size());
  for (const NamedSet& set : kSets) names.emplace_back(set.name);
  return names;
}

}  // namespace cistern
