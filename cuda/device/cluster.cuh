#pragma once

#include "backend/fft/complex.hpp"
#include "cuda/device/barriers.cuh"

// Blocks that reach into each other's shared memory. Call these only behind a guard for sm_90.
namespace cistern::detail {

// The assembler of CUDA 12.0 has no st.async, so a kernel that sends to another block must not
// load.
inline constexpr bool kHasClusterSends = CUDART_VERSION >= 12010;

CISTERN_DEVICE void cluster_arrive() { asm volatile("barrier.cluster.arrive;" ::: "memory"); }
CISTERN_DEVICE void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }
CISTERN_DEVICE void cluster_sync() {
  cluster_arrive();
  cluster_wait();
}

// For a thread that has written only to its own block's shared memory. A fence for that alone is
// much quicker, where the assembler has one.
CISTERN_DEVICE void cluster_arrive_after_own_writes() {
  if constexpr (CUDART_VERSION >= 12080) {
    asm volatile(
        "fence.release.sync_restrict::shared::cta.cluster; barrier.cluster.arrive.relaxed;" ::
            : "memory");
  } else {
    cluster_arrive();
  }
}

// The same place in any block of the cluster.
CISTERN_DEVICE std::uint32_t cluster_address(const void* shared, unsigned block) {
  std::uint32_t address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(shared)), "r"(block));
  return address;
}

// The same, as a pointer for ordinary loads.
template <class Value>
CISTERN_DEVICE const Value* in_block(const Value* shared, unsigned block) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(block));
  return shared;
}

// At a CopyBarrier of any block of the cluster.
CISTERN_DEVICE void arrive_in_cluster(std::uint32_t barrier) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// In the other block of a pair.
CISTERN_DEVICE std::uint32_t partner_address(const void* shared) {
  return cluster_address(shared, 1 - blockIdx.x % 2);
}

// The bytes count toward a CopyBarrier of the block that they go to.
CISTERN_DEVICE void send_to_cluster(std::uint32_t address, Complex value, std::uint32_t barrier) {
  if constexpr (kHasClusterSends) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 [%0], {%1, %2}, [%3];" ::
            "r"(address),
        "l"(__double_as_longlong(value.re)), "l"(__double_as_longlong(value.im)), "r"(barrier)
        : "memory");
  }
}

// The same for a stretch, to the partner. A whole warp calls it, after writing that stretch.
CISTERN_DEVICE void copy_to_partner(const void* to, const void* from, std::uint32_t bytes,
                                    const CopyBarrier& barrier) {
  fence_before_bulk_copy();
  __syncwarp();
  if (!elect_one()) return;
  asm volatile(
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, "
      "[%3];" ::"r"(partner_address(to)),
      "r"(shared_address(from)), "r"(bytes), "r"(partner_address(&barrier))
      : "memory");
}

CISTERN_DEVICE Complex load_from_cluster(std::uint32_t address) {
  Complex value;
  asm volatile("ld.shared::cluster.v2.f64 {%0, %1}, [%2];"
               : "=d"(value.re), "=d"(value.im)
               : "r"(address)
               : "memory");
  return value;
}

}  // namespace cistern::detail
