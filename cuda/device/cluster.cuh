#pragma once

#include "backend/fft/complex.hpp"
#include "cuda/device/barriers.cuh"

// Two blocks that reach into each other's shared memory. Call these only behind a guard for sm_90.
namespace cistern::detail {

// The assembler of CUDA 12.0 has no st.async, so a kernel that sends to its partner must not load.
inline constexpr bool kHasPartnerStores = CUDART_VERSION >= 12010;

CISTERN_DEVICE void cluster_sync() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The same place in the other block of the pair.
CISTERN_DEVICE std::uint32_t partner_address(const void* shared) {
  std::uint32_t address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(shared)), "r"(1 - blockIdx.x % 2));
  return address;
}

// The bytes count toward a CopyBarrier of the partner.
CISTERN_DEVICE void send_to_partner(std::uint32_t address, Complex value, std::uint32_t barrier) {
  if constexpr (kHasPartnerStores) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 [%0], {%1, %2}, [%3];" ::
            "r"(address),
        "l"(__double_as_longlong(value.re)), "l"(__double_as_longlong(value.im)), "r"(barrier)
        : "memory");
  }
}

// The same for a stretch of shared memory. A whole warp calls it, after writing that stretch.
CISTERN_DEVICE void copy_to_partner(const void* to, const void* from, std::uint32_t bytes,
                                    const CopyBarrier& barrier) {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncwarp();
  if (!elect_one()) return;
  asm volatile(
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, "
      "[%3];" ::"r"(partner_address(to)),
      "r"(shared_address(from)), "r"(bytes), "r"(partner_address(&barrier))
      : "memory");
}

CISTERN_DEVICE Complex load_from_partner(std::uint32_t address) {
  Complex value;
  asm volatile("ld.shared::cluster.v2.f64 {%0, %1}, [%2];"
               : "=d"(value.re), "=d"(value.im)
               : "r"(address)
               : "memory");
  return value;
}

}  // namespace cistern::detail
