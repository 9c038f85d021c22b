#include "backend/engine/hardware_queues.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string>

#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

constexpr const char* kQueuesVariable = "CUDA_DEVICE_MAX_CONNECTIONS";
constexpr std::size_t kDefaultQueues = 8;
constexpr std::size_t kMostQueues = 32;

}  // namespace

std::size_t hardware_queues() {
  const std::string_view text = environment_variable(kQueuesVariable);
  std::size_t queues = kDefaultQueues;
  std::from_chars(text.data(), text.data() + text.size(), queues);
  return std::clamp<std::size_t>(queues, 1, kMostQueues);
}

void ask_for_all_hardware_queues() {
  setenv(kQueuesVariable, std::to_string(kMostQueues).c_str(), /*replace=*/0);
}

}  // namespace cistern::detail
