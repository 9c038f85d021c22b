#pragma once

// A pool as a `cuda::mr` resource. Needs the CUDA Toolkit's headers, but not nvcc. Before CCCL 3.1
// that interface hides behind the macro below: include this first, or define it for the whole
// build.

#ifndef LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE
#define LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE
#endif

#if __has_include(<cuda/memory_resource>) && __has_include(<cuda/stream_ref>)
#define CISTERN_HAS_MEMORY_RESOURCE

#include <cuda_runtime_api.h>

#include <cuda/memory_resource>
#include <cuda/stream_ref>
#include <utility>

#include <cistern/pool.hpp>

namespace cistern {

/// Keeps its pool alive. As that interface demands, a free reports nothing, not even a bad pointer.
class MemoryResource {
 public:
  static constexpr std::size_t kAlignment = 256;

  explicit MemoryResource(Pool pool) : pool_(std::move(pool)) {}

  [[nodiscard]] void* allocate(cuda::stream_ref stream, std::size_t bytes,
                               std::size_t alignment = kAlignment) {
    if (alignment == 0 || kAlignment % alignment != 0) {
      throw InvalidArgument("a pool's blocks are aligned to 256 bytes, and no further");
    }
    return pool_.allocate(bytes, NativeStream{stream.get()});
  }
  void deallocate(cuda::stream_ref stream, void* block, std::size_t /*bytes*/,
                  std::size_t /*alignment*/ = kAlignment) noexcept {
    try {
      pool_.free(block, NativeStream{stream.get()});
    } catch (const Error&) {
    }
  }

  /// The block is ready for any stream. Waits for this thread's default stream.
  [[nodiscard]] void* allocate_sync(std::size_t bytes, std::size_t alignment = kAlignment) {
    void* const block = allocate(cudaStreamPerThread, bytes, alignment);
    try {
      pool_.adopt({cudaStreamPerThread}).synchronize();
    } catch (...) {
      deallocate(cudaStreamPerThread, block, bytes);
      throw;
    }
    return block;
  }
  /// No pending work may use the block.
  void deallocate_sync(void* block, std::size_t /*bytes*/,
                       std::size_t /*alignment*/ = kAlignment) noexcept {
    try {
      pool_.free_idle(block);
    } catch (const Error&) {
    }
  }

#if !defined(CCCL_VERSION) || CCCL_VERSION < 3001000
  // The same four, under the names that they had then.
  [[nodiscard]] void* allocate_async(std::size_t bytes, std::size_t alignment,
                                     cuda::stream_ref stream) {
    return allocate(stream, bytes, alignment);
  }
  void deallocate_async(void* block, std::size_t bytes, std::size_t alignment,
                        cuda::stream_ref stream) noexcept {
    deallocate(stream, block, bytes, alignment);
  }
  [[nodiscard]] void* allocate(std::size_t bytes, std::size_t alignment = kAlignment) {
    return allocate_sync(bytes, alignment);
  }
  void deallocate(void* block, std::size_t bytes, std::size_t alignment = kAlignment) noexcept {
    deallocate_sync(block, bytes, alignment);
  }
#endif

  friend bool operator==(const MemoryResource&, const MemoryResource&) = default;
  friend void get_property(const MemoryResource& /*resource*/,
                           cuda::mr::device_accessible /*property*/) noexcept {}

 private:
  Pool pool_;
};

}  // namespace cistern

#endif
