#include <cistern/lookup_table.hpp>

#include "backend/scheme/polynomial.hpp"
#include "backend/scheme/shapes.hpp"
#include "backend/support/text.hpp"

namespace cistern {

using detail::require;

LookupTable::LookupTable(const Parameters& parameters, std::span<const std::uint64_t> values)
    : parameters_(parameters) {
  const std::uint32_t modulus = parameters.plaintext_modulus();
  require(values.size() == modulus, "a table needs ", modulus, " values, not ", values.size());
  for (const std::uint64_t value : values) {
    require(value < modulus, "a table's values must be below ", modulus, ", not ", value);
  }

  const std::uint32_t size = parameters.spec().polynomial_size;
  const std::uint32_t box = size / modulus;
  std::vector<std::uint64_t> boxes(size);
  for (std::uint32_t i = 0; i < size; ++i) {
    boxes[i] = values[i / box] * detail::encoding_step(parameters);
  }
  // Turned back by half a box, so that noise of either sign stays in the message's box.
  words_.resize(parameters.large_dimension());
  for (std::uint32_t i = 0; i < size; ++i) {
    words_.push_back(detail::coefficient_at(boxes.data(), size, i + box / 2));
  }
}

LookupTable LookupTable::many(const Parameters& parameters,
                              std::span<const std::vector<std::uint64_t>> functions) {
  const std::uint32_t modulus = parameters.plaintext_modulus();
  require(!functions.empty() && functions.size() <= modulus / 2, "a table holds 1 to ", modulus / 2,
          " functions, not ", functions.size());
  const std::size_t inputs = modulus / functions.size();
  std::vector<std::uint64_t> values;
  for (const auto& function : functions) {
    require(function.size() == inputs, "each of ", functions.size(), " functions in a table needs ",
            inputs, " values, not ", function.size());
    values.insert(values.end(), function.begin(), function.end());
  }
  values.resize(modulus);
  LookupTable table(parameters, values);
  table.function_count_ = static_cast<std::uint32_t>(functions.size());
  return table;
}

}  // namespace cistern
