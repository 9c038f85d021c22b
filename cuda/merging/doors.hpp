#pragma once

#include <cstdint>

#include "backend/device/device.hpp"

// Merges the bootstraps of different streams, on the GPU.
//
// A multi-bit key is several times the size of L2, so blocks that go through it at different times
// each read all of it from memory. Blocks that start together stay together, since whichever is
// ahead has to wait for memory, and then they read it once. So a block waits at its key's door
// until enough others have come, of any call, and they set off as one batch.
//
// A block waits for a moment at most, and for no one in particular. A stream that is stalled or
// destroyed therefore holds up no other, and nothing here can change a result.
namespace cistern::detail {

struct Door {
  std::uint64_t opened;   // when the latest batch set off, in nanoseconds
  std::uint32_t waiting;  // blocks
  std::uint64_t batches;
};

// What a kernel needs to merge. With no door it starts at once.
struct Merging {
  Door* door = nullptr;
  std::uint64_t* batches_on_host = nullptr;  // a copy of the door's count
  std::uint32_t patience = 0;                // the longest wait, in nanoseconds
  std::uint32_t enough_blocks = 0;
};

// Those of one GPU.
class Doors {
 public:
  // The GPU must be the current one.
  explicit Doors(Device& device);

  // For a kernel whose blocks each run for about `clocks`.
  [[nodiscard]] Merging merging(const void* key, double clocks) const;
  // How many have set off. It never waits for the GPU.
  [[nodiscard]] std::uint64_t batches() const;

 private:
  DeviceMemory doors_;
  DeviceMemory batches_;
  std::uint32_t enough_blocks_;
};

}  // namespace cistern::detail
