#include <nvtx3/nvToolsExtCudaRt.h>

#include <thread>

#include "backend/device/gpu_survey.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/process.hpp"
#include "backend/support/quietly.hpp"
#include "backend/support/text.hpp"
#include "cuda/device/cuda_heap.hpp"
#include "cuda/device/runtime.hpp"
#include "cuda/device/waiting_thread.hpp"

namespace cistern::detail {
namespace {

constexpr int kOldestCapability = 80;

bool is_done(CUresult status) {
  if (status == CUDA_ERROR_NOT_READY) return false;
  check(status, "ask whether work has finished");
  return true;
}

// For the calls of a cache hit. A stream that is not a default one knows its own context, and
// changing the current one twice would cost more than the call. A driver that wants it says so.
template <class Call>
CUresult on_stream(int ordinal, StreamHandle stream, const Call& call) {
  if (!is_default_stream(stream)) {
    const CUresult status = call(native(stream));
    if (status != CUDA_ERROR_INVALID_CONTEXT) return status;
  }
  const CurrentDevice current(ordinal);
  return call(native(stream));
}

class CudaEvent final : public DeviceEvent {
 public:
  explicit CudaEvent(int ordinal) : ordinal_(ordinal) {
    const SideCall call(ordinal_);
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "create an event");
  }

  ~CudaEvent() override {
    quietly([&] {
      const SideCall call(ordinal_);
      check(cudaEventDestroy(event_), "destroy an event");
    });
  }

  void record(StreamHandle stream) override {
    const auto record = [&](CUstream on) { return driver().record_event(event_, on); };
    check(on_stream(ordinal_, stream, record), "record an event");
  }

  bool finished() override {
    const SideCall call(ordinal_);
    return is_done(driver().query_event(event_));
  }

  void hold_up(StreamHandle stream) override {
    const CurrentDevice current(ordinal_);
    check(cudaStreamWaitEvent(native(stream), event_), "join two streams");
  }

  // CUDA documents the first refusal, but not that it stays the same once the capture has ended.
  bool captured() override {
    const SideCall call(ordinal_);
    const CUresult status = driver().query_event(event_);
    if (status == CUDA_ERROR_CAPTURED_EVENT || status == CUDA_ERROR_INVALID_VALUE) return true;
    is_done(status);
    return false;
  }

 private:
  int ordinal_;
  cudaEvent_t event_ = nullptr;
};

struct CaptureInfo {
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
};

CaptureInfo capture_info(StreamHandle stream) {
  CaptureInfo info;
  cudaStreamCaptureStatus status{};
  check(cudaStreamGetCaptureInfo(native(stream), &status, &info.id, &info.graph),
        "inspect a stream capture");
  if (status != cudaStreamCaptureStatusActive) {
    check(cudaErrorStreamCaptureInvalidated, "use a stream that is being captured");
  }
  return info;
}

// CUDA calls this on a thread of its own, from which CUDA may not be called.
void on_graph_gone(void* argument) {
  if (must_leak()) return;
  quietly([&] {
    std::thread([action = static_cast<std::function<void()>*>(argument)] {
      const ExitDelay delay;
      if (delay.too_late()) return;
      quietly(*action);
      delete action;
    }).detach();
  });
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(DeviceInfo info) : info_(std::move(info)), ordinal_(info_.id.ordinal()) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::size_t free_bytes() override {
    const SideCall call(ordinal_);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "read how much memory is free");
    return free;
  }

  StreamHandle create_stream(const std::string& name) override {
    const SideCall call(ordinal_);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    nvtxNameCudaStreamA(stream, name.c_str());
    return stream;
  }

  void destroy_stream(StreamHandle stream) noexcept override {
    quietly([&] {
      const SideCall call(ordinal_);
      check(cudaStreamDestroy(native(stream)), "destroy a stream");
    });
  }

  void synchronize(StreamHandle stream) override {
    const SideCall call(ordinal_);
    const WaitingThread waiting;
    check(cudaStreamSynchronize(native(stream)), "finish a stream's work");
  }

  void synchronize_all() override {
    const SideCall call(ordinal_);
    check(cudaDeviceSynchronize(), "finish the GPU's work");
  }

  bool is_idle(StreamHandle stream) override {
    const SideCall call(ordinal_);
    return is_done(driver().query_stream(native(stream)));
  }

