#pragma once

// What the low-latency kernels share: a cluster of two blocks runs one ciphertext's chain of
// external products. Block c has polynomial c, laid out as in fft/octet_fft.cuh. Once a step each
// thread sends its part of the spectrum to its twin, and the copy engine fetches the GGSW's column.

#include "cuda/bootstrap/common/first_rotation.cuh"
#include "cuda/bootstrap/common/tuned_shape.cuh"
#include "cuda/device/cluster.cuh"
#include "cuda/fft/octet_fft.cuh"

namespace cistern::detail {

struct PairShared {
  Complex column[2][kTeamPoints];  // the block's own row, then the other
  // A warp can be at most one step ahead of its twin, so two of each are enough.
  alignas(128) Complex inbox[2][OctetFft::kThreads / kWarpSize][OctetFft::kPoints * kWarpSize];
  OctetFft::Tile tile;
  std::uint32_t accumulator[kTeamPolynomial];
  CopyBarrier received[2][OctetFft::kThreads / kWarpSize];
  CopyBarrier filled;
};

// A chain has `ggsws.count` steps, and `ggsws[step]` is where the GGSW of one starts.
class PairChain {
 public:
  static constexpr int kThreads = OctetFft::kThreads;
  static constexpr int kCoefficients = 2 * OctetFft::kPoints;  // thread t has t + 128 j
  using Coefficients = std::uint32_t[kCoefficients];

  PairShared& shared = dynamic_shared<PairShared>();
  const int polynomial = blockIdx.x % 2;

  // Waits for the other block to start.
  CISTERN_DEVICE PairChain(const TwiddleView& twiddles, const LeadingTwiddles& leading)
      : fft_(shared.tile, twiddles, leading) {
    if (threadIdx.x < 8) shared.received[threadIdx.x / 4][threadIdx.x % 4].initialise(1);
    if (threadIdx.x == 0) shared.filled.initialise(2);
    cluster_sync();
  }

  // The GGSWs must be in memory by now.
  template <class Ggsws>
  CISTERN_DEVICE void start(const Ggsws& ggsws) const {
    if (warp_ < 2) fetch(ggsws, 0);
    if (warp_ == 1) prefetch(ggsws, 1);
  }

  CISTERN_DEVICE void load_table(const BootstrapCall& call, std::uint32_t position,
                                 Coefficients& own) const {
    const std::uint32_t first = threadIdx.x + first_rotation(call.shape, call.input(position));
    detail::load_table<kThreads>(call, position, polynomial, first, own);
  }

  // Replaces the digits in x by their product with GGSW `step`. slot_of(i) is where the thread's
  // position i lies in a polynomial of the GGSW.
  template <class Ggsws, class SlotOf>
  CISTERN_DEVICE void external_product(OctetFft::Points& x, const Ggsws& ggsws, std::uint32_t step,
                                       SlotOf slot_of) const {
    CopyBarrier& received = shared.received[step % 2][warp_];
    const Complex* const inbox = shared.inbox[step % 2][warp_] + threadIdx.x % kWarpSize;
    fft_.forward(x);
    CISTERN_UNROLL
    for (int i = 0; i < OctetFft::kPoints; ++i) {
      send_to_cluster(partner_address(inbox) + sizeof(Complex) * kWarpSize * i, x[i],
                      partner_address(&received));
    }

    // The spectrum takes about a fifth of the step to cross. Do all that can be done meanwhile.
    shared.filled.wait(step);
    if (elect_one()) received.arrive_expecting(kWarpSize * sizeof x);
    OctetFft::Points other_row;
    CISTERN_UNROLL
    for (int i = 0; i < OctetFft::kPoints; ++i) x[i] = multiply(x[i], shared.column[0][slot_of(i)]);
    CISTERN_UNROLL
    for (int i = 0; i < OctetFft::kPoints; ++i) other_row[i] = shared.column[1][slot_of(i)];
    if (warp_ == 1) prefetch(ggsws, step + 2);

    received.wait(step / 2);
    CISTERN_UNROLL
    for (int i = 0; i < OctetFft::kPoints; ++i)
      x[i] = multiply_add(inbox[kWarpSize * i], other_row[i], x[i]);
    fft_.start_inverse(x);
    __syncthreads();
    // No sooner: a barrier does not keep a copy from overtaking loads whose values are not yet
    // used.
    if (warp_ < 2) fetch(ggsws, step + 1);
    fft_.finish_inverse(x);
  }

  CISTERN_DEVICE void extract(const BootstrapCall& call, std::uint32_t position,
                              const Coefficients& own) const {
    extract_through<kThreads, kThreads>(call, position, polynomial, threadIdx.x, own,
                                        shared.accumulator + threadIdx.x);
  }

 private:
  static constexpr std::uint32_t kRowBytes = kTeamPoints * sizeof(Complex);

  CISTERN_DEVICE const Complex* entry(const Complex* ggsw, int turn) const {
    return ggsw + (2 * (polynomial ^ turn) + polynomial) * kTeamPoints;
  }

  // A whole warp calls these. The first two warps fetch a row each.
  template <class Ggsws>
  CISTERN_DEVICE void fetch(const Ggsws& ggsws, std::uint32_t step) const {
    if (step >= ggsws.count || !elect_one()) return;
    shared.filled.arrive_expecting(kRowBytes);
    shared.filled.bulk_copy(shared.column[warp_], entry(ggsws[step], warp_), kRowBytes);
  }
  template <class Ggsws>
  CISTERN_DEVICE void prefetch(const Ggsws& ggsws, std::uint32_t step) const {
    if (step >= ggsws.count || !elect_one()) return;
    bulk_prefetch(entry(ggsws[step], 0), kRowBytes);
    bulk_prefetch(entry(ggsws[step], 1), kRowBytes);
  }

  const int warp_ = uniform_warp_number();
  const OctetFft fft_;
};

}  // namespace cistern::detail
