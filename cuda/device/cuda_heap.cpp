#include "cuda/device/cuda_heap.hpp"

#include "cuda/device/runtime.hpp"

namespace cistern::detail {
namespace {

void* block_or_null(cudaError_t status, void* block) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocate memory");
  return block;
}

class SynchronousHeap final : public DeviceHeap {
 public:
  explicit SynchronousHeap(int ordinal) : ordinal_(ordinal) {}

  void* allocate(std::size_t bytes, DeviceStream& /*stream*/) override {
    const CurrentDevice current(ordinal_);
    void* block = nullptr;
    const cudaError_t status = cudaMalloc(&block, bytes);
    return block_or_null(status, block);
  }

  void free(void* block, DeviceStream& stream) override {
    const CurrentDevice current(ordinal_);
    stream.synchronize();  // cudaFree usually waits too, but does not promise to
    check(cudaFree(block), "free memory");
  }

  [[nodiscard]] std::optional<std::size_t> peak_reserved_bytes() const override {
    return std::nullopt;
  }

 private:
  int ordinal_;
};

// A CUDA pool of our own: the device's default one is shared with the rest of the process.
class PooledHeap final : public DeviceHeap {
 public:
  PooledHeap(int ordinal, std::uint64_t keep_bytes) : ordinal_(ordinal) {
    const CurrentDevice current(ordinal_);
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
    pool_.reset(pool);
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_bytes),
          "set the pool's release threshold");
  }

  void* allocate(std::size_t bytes, DeviceStream& stream) override {
    const CurrentDevice current(ordinal_);
    void* block = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&block, bytes, pool_.get(), native(stream));
    return block_or_null(status, block);
  }

  void free(void* block, DeviceStream& stream) override {
    const CurrentDevice current(ordinal_);
    check(cudaFreeAsync(block, native(stream)), "free memory");
  }

  [[nodiscard]] std::optional<std::size_t> peak_reserved_bytes() const override {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemHigh, &bytes),
          "read the pool's high-water mark");
    return bytes;
  }

 private:
  int ordinal_;
  CudaHandle<cudaMemPool_t, cudaMemPoolDestroy> pool_;
};

}  // namespace

std::unique_ptr<DeviceHeap> create_cuda_heap(int ordinal, HeapOptions options) {
  if (options.synchronous) return std::make_unique<SynchronousHeap>(ordinal);
  return std::make_unique<PooledHeap>(ordinal, options.keep_bytes);
}

}  // namespace cistern::detail