  std::uint64_t stream_id(StreamHandle stream) override {
    unsigned long long id = 0;
    const auto identify = [&](CUstream on) { return driver().stream_id(on, &id); };
    check(on_stream(ordinal_, stream, identify), "identify a stream");
    return id + 1;
  }

  bool owns(StreamHandle stream) override {
    const CurrentDevice current(ordinal_);
    CUcontext context = nullptr;
    check(driver().stream_context(native(stream), &context), "find a stream's GPU");
    return context == primary_context(ordinal_);
  }

  bool is_captured(StreamHandle stream) override {
    return capture_status(stream) != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  std::uint64_t capture_id(StreamHandle stream) override {
    const CUstreamCaptureStatus status = capture_status(stream);
    if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED) return kBrokenCapture;
    if (status == CU_STREAM_CAPTURE_STATUS_NONE) return 0;
    const CurrentDevice current(ordinal_);
    return capture_info(stream).id + 1;
  }

  void after_graph(StreamHandle capturing, const std::function<void()>& action) override {
    const SideCall call(ordinal_);
    auto* const graph = capture_info(capturing).graph;
    auto copy = std::make_unique<std::function<void()>>(action);
    cudaUserObject_t object = nullptr;
    check(
        cudaUserObjectCreate(&object, copy.get(), on_graph_gone, 1, cudaUserObjectNoDestructorSync),
        "create a graph's user object");
    static_cast<void>(copy.release());  // the user object owns it now
    const cudaError_t status = cudaGraphRetainUserObject(graph, object);
    cudaUserObjectRelease(object);
    check(status, "tie memory to a graph");
  }

  void copy_to_device(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    const SideCall call(ordinal_);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, native(stream)), "copy memory");
    // CUDA has staged pageable memory by now, but reads pinned memory when the copy runs.
    cudaPointerAttributes source{};
    check(cudaPointerGetAttributes(&source, from), "inspect host memory");
    if (source.type != cudaMemoryTypeUnregistered) synchronize(stream);
  }

  void copy_to_host(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    const SideCall call(ordinal_);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, native(stream)), "copy memory");
  }

  void fill(void* to, std::uint8_t value, std::size_t bytes, StreamHandle stream) override {
    const CurrentDevice current(ordinal_);
    check(cudaMemsetAsync(to, value, bytes, native(stream)), "fill memory");
  }

  std::unique_ptr<DeviceEvent> create_event() override {
    return std::make_unique<CudaEvent>(ordinal_);
  }

  std::unique_ptr<DeviceHeap> create_heap(HeapOptions options) override {
    return create_cuda_heap(ordinal_, options);
  }

  DeviceMemory allocate(std::size_t bytes) override {
    const SideCall call(ordinal_);
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), ("allocate " + format_size(bytes)).c_str());
    // cudaFree waits for the work that may use memory from cudaMalloc. An explicit wait for the
    // device would break any capture in progress.
    return {memory, [ordinal = ordinal_](void* block) {
              if (must_leak()) return;
              quietly([&] {
                const SideCall owner(ordinal);
                check(cudaFree(block), "free memory");
              });
            }};
  }

 private:
  [[nodiscard]] CUstreamCaptureStatus capture_status(StreamHandle stream) const {
    CUstreamCaptureStatus status{};
    const auto inspect = [&](CUstream on) { return driver().stream_is_capturing(on, &status); };
    check(on_stream(ordinal_, stream, inspect), "inspect a stream");
    return status;
  }

  DeviceInfo info_;
  int ordinal_;
};

}  // namespace

GpuSurvey survey_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    int driver = 0;
    cudaDriverGetVersion(&driver);
    return {{}, driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status)};
  }
  watch_exit_again();
  GpuSurvey survey{{}, "CUDA finds no GPU"};
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "describe a GPU");
    const int capability = 10 * properties.major + properties.minor;
    if (capability < kOldestCapability) {
      survey.why_none = concat(properties.name, " is sm_", capability, ", and Cistern needs sm_",
                               kOldestCapability, " or newer");
      continue;
    }
    survey.usable.push_back({DeviceId::gpu(ordinal), properties.name, properties.totalGlobalMem,
                             properties.multiProcessorCount, capability});
  }
  return survey;
}

std::shared_ptr<Device> open_cuda_device(const DeviceInfo& info) {
  return std::make_shared<CudaDevice>(info);
}

}  // namespace cistern::detail
