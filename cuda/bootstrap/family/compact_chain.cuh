#pragma once

// The chain for N = 2048, k = 1 and one level, within any card's shared memory. A block has one
// ciphertext, laid out as in fft/chain_fft.cuh. Thread 2 t + c keeps coefficients t + 64 j of
// polynomial c in registers, and multiplies four entries of the GGSW at each of eight points.
//
// It loads those itself, unless the block is *lone* on its multiprocessor. Then each thread has a
// twin, 128 further on, that copies most of them to shared memory a step ahead.

#include <cuda_pipeline.h>

#include "cuda/bootstrap/common/chain_step.cuh"
#include "cuda/bootstrap/common/first_rotation.cuh"
#include "cuda/bootstrap/common/key_loads.cuh"
#include "cuda/bootstrap/common/rounds.hpp"
#include "cuda/bootstrap/common/tuned_shape.cuh"
#include "cuda/fft/chain_fft.cuh"

namespace cistern::detail::compact {

inline constexpr int kThreads = ChainFft::kThreads;
inline constexpr int kCoefficients = 2 * ChainFft::kOuterPoints;

union Shared {
  ChainFft::Tile tile;
  AccumulatorCopy accumulator;
};

inline constexpr int kStagedPoints = 7;  // all that 99 KiB has room for
inline constexpr int kFirstStaged = ChainFft::kInnerPoints - kStagedPoints;
using Stage = Complex[kStagedPoints][4][kThreads];  // after `Shared`

template <bool kLone>
inline constexpr std::size_t kSharedBytes = sizeof(Shared) + (kLone ? sizeof(Stage) : 0);

CISTERN_DEVICE Complex& staged(int point, int entry) {
  auto& stage = *reinterpret_cast<Stage*>(&dynamic_shared<Shared>() + 1);
  return stage[point - kFirstStaged][entry][threadIdx.x % kThreads];
}

// A block's barriers. Those of the stage are for all its threads.
enum Barrier : unsigned { kChainAlone = 1, kStageFull, kStageFree, kChainMovedOn };

// The GGSWs that a block goes through.
struct Ggsws {
  const Complex* current;
  std::size_t stride;
  const int first_slot = classic_slot(ChainFft::first_position(threadIdx.x % kThreads));

  CISTERN_DEVICE const Complex* at(int point, int entry) const {
    return current + first_slot + entry * kTeamPoints + kLine * point;
  }
  // Of a large multi-bit batch L2 cannot hold two steps.
  CISTERN_DEVICE void prefetch_next(bool multi_bit) const {
    if (blockIdx.x >= (multi_bit ? 64 : kPrefetchingPositions)) return;
    prefetch_values(current + stride, kGgswPoints, threadIdx.x % kThreads, kThreads);
  }
};

CISTERN_DEVICE void run_twin(Ggsws ggsws, std::uint32_t steps, bool multi_bit) {
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < steps; ++step, ggsws.current += ggsws.stride) {
    CISTERN_UNROLL
    for (int i = 4 * kFirstStaged; i < 4 * ChainFft::kInnerPoints; ++i) {
      __pipeline_memcpy_async(&staged(i / 4, i % 4), ggsws.at(i / 4, i % 4), sizeof(Complex));
      if (i % 4 == 3) __nanosleep(20);  // in one burst they would hold up the chain's own accesses
    }
    __pipeline_commit();
    if (step + 1 < steps) ggsws.prefetch_next(multi_bit);
    __pipeline_wait_prior(0);
    barrier_arrive<2 * kThreads>(kStageFull);
    barrier_sync<2 * kThreads>(kStageFree);
    // This orders no data, but racecheck counts the barrier above only once the chain has left it.
    barrier_sync<2 * kThreads>(kChainMovedOn);
  }
}

// Replaces the digits in x by their product with the GGSW, all but the inverse's last pass. Of the
// points that are not staged, kAhead are on their way to registers at a time.
template <bool kLone, int kAhead>
CISTERN_DEVICE void start_product(const ChainFft& fft, const Ggsws& ggsws, ChainFft::Outer& x) {
  constexpr int kLoaded = kLone ? kFirstStaged : ChainFft::kInnerPoints;
  Complex ahead[kAhead][4];
  const auto fetch = [&](int point) {
    CISTERN_UNROLL
    for (int i = 0; i < 4; ++i) ahead[point % kAhead][i] = load_past_l1(ggsws.at(point, i));
  };
  CISTERN_UNROLL
  for (int point = 0; point < kAhead; ++point) fetch(point);
  fft.start_forward(x);
  kLone ? barrier_sync<2 * kThreads>(kStageFull) : barrier_sync<kThreads>(kChainAlone);
  ChainFft::Inner values[2];
  fft.finish_forward(values);
  CISTERN_UNROLL
  for (int point = 0; point < ChainFft::kInnerPoints; ++point) {
    const auto key = [&](int i) {
      return point < kLoaded ? ahead[point % kAhead][i] : staged(point, i);
    };
    // As in multiply_by_ggsw, but in place, and with a fetch after each point.
    const Complex mask = values[0][point];
    const Complex body = values[1][point];
    values[0][point] = multiply_add(body, key(2), multiply(mask, key(0)));
    values[1][point] = multiply_add(mask, key(1), multiply(body, key(3)));
    if (point + kAhead < kLoaded) fetch(point + kAhead);
  }
  fft.start_inverse(values);
  kLone ? barrier_sync<2 * kThreads>(kStageFree) : barrier_sync<kThreads>(kChainAlone);
  if (kLone) barrier_arrive<2 * kThreads>(kChainMovedOn);
}

