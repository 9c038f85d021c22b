#include "cuda/device/kernel_limits.hpp"

#include <algorithm>

#include <cistern/error.hpp>

namespace cistern::detail {
namespace {

int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "tell the current GPU");
  check(cudaDeviceGetAttribute(&value, which, device), "read the GPU's properties");
  return value;
}

}  // namespace

Card current_card() {
  return real_card(10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                       attribute(cudaDevAttrComputeCapabilityMinor),
                   attribute(cudaDevAttrMultiProcessorCount));
}

bool prepare_kernel(const void* kernel, std::size_t shared_bytes, int oldest_architecture) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel),
        "load a kernel (is this GPU in CMAKE_CUDA_ARCHITECTURES?)");
  const Card card = limited_to(current_card(), named_card());
  const std::size_t most =
      attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - attributes.sharedSizeBytes;
  const bool fits =
      shared_bytes == kAllSharedBytes ||
      (shared_bytes <= most && card.room_for(shared_bytes + attributes.sharedSizeBytes) > 0);
  if (!fits || std::min(attributes.ptxVersion, card.architecture) < oldest_architecture) {
    return false;
  }
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(most)),
        "give a kernel its shared memory");
  return true;
}

std::size_t shared_bytes_to_ask(std::size_t needed) {
  constexpr std::uint32_t kFewBlocks = 8;  // with room for more, registers set the limit
  constexpr std::size_t kUnit = 128;       // in which shared memory is given out
  if (named_card().empty()) return needed;
  const Card real = current_card();
  const Card named = limited_to(real, named_card());
  const std::uint32_t blocks = named.room_for(needed);
  if (blocks == 0) throw DeviceError("a kernel asked for more shared memory than the card has");
  if (blocks > kFewBlocks || named.shared_bytes == real.shared_bytes) return needed;
  // The second reserve leaves room for a kernel's static shared memory.
  return std::max(needed, real.shared_bytes / blocks / kUnit * kUnit - 2 * Card::kReservedBytes);
}

}  // namespace cistern::detail
