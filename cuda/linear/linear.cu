// Linear combinations of ciphertexts.
//
// A block has one result (x) and 256 of its words (y). A thread computes one word.

#include "backend/support/bytes.hpp"
#include "cuda/device/launch.cuh"
#include "cuda/linear/linear.hpp"

namespace cistern::detail {
namespace {

constexpr unsigned kThreads = 256;

__global__ void __launch_bounds__(kThreads) linear_step(const __grid_constant__ LinearCall call) {
  const std::uint32_t word = blockIdx.y * kThreads + threadIdx.x;
  if (word <= call.dimension)
    call.compute(blockIdx.x / call.members, blockIdx.x % call.members, word);
}

}  // namespace

void load_linear_step() { load_kernel(linear_step, 0); }

void run_linear_step(const LinearCall& call, DeviceStream stream) {
  const dim3 blocks(call.row_count * call.members, divide_up(call.dimension + 1, kThreads));
  launch(linear_step, {blocks, kThreads}, stream, call);
}

}  // namespace cistern::detail
