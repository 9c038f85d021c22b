#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "backend/device/device.hpp"

namespace cistern::detail {

// Throws OutOfMemory or DeviceError unless `status` is success. `action` completes "could not ...".
void check(cudaError_t status, const char* action);

// Makes a GPU current for a scope, and then gives the caller's back.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  int previous_ = 0;
  bool changed_ = false;
};

template <auto kDestroy>
struct CudaDestroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    kDestroy(handle);
  }
};

// Owns a stream, event or pool.
template <class Handle, auto kDestroy>
using CudaHandle = std::unique_ptr<std::remove_pointer_t<Handle>, CudaDestroyer<kDestroy>>;

inline cudaStream_t native(const DeviceStream& stream) {
  return static_cast<cudaStream_t>(stream.native_handle());
}

}  // namespace cistern::detail
