#include "backend/scheme/secret_memory.hpp"

#include <openssl/crypto.h>

namespace cistern::detail {

void wipe(void* memory, std::size_t bytes) noexcept { OPENSSL_cleanse(memory, bytes); }

}  // namespace cistern::detail
