#pragma once

#include <cuda/atomic>

#include "cuda/device/launch.cuh"
#include "cuda/merging/doors.hpp"

namespace cistern::detail {

CISTERN_DEVICE std::uint64_t nanoseconds() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Waits at the door, as doors.hpp describes. One thread calls it for a block, or for a cluster of
// `blocks`, ahead of a barrier. True for the first to come of each batch.
CISTERN_DEVICE bool join_batch(const Merging& merging, std::uint32_t blocks) {
  if (merging.door == nullptr) return blockIdx.x == 0;
  constexpr std::uint64_t kStaysOpen = 6000;  // nanoseconds: a block can make up a step
  constexpr auto kRelaxed = cuda::memory_order_relaxed;
  const cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device> opened(merging.door->opened);
  const cuda::atomic_ref<std::uint32_t, cuda::thread_scope_device> waiting(merging.door->waiting);
  const cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device> batches(merging.door->batches);
  const std::uint64_t arrival = nanoseconds();
  const auto lets_in = [&](std::uint64_t opening) { return opening + kStaysOpen >= arrival; };
  if (lets_in(opened.load(kRelaxed))) return false;

  const std::uint32_t before = waiting.fetch_add(blocks, kRelaxed);
  while (!lets_in(opened.load(kRelaxed))) {
    const std::uint64_t now = nanoseconds();
    if (before + blocks < merging.enough_blocks && now - arrival < merging.patience) continue;
    if (!lets_in(opened.fetch_max(now, kRelaxed))) {
      waiting.store(0, kRelaxed);
      *merging.batches_on_host = batches.fetch_add(1, kRelaxed) + 1;
    }
    break;
  }
  return before == 0;
}

}  // namespace cistern::detail
