#include "cuda/device/runtime.hpp"

#include "backend/support/text.hpp"

namespace cistern::detail {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the caller's next check would find our error
  const std::string message = concat("CUDA could not ", action, ": ", cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceError(message);
}

CurrentDevice::CurrentDevice(int ordinal) {
  check(cudaGetDevice(&previous_), "tell the current GPU");
  changed_ = previous_ != ordinal;
  if (changed_) check(cudaSetDevice(ordinal), "select the GPU");
}

CurrentDevice::~CurrentDevice() {
  if (changed_) cudaSetDevice(previous_);
}

}  // namespace cistern::detail
