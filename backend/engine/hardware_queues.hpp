#pragma once

#include <cstddef>

// CUDA maps all streams to a few hardware queues. A kernel that waits for the one before it in its
// stream holds up its whole queue, so the queues limit how many callers' work runs at once.
namespace cistern::detail {

// What CUDA_DEVICE_MAX_CONNECTIONS asks for, or else CUDA's default.
std::size_t hardware_queues();

// Sets that variable to its largest value, unless the user has set it. CUDA reads it as it starts.
// No other thread may be using the environment.
void ask_for_all_hardware_queues();

}  // namespace cistern::detail