// The accumulator's copy shares its memory with the tile, so it is stored anew for each step.
CISTERN_DEVICE void rotate(const std::uint32_t (&own)[kCoefficients], std::uint32_t exponent,
                           const DigitMaker& digits, ChainFft::Outer& x) {
  auto& accumulator = dynamic_shared<Shared>().accumulator;
  barrier_sync<kThreads>(kChainAlone);
  CISTERN_UNROLL
  for (int j = 0; j < kCoefficients; ++j) accumulator[threadIdx.x + kThreads * j] = own[j];
  barrier_sync<kThreads>(kChainAlone);
  rotation_digits(
      accumulator, own, threadIdx.x, exponent,
      [&](std::uint32_t word) { return digits.assembled(word); }, x);
  barrier_sync<kThreads>(kChainAlone);
}

template <bool kMultiBit, bool kLone>
CISTERN_DEVICE void run_steps(const BootstrapCall& call, std::uint32_t steps, Ggsws ggsws,
                              const ChainFft& fft, const Complex* untwists,
                              std::uint32_t (&own)[kCoefficients]) {
  // A multi-bit step needs no accumulator while it runs, which frees registers for these.
  constexpr bool kKeepsUntwists = kMultiBit && kLone;
  constexpr int kAhead = kLone ? kFirstStaged : (kMultiBit ? 5 : 4);
  ChainFft::Outer kept;
  CISTERN_UNROLL
  for (int j = 0; j < ChainFft::kOuterPoints && kKeepsUntwists; ++j)
    kept[j] = untwists[ChainFft::kOuterStride * j];

  const DigitMaker digits(call.shape.base_log, fft.line);
  const std::uint64_t* const input = call.input(blockIdx.x);
  std::uint64_t mask_word = input[0];
  CISTERN_NO_UNROLL
  for (std::uint32_t step = 0; step < steps; ++step, ggsws.current += ggsws.stride) {
    if (!kLone && step + 1 < steps) ggsws.prefetch_next(kMultiBit);
    ChainFft::Outer x;
    if constexpr (kMultiBit) {
      CISTERN_UNROLL
      for (int j = 0; j < kCoefficients; ++j) part(x, j) = digits.assembled(own[j]);
    } else {
      const std::uint32_t exponent = ModulusSwitch(kTeamPolynomial)(mask_word);
      mask_word = input[step + 1];
      rotate(own, exponent, digits, x);
    }
    start_product<kLone, kAhead>(fft, ggsws, x);
    fft.finish_inverse(
        x, [&](int j) { return kKeepsUntwists ? kept[j] : untwists[ChainFft::kOuterStride * j]; });
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) {
      own[j] = (kMultiBit ? 0 : own[j]) + NarrowTorus::from_product(part(x, j));
    }
  }
}

// Takes ciphertext blockIdx.x through the stretch.
template <bool kMultiBit, bool kLone>
CISTERN_DEVICE void run_chain(const BootstrapCall& call, const Stretch& stretch,
                              const TwiddleView& twiddles, const LeadingTwiddles& leading) {
  const Ggsws ggsws{stretch.ggsw<Complex>(call, blockIdx.x),
                    kMultiBit ? stretch.stride<Complex>(call) : kGgswPoints};
  if (kLone && threadIdx.x >= kThreads) return run_twin(ggsws, stretch.steps, kMultiBit);

  Shared& shared = dynamic_shared<Shared>();
  const ChainFft fft(shared.tile, twiddles, leading);
  std::uint32_t* const carried =
      reinterpret_cast<std::uint32_t*>(stretch.states) + blockIdx.x * 2 * kTeamPolynomial;
  std::uint32_t own[kCoefficients];
  if (!kMultiBit || stretch.starts()) {
    load_table<ChainFft::kOuterStride>(
        call, blockIdx.x, fft.polynomial,
        fft.line + first_rotation(call.shape, call.input(blockIdx.x)), own);
  } else {
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) own[j] = carried[threadIdx.x + kThreads * j];
  }

  run_steps<kMultiBit, kLone>(call, stretch.steps, ggsws, fft,
                              twiddles.inverse + kTeamPolynomial + fft.line, own);

  if (kMultiBit && !stretch.ends(call.shape)) {
    CISTERN_UNROLL
    for (int j = 0; j < kCoefficients; ++j) carried[threadIdx.x + kThreads * j] = own[j];
    return;
  }
  barrier_sync<kThreads>(kChainAlone);
  extract_through<ChainFft::kOuterStride, kThreads>(call, blockIdx.x, fft.polynomial, fft.line, own,
                                                    shared.accumulator + threadIdx.x);
}

// Of a step on Hopper, with so many blocks on a multiprocessor.
inline double step_clocks(const BootstrapShape& shape, bool lone, std::uint32_t blocks) {
  return (lone ? 6100 : 3400 + 3400 * blocks) - (shape.multi_bit() ? 1200 : 0);
}

}  // namespace cistern::detail::compact
