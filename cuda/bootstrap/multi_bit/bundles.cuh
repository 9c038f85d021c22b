#pragma once

// Sums the 16 terms of some steps for some ciphertexts, into one GGSW, or bundle, for each.
//
// A block takes 64 positions of one step at a time. Thread 2 p + r keeps row r of all 16 terms at
// position p in registers while it goes through the ciphertexts, so the key is read once.

#include "cuda/bootstrap/multi_bit/monomials.cuh"
#include "cuda/dispatch/paged_scratch.hpp"

namespace cistern::detail {

// Those of one round: a page for each step and then position, laid out as [row][column][slot].
struct Bundles {
  static constexpr unsigned kMostPositions = 160;
  static_assert(sizeof(Complex[kGgswPoints]) == ScratchPages::kPageBytes);

  std::uint32_t first_step;
  std::uint32_t steps;
  std::uint32_t first_page;

  // Lets a chain's lanes, which are 32 positions apart, read without bank conflicts.
  static CISTERN_DEVICE int slot(int position) { return position ^ (position / 32 % 8); }
};

class BundleMaker {
 public:
  static constexpr unsigned kThreads = 128;
  static constexpr unsigned kItemsPerStep = 2 * kTeamPoints / kThreads;

  struct Shared {
    Monomials monomials;
    alignas(16) std::uint32_t exponents[Bundles::kMostPositions][kTerms];
  };

  // This block is number `block` of `blocks` that share the work. It touches no bundle yet, so the
  // round before may still be running.
  CISTERN_DEVICE BundleMaker(const BootstrapCall& call, const Bundles& bundles,
                             const ScratchPages& pages, const TwiddleView& twiddles,
                             std::uint32_t block, std::uint32_t blocks)
      : call_(call),
        pages_(pages),
        bundles_(bundles),
        begin_(bundles.steps * kItemsPerStep * block / blocks),
        end_(bundles.steps * kItemsPerStep * (block + 1) / blocks) {
    prefetch(begin_);
    shared_.monomials.fill(twiddles);
    if (begin_ < end_) find_exponents(begin_);
  }

  CISTERN_DEVICE void run() const {
    const std::uint32_t count = call_.count;  // or the loop over it is not unrolled cleanly
    const int row_offset = threadIdx.x % 2 * 2 * kTeamPoints;
    for (std::uint32_t item = begin_; item < end_; ++item) {
      const Complex* const key = key_of(item) + row_offset + threadIdx.x / 2;
      Complex terms[kTerms][2];
      CISTERN_UNROLL
      for (int i = 0; i < 2 * kTerms; ++i) {
        const double2 value = __ldcs(
            reinterpret_cast<const double2*>(key + i / 2 * kGgswPoints + i % 2 * kTeamPoints));
        terms[i / 2][i % 2] = {value.x, value.y};
      }
      prefetch(item + 1);
      if (item != begin_ && item % kItemsPerStep == 0) find_exponents(item);

      const int position = item % kItemsPerStep * (kThreads / 2) + threadIdx.x / 2;
      const std::uint32_t point = Monomials::point(position);
      const std::uint32_t first_page = bundles_.first_page + item / kItemsPerStep * call_.count;
      const std::uint32_t offset = row_offset + Bundles::slot(position);
#pragma unroll 4
      for (std::uint32_t c = 0; c < count; ++c) {
        Complex sums[2] = {terms[0][0], terms[0][1]};
        CISTERN_UNROLL
        for (int term = 1; term < kTerms; ++term) {
          const Complex monomial = shared_.monomials(point, shared_.exponents[c][term]);
          sums[0] = multiply_add(monomial, terms[term][0], sums[0]);
          sums[1] = multiply_add(monomial, terms[term][1], sums[1]);
        }
        Complex* const to = pages_.at<Complex>(first_page + c) + offset;
        to[0] = sums[0];
        to[kTeamPoints] = sums[1];
      }
    }
  }

 private:
  CISTERN_DEVICE const Complex* key_of(std::uint32_t item) const {
    return static_cast<const Complex*>(call_.key) +
           std::size_t{bundles_.first_step + item / kItemsPerStep} * kStepPoints +
           item % kItemsPerStep * (kThreads / 2);
  }

  // An item is 64 pieces of eight lines. A prefetch also keeps them in L2 for longer than a load
  // does, which would push out the bundles of a small batch.
  CISTERN_DEVICE void prefetch(std::uint32_t item) const {
    if (item >= end_ || call_.count <= 4) return;
    CISTERN_UNROLL
    for (int i = 0; i < 4; ++i)
      prefetch_to_l2(key_of(item) + (threadIdx.x / 8 + 16 * i) * kTeamPoints + threadIdx.x % 8 * 8);
  }

  CISTERN_DEVICE void find_exponents(std::uint32_t item) const {
    const std::uint32_t step = bundles_.first_step + item / kItemsPerStep;
    __syncthreads();
    for (std::uint32_t c = threadIdx.x; c < call_.count; c += kThreads) {
      const std::uint64_t* const from = call_.input(c) + step * kGroupSize;
      const std::uint64_t group[kGroupSize] = {from[0], from[1], from[2], from[3]};
      CISTERN_UNROLL
      for (int term = 0; term < kTerms; ++term)
        shared_.exponents[c][term] = Monomials::exponent(group, term);
    }
    __syncthreads();
  }

  Shared& shared_ = dynamic_shared<Shared>();
  const BootstrapCall& call_;
  const ScratchPages& pages_;
  const Bundles bundles_;
  const std::uint32_t begin_;
  const std::uint32_t end_;
};

}  // namespace cistern::detail
