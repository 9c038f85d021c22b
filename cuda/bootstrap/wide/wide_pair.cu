// The classic 128-bit bootstrap for large batches: two ciphertexts on a cluster of two blocks.
//
// One ciphertext's products fill a block's shared memory, and L2 cannot supply the key to each
// block by itself. So a step has two phases. In the first, each of a block's three teams transforms
// one polynomial of the block's ciphertext. In the second, each warp of the cluster multiplies runs
// of 16 slots of both ciphertexts: lane 16 h + s reads slot s of ciphertext h, trades it, and makes
// half h of the products of both.

#include <algorithm>

#include "backend/support/bytes.hpp"
#include "cuda/bootstrap/wide/wide_key.cuh"
#include "cuda/bootstrap/wide/wide_polynomial.cuh"
#include "cuda/device/cluster.cuh"
#include "cuda/dispatch/variant.hpp"
#include "cuda/dispatch/waves.hpp"

namespace cistern::detail {
namespace {

using namespace wide;

constexpr int kThreads = kParts * kTeamThreads;

struct Shared {
  Tile tiles[kParts][kLimbs];               // the digits by level, and then the products by limb
  CopyBarrier arrived[kParts][kTeamWarps];  // each quarter of a polynomial's products
};

#if __CUDA_ARCH__ >= 900

constexpr unsigned kRunSlots = kWarpSize / 2;
constexpr unsigned kRuns = kSpectrumPoints / kRunSlots;
constexpr unsigned kClusterWarps = 2 * kParts * kTeamWarps;
constexpr int kLaneLimbs = kLimbs / 2;
constexpr int kLaneProducts = kLaneLimbs * kParts;

// Past L1, which has the twiddles.
CISTERN_DEVICE Complex stream_in(const Complex* from) {
  Complex value;
  asm volatile("ld.global.nc.L1::no_allocate.v2.f64 {%0, %1}, [%2];"
               : "=d"(value.re), "=d"(value.im)
               : "l"(from));
  return value;
}

// A lane's share of one run.
struct Run {
  unsigned number;

  static CISTERN_DEVICE unsigned half() { return threadIdx.x / kRunSlots % 2; }
  CISTERN_DEVICE unsigned slot() const { return number * kRunSlots + threadIdx.x % kRunSlots; }

