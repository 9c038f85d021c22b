#pragma once

#include "backend/kernels/calls.hpp"
#include "cuda/device/launch.cuh"

namespace cistern::detail {

// Sets an output to (0, ..., 0, b), with a whole block. The products are then subtracted from it
// atomically: wrapping integer sums do not depend on their order, so the result is still exact.
CISTERN_DEVICE void start_output(const KeyswitchCall& call, std::uint32_t position) {
  std::uint64_t* const output = call.output(position);
  for (std::uint32_t i = threadIdx.x; i <= call.shape.output_dimension; i += blockDim.x) {
    output[i] =
        i < call.shape.output_dimension ? 0 : call.input(position)[call.shape.input_dimension];
  }
}

CISTERN_DEVICE void subtract_atomically(std::uint64_t* word, std::uint64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long*>(word), 0 - value);
}

}  // namespace cistern::detail
