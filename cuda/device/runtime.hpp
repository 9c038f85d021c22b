#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "backend/device/device.hpp"

namespace cistern::detail {

// Throws OutOfMemory, DeviceLost or DeviceError unless `status` is success. `action` completes
// "could not ...".
void check(cudaError_t status, const char* action);
// The driver's codes have the runtime's numbers.
inline void check(CUresult status, const char* action) {
  if (status != CUDA_SUCCESS) check(static_cast<cudaError_t>(status), action);
}

// The driver functions that the runtime has no harmless or no equally quick form of. They are
// looked up at run time, so that a program also starts where there is no driver.
struct Driver {
  decltype(&cuDeviceGet) device_get;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary_context;
  decltype(&cuCtxGetCurrent) get_current_context;
  decltype(&cuCtxSetCurrent) set_current_context;
  decltype(&cuStreamGetCtx) stream_context;
  decltype(&cuStreamGetId) stream_id;
  decltype(&cuStreamIsCapturing) stream_is_capturing;
  decltype(&cuEventRecord) record_event;
  decltype(&cuEventQuery) query_event;
  decltype(&cuStreamQuery) query_stream;
};

const Driver& driver();
CUcontext primary_context(int ordinal);

// Makes a GPU current for a scope; every call into CUDA needs one. It swaps contexts, because going
// back with cudaSetDevice would start GPU 0 in a thread that never asked for it.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  CUcontext previous_ = nullptr;
  bool changed_ = false;
};

// While any thread captures a graph, CUDA bars calls such as cudaMalloc and cudaEventQuery unless
// the calling thread says that they have nothing to do with the capture. This says so for a scope.
class OutsideCapture {
 public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// Both of the above.
class SideCall {
 public:
  explicit SideCall(int ordinal) : current_(ordinal) {}

 private:
  CurrentDevice current_;
  OutsideCapture outside_;
};

inline cudaStream_t native(StreamHandle stream) { return static_cast<cudaStream_t>(stream); }

}  // namespace cistern::detail