  CISTERN_DEVICE const Complex* key(const WideBootstrapCall& call, std::uint32_t step) const {
    return key_chunk(call.key, step, number / 2) + half() * kLaneProducts * kProductPoints +
           slot() % kWarpSize;
  }
  CISTERN_DEVICE Complex own_digits(Shared& shared, int level, int part) const {
    return load_from_cluster(cluster_address(&shared.tiles[0][0][slot()], half()) +
                             (part * kLimbs + level) * sizeof(Tile));
  }
  // The lane's own ciphertext comes first.
  CISTERN_DEVICE void send(Shared& shared, unsigned product, const Complex (&y)[2]) const {
    const unsigned part = product % kParts;
    CISTERN_UNROLL
    for (unsigned i = 0; i < 2; ++i) {
      send_to_cluster(cluster_address(&shared.tiles[0][half() * kLaneLimbs][slot()], half() ^ i) +
                          (part * kLimbs + product / kParts) * sizeof(Tile),
                      y[i],
                      cluster_address(&shared.arrived[0][number * kTeamWarps / kRuns], half() ^ i) +
                          part * sizeof shared.arrived[0]);
    }
  }
};

CISTERN_DEVICE Complex traded(Complex own) {
  return {__shfl_xor_sync(kWholeWarp, own.re, kRunSlots),
          __shfl_xor_sync(kWholeWarp, own.im, kRunSlots)};
}

// The second phase.
CISTERN_DEVICE void multiply_runs(Shared& shared, const WideBootstrapCall& call,
                                  std::uint32_t step) {
  Run run{2 * uniform_warp_number() + blockIdx.x % 2};
  const Complex* next = run.key(call, step);
  cluster_arrive_after_own_writes();
  Complex key[kClassicRows];
  CISTERN_UNROLL
  for (int row = 0; row < kClassicRows; ++row) key[row] = stream_in(next + row * kWarpSize);
  cluster_wait();

  CISTERN_NO_UNROLL
  for (; run.number < kRuns; run.number += kClusterWarps) {
    Complex x[kClassicRows][2];
    CISTERN_UNROLL
    for (int row = 0; row < kClassicRows; ++row)
      x[row][0] = run.own_digits(shared, row / kParts, row % kParts);
    CISTERN_UNROLL
    for (int row = 0; row < kClassicRows; ++row) x[row][1] = traded(x[row][0]);
    __syncwarp();

    // Unrolled, the compiler would move the loads of the key closer to their use.
    CISTERN_NO_UNROLL
    for (unsigned product = 0; product < kLaneProducts; ++product) {
      const bool last = product + 1 == kLaneProducts;
      next += last ? kClusterWarps / 2 * kChunkPoints - product * kProductPoints : kProductPoints;
      Complex y[2];
      CISTERN_UNROLL
      for (int row = 0; row < kClassicRows; ++row) {
        add_row(y, x[row], key[row], row);
        if (!last || run.number + kClusterWarps < kRuns)
          key[row] = stream_in(next + row * kWarpSize);
      }
      run.send(shared, product, y);
    }
  }
}

#endif

__global__ void __launch_bounds__(kThreads, 1)
    wide_pair(const __grid_constant__ WideBootstrapCall call, TwiddleView twiddles,
              const __grid_constant__ LeadingTwiddles leading) {
#if __CUDA_ARCH__ >= 900
  Shared& shared = dynamic_shared<Shared>();
  const int warp = uniform_warp_number();
  const int part = warp / kTeamWarps;
  const unsigned barrier = 1 + part;
  Tile* const tiles = shared.tiles[part];
  CopyBarrier& arrived = shared.arrived[part][warp % kTeamWarps];
  if (elect_one()) arrived.initialise(1);
  cluster_sync();

  const InPlaceFft fft(twiddles, leading);
  const std::uint32_t position = min(blockIdx.x, call.count - 1);
  const std::uint64_t* const input = call.input(position);
  Polynomial accumulator(call, position, part);
  std::uint32_t exponent = exponent_of(input[0]);
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < call.shape.lwe_dimension; ++step) {
    transform_digits(accumulator.digits_of_difference(exponent, tiles, barrier), fft, tiles,
                     barrier,
                     [&](int level, const Points& x) { fft.store_slots(x, tiles[level]); });
    multiply_runs(shared, call, step);
    exponent = exponent_of(input[step + 1]);
    const auto inner = fft.inner_inverse_twiddles();
    arrived.receive(kLimbs * sizeof(Tile) / kTeamWarps, step);
    add_products(accumulator, fft, inner, tiles, barrier,
                 [&](int limb, Points& x) { fft.load_slots(x, tiles[limb]); });
  }
  if (blockIdx.x == position) accumulator.extract(call, position, part, tiles);
  cluster_sync();
#endif
}

bool load() { return kHasClusterSends && load_kernel(wide_pair, sizeof(Shared), 90); }

// Wave by wave. In one launch the clusters would drift apart, and each read the key from memory.
void run(const WideBootstrapCall& call, const Gpu& gpu, Stream& stream) {
  for_each_wave(call, round_up(gpu.card.multiprocessors, 2U), [&](const auto& part) {
    launch(wide_pair, {round_up(part.count, 2U), kThreads, sizeof(Shared), 2},
           device_stream(stream), part, gpu.twiddles.view(), gpu.twiddles.leading());
  });
}

}  // namespace

const WideVariant kWidePair{"wide_pair", load, covers_classic, run};

}  // namespace cistern::detail
