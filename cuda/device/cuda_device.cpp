#include <nvtx3/nvToolsExtCudaRt.h>

#include "backend/device/gpu_survey.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"
#include "cuda/device/cuda_heap.hpp"
#include "cuda/device/runtime.hpp"

namespace cistern::detail {
namespace {

constexpr int kOldestCapability = 80;

class CudaEvent final : public DeviceEvent {
 public:
  explicit CudaEvent(int ordinal) {
    const CurrentDevice current(ordinal);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    event_.reset(event);
  }

  void record(DeviceStream& stream) override {
    check(cudaEventRecord(event_.get(), native(stream)), "record an event");
  }

  bool finished() override {
    const cudaError_t status = cudaEventQuery(event_.get());
    if (status == cudaErrorNotReady) return false;
    check(status, "query an event");
    return true;
  }

  [[nodiscard]] cudaEvent_t get() const { return event_.get(); }

 private:
  CudaHandle<cudaEvent_t, cudaEventDestroy> event_;
};

class CudaStream final : public DeviceStream {
 public:
  CudaStream(int ordinal, const std::string& name) : ordinal_(ordinal) {
    const CurrentDevice current(ordinal_);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    stream_.reset(stream);
    nvtxNameCudaStreamA(stream, name.c_str());
  }

  void synchronize() override {
    check(cudaStreamSynchronize(stream_.get()), "finish a stream's work");
  }

  void wait(DeviceStream& other) override {
    CudaEvent event(ordinal_);
    event.record(other);
    check(cudaStreamWaitEvent(stream_.get(), event.get()), "join two streams");
  }

  void copy_to_device(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes, cudaMemcpyHostToDevice);
    // CUDA has staged pageable memory by now, but reads pinned memory when the copy runs.
    if (bytes > 0 && is_pinned(from)) synchronize();
  }

  void copy_to_host(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes, cudaMemcpyDeviceToHost);
  }

  [[nodiscard]] void* native_handle() const override { return stream_.get(); }

 private:
  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
    if (bytes == 0) return;
    const CurrentDevice current(ordinal_);
    check(cudaMemcpyAsync(to, from, bytes, kind, stream_.get()), "copy memory");
  }

  bool is_pinned(const void* memory) const {
    const CurrentDevice current(ordinal_);
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, memory), "inspect host memory");
    return attributes.type != cudaMemoryTypeUnregistered;
  }

  int ordinal_;
  CudaHandle<cudaStream_t, cudaStreamDestroy> stream_;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(DeviceInfo info) : info_(std::move(info)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<DeviceStream> create_stream(const std::string& name) override {
    return std::make_unique<CudaStream>(ordinal(), name);
  }

  std::unique_ptr<DeviceEvent> create_event() override {
    return std::make_unique<CudaEvent>(ordinal());
  }

  std::unique_ptr<DeviceHeap> create_heap(HeapOptions options) override {
    return create_cuda_heap(ordinal(), options);
  }

  DeviceMemory allocate(std::size_t bytes) override {
    const CurrentDevice current(ordinal());
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), ("allocate " + format_size(bytes)).c_str());
    return {memory, [ordinal = ordinal()](void* block) {
              try {
                const CurrentDevice owner(ordinal);
                check(cudaDeviceSynchronize(), "finish the GPU's work");
                check(cudaFree(block), "free memory");
              } catch (const Error&) {
                // The GPU has failed or CUDA has shut down: its memory is gone either way.
              }
            }};
  }

 private:
  [[nodiscard]] int ordinal() const { return info_.id.ordinal(); }

  DeviceInfo info_;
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
