#pragma once

#include "backend/device/card.hpp"
#include "cuda/device/runtime.hpp"

// Holds kernels to what the current GPU has, or to the card that CISTERN_AS_CARD names.
namespace cistern::detail {

// The current GPU as it really is, whatever CISTERN_AS_CARD says.
Card current_card();

// As `shared_bytes`: all that a block can have, for a kernel whose need depends on its call.
inline constexpr std::size_t kAllSharedBytes = SIZE_MAX;

// Loads a kernel now rather than at its first launch, and lets it use `shared_bytes` of dynamic
// shared memory. False if the card has less, or if the code that it would run was compiled for an
// architecture before `oldest_architecture`, and so lacks the instructions behind a guard.
bool prepare_kernel(const void* kernel, std::size_t shared_bytes, int oldest_architecture);

// What a block needs. Under CISTERN_AS_CARD it is more, so that a multiprocessor holds as few
// blocks, and keeps as little L1 cache, as that card's would.
std::size_t shared_bytes_to_ask(std::size_t needed);

}  // namespace cistern::detail
