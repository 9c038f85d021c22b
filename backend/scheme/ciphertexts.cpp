#include <cistern/ciphertexts.hpp>

#include "backend/scheme/batch_limits.hpp"

namespace cistern {

Ciphertexts::Ciphertexts(std::uint32_t dimension, std::size_t count)
    : dimension_(dimension), words_(detail::batch_words(dimension, count)) {}

}  // namespace cistern
