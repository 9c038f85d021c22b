#include "cuda/device/cuda_heap.hpp"

#include <map>
#include <mutex>

#include "backend/support/quietly.hpp"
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

  void* allocate(std::size_t bytes, StreamHandle /*stream*/) override {
    const SideCall call(ordinal_);
    void* block = nullptr;
    const cudaError_t status = cudaMalloc(&block, bytes);
    return block_or_null(status, block);
  }

  void free(void* block, StreamHandle stream) override {
    const SideCall call(ordinal_);
    // cudaFree usually waits too, but does not promise to.
    check(cudaStreamSynchronize(native(stream)), "finish a stream's work");
    check(cudaFree(block), "free memory");
  }

 private:
  int ordinal_;
};

std::uint64_t read_size(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  std::uint64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool, attribute, &bytes), "read a memory pool's size");
  return bytes;
}

// The GPU, and the limit that the pool was made with, which cannot be changed.
using PoolKind = std::pair<int, std::size_t>;

// CUDA pools are emptied and used again, never destroyed. With frees still pending, destroying one
// now and then crashes driver 580, and waiting for them would tie a destructor to callers' streams.
class RetiredPools {
 public:
  void add(PoolKind kind, cudaMemPool_t pool) {
    const std::scoped_lock lock(mutex_);
    pools_.emplace(kind, pool);
  }

  // An empty one, or null. The GPU must be current.
  cudaMemPool_t take(PoolKind kind) {
    const std::scoped_lock lock(mutex_);
    const auto [first, last] = pools_.equal_range(kind);
    auto empty = pools_.end();
    for (auto entry = first; entry != last; ++entry) {
      check(cudaMemPoolTrimTo(entry->second, 0), "trim a memory pool");
      if (read_size(entry->second, cudaMemPoolAttrReservedMemCurrent) == 0) empty = entry;
    }
    return empty != pools_.end() ? pools_.extract(empty).mapped() : nullptr;
  }

 private:
  std::mutex mutex_;
  std::multimap<PoolKind, cudaMemPool_t> pools_;
};

RetiredPools& retired_pools() {
  static auto& pools = *new RetiredPools;
  return pools;
}

// CUDA 12.2 added the field. To an older driver it is reserved, and must be 0.
void limit_size([[maybe_unused]] cudaMemPoolProps& properties, [[maybe_unused]] std::size_t bytes) {
#if CUDART_VERSION >= 12020
  int version = 0;
  check(cudaDriverGetVersion(&version), "read the driver's version");
  if (version >= 12020) properties.maxSize = bytes;
#endif
}

// A CUDA pool of our own: the device's default one is shared with the rest of the process.
class PooledHeap final : public DeviceHeap {
 public:
  PooledHeap(int ordinal, std::size_t most_bytes) : ordinal_(ordinal), most_bytes_(most_bytes) {
    const SideCall call(ordinal_);
    pool_ = retired_pools().take({ordinal, most_bytes});
    if (pool_ != nullptr) {
      set<std::uint64_t>(cudaMemPoolAttrReservedMemHigh, 0);
      return;
    }
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    if (most_bytes != SIZE_MAX) limit_size(properties, most_bytes);
    check(cudaMemPoolCreate(&pool_, &properties), "create a memory pool");
  }

  ~PooledHeap() override {
    quietly([&] {
      const SideCall call(ordinal_);
      set<std::uint64_t>(cudaMemPoolAttrReleaseThreshold, 0);
      trim();
      retired_pools().add({ordinal_, most_bytes_}, pool_);
    });
  }

  template <class Value>
  void set(cudaMemPoolAttr attribute, Value value) {
    const SideCall call(ordinal_);
    check(cudaMemPoolSetAttribute(pool_, attribute, &value), "configure a memory pool");
  }

  void* allocate(std::size_t bytes, StreamHandle stream) override {
    const SideCall call(ordinal_);
    void* block = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&block, bytes, pool_, native(stream));
    return block_or_null(status, block);
  }

  void free(void* block, StreamHandle stream) override {
    const SideCall call(ordinal_);
    check(cudaFreeAsync(block, native(stream)), "free memory");
  }

  void trim() override {
    const SideCall call(ordinal_);
    check(cudaMemPoolTrimTo(pool_, 0), "trim a memory pool");
  }

  [[nodiscard]] std::optional<Reserved> reserved() const override {
    const SideCall call(ordinal_);
    return Reserved{read_size(pool_, cudaMemPoolAttrReservedMemCurrent),
                    read_size(pool_, cudaMemPoolAttrReservedMemHigh)};
  }

 private:
  int ordinal_;
  std::size_t most_bytes_;
  cudaMemPool_t pool_ = nullptr;
};

bool has_memory_pools(int ordinal) {
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, ordinal),
        "ask whether the GPU has memory pools");
  return supported != 0;
}

}  // namespace

std::unique_ptr<DeviceHeap> create_cuda_heap(int ordinal, HeapOptions options) {
  if (options.synchronous || !has_memory_pools(ordinal)) {
    return std::make_unique<SynchronousHeap>(ordinal);
  }
  auto heap = std::make_unique<PooledHeap>(ordinal, options.most_bytes);
  heap->set<std::uint64_t>(cudaMemPoolAttrReleaseThreshold, options.keep_bytes);
  heap->set<int>(cudaMemPoolReuseAllowInternalDependencies, options.may_join_streams ? 1 : 0);
  return heap;
}

}  // namespace cistern::detail
