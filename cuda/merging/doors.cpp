#include "cuda/merging/doors.hpp"

#include <atomic>
#include <span>

#include "cuda/device/runtime.hpp"

namespace cistern::detail {
namespace {

// Keys are given doors by their addresses. Two that share one only gain less.
constexpr std::size_t kDoors = 31;
// A block waits for up to a twentieth of its time, at 2 GHz, and for a fifth of the card.
constexpr double kClocksForEachNanosecondOfWaiting = 40;
constexpr std::uint32_t kBatchesOnACard = 5;

}  // namespace

Doors::Doors(Device& device)
    : doors_(device.allocate(kDoors * sizeof(Door))),
      enough_blocks_(device.info().processors / kBatchesOnACard) {
  void* batches = nullptr;
  check(cudaHostAlloc(&batches, kDoors * sizeof(std::uint64_t), cudaHostAllocMapped),
        "allocate host memory for the GPU");
  batches_ = DeviceMemory(batches, cudaFreeHost);
  std::uninitialized_fill_n(static_cast<std::uint64_t*>(batches), kDoors, 0);
  const OwnedStream stream(device, "cistern set-up");
  stream.fill(doors_.get(), 0, kDoors * sizeof(Door));
  stream.synchronize();
}

Merging Doors::merging(const void* key, double clocks) const {
  const std::size_t door = reinterpret_cast<std::uintptr_t>(key) % kDoors;
  return {static_cast<Door*>(doors_.get()) + door,
          static_cast<std::uint64_t*>(batches_.get()) + door,
          static_cast<std::uint32_t>(clocks / kClocksForEachNanosecondOfWaiting), enough_blocks_};
}

std::uint64_t Doors::batches() const {
  std::uint64_t sum = 0;
  for (std::uint64_t& count : std::span(static_cast<std::uint64_t*>(batches_.get()), kDoors))
    sum += std::atomic_ref(count).load(std::memory_order_relaxed);
  return sum;
}

}  // namespace cistern::detail
