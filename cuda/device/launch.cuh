#pragma once

#include <cuda_runtime.h>

#include "cuda/device/kernel_limits.hpp"

#define CISTERN_DEVICE __device__ __forceinline__
#define CISTERN_UNROLL _Pragma("unroll")
#define CISTERN_NO_UNROLL _Pragma("unroll 1")

namespace cistern::detail {

// Whether the code being compiled may use clusters, bulk copies and their barriers.
#if __CUDA_ARCH__ >= 900
inline constexpr bool kIsHopper = true;
#else
inline constexpr bool kIsHopper = false;
#endif

inline constexpr unsigned kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;

template <class Layout>
CISTERN_DEVICE Layout& dynamic_shared() {
  extern __shared__ __align__(128) unsigned char dynamic_shared_memory[];
  return *reinterpret_cast<Layout*>(dynamic_shared_memory);
}

CISTERN_DEVICE void prefetch_to_l2(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

// Keeps an address in registers, or the compiler would work it out anew for each load.
template <class Value>
CISTERN_DEVICE const Value* pinned(const Value* address) {
  asm("" : "+l"(address));
  return address;
}

// For a kernel that starts early (see Grid). Elsewhere they do nothing.
CISTERN_DEVICE void wait_for_kernel_ahead() {
  if constexpr (kIsHopper) asm volatile("griddepcontrol.wait;" ::: "memory");
}
CISTERN_DEVICE void let_next_kernel_start() {
  if constexpr (kIsHopper) asm volatile("griddepcontrol.launch_dependents;");
}

// See prepare_kernel.
template <class... Parameters>
bool load_kernel(void (*kernel)(Parameters...), std::size_t shared_bytes,
                 int oldest_architecture = 80) {
  return prepare_kernel(reinterpret_cast<const void*>(kernel), shared_bytes, oldest_architecture);
}

struct Grid {
  dim3 blocks;
  unsigned threads;
  std::size_t shared_bytes = 0;
  unsigned cluster_blocks = 1;  // more needs sm_90
  // With sm_90 a kernel may start before the one ahead of it has ended, if that one allows it.
  bool early = false;
  bool cooperative = false;  // all blocks run at once, and may wait for each other
};

// A Grid as CUDA takes it.
struct LaunchConfig : cudaLaunchConfig_t {
  LaunchConfig(const Grid& grid, cudaStream_t on) : cudaLaunchConfig_t{} {
    gridDim = grid.blocks;
    blockDim = grid.threads;
    dynamicSmemBytes = shared_bytes_to_ask(grid.shared_bytes);
    stream = on;
    attrs = attributes;
    if (grid.cluster_blocks > 1)
      add(cudaLaunchAttributeClusterDimension).clusterDim = {grid.cluster_blocks, 1, 1};
    if (grid.early) {
      add(cudaLaunchAttributeProgrammaticStreamSerialization)
          .programmaticStreamSerializationAllowed = 1;
    }
    if (grid.cooperative) add(cudaLaunchAttributeCooperative).cooperative = 1;
  }
  LaunchConfig(const LaunchConfig&) = delete;
  LaunchConfig& operator=(const LaunchConfig&) = delete;

 private:
  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
    attributes[numAttrs].id = id;
    return attributes[numAttrs++].val;
  }

  cudaLaunchAttribute attributes[3]{};
};

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Grid grid, DeviceStream stream,
            const Arguments&... arguments) {
  const LaunchConfig config(grid, native(stream.handle));
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

// How many blocks in clusters like `grid`'s the current GPU runs at once, for each multiprocessor.
template <class... Parameters>
double share_of_card(void (*kernel)(Parameters...), Grid grid) {
  const LaunchConfig config(grid, nullptr);
  int clusters = 0;
  check(cudaOccupancyMaxActiveClusters(&clusters, kernel, &config), "fit a kernel to the GPU");
  return static_cast<double>(clusters) * grid.cluster_blocks / current_card().multiprocessors;
}

}  // namespace cistern::detail
