#include "backend/memory/sizing.hpp"

#include <algorithm>

#include "backend/memory/debug/overrun_guard.hpp"

namespace cistern::detail {

namespace {

// Small blocks make most of the calls and large ones most of the bytes.
constexpr double kSmallLeanStretch = 2;
constexpr double kLargeLeanStretch = 1.25;

}  // namespace

Sizing::Sizing(const PolicyRules& rules, std::size_t limit)
    : rules_(rules), limit_(limit), stretch_(rules.lean ? kSmallLeanStretch : rules.lend) {}

Need Sizing::need(std::size_t bytes) const {
  const bool guarded = rules_.check && bytes <= kLargestSize;
  const std::size_t unrounded = bytes + (guarded ? OverrunGuard::kBytes : 0);
  const std::size_t bucket = bucket_for(rules_.classes, unrounded);
  double stretch = stretch_.load(std::memory_order_relaxed);
  if (rules_.lean && bucket > kMiB) stretch = std::min(stretch, kLargeLeanStretch);
  // Signed, which converts in one instruction. Sizes are far below its limit.
  const auto most =
      static_cast<std::int64_t>(static_cast<double>(static_cast<std::int64_t>(bucket)) * stretch);
  const Fit stretched{bucket, static_cast<std::size_t>(most)};
  // The driver can split and join large blocks even while their work is pending.
  if (rules_.lean) return {bytes, unrounded, stretched, stretched, bucket <= kLargestSmall};
  const auto& tiers = rules_.classes.ascending_tiers;
  const bool cached =
      rules_.cached && (rules_.cached_above_tiers || (!tiers.empty() && bucket <= tiers.back()));
  return {bytes, unrounded, {bucket, bucket}, stretched, cached};
}

std::size_t Sizing::new_block_bytes(const Need& need) {
  const std::size_t bytes = need.preferred.least;
  if (!rules_.lean || !need.cached) return bytes;
  const std::size_t base = std::bit_floor(bytes - 1);
  const std::size_t step = base / kCellsPerOctave;
  const std::size_t within = (bytes - 1 - base) / step;
  std::size_t first = 0;
  auto& cell = first_seen_.at(std::countr_zero(base) * kCellsPerOctave + within);
  if (cell.compare_exchange_strong(first, bytes)) return bytes;
  const std::size_t learned = bytes <= first ? first : base + (within + 1) * step;
  return learned <= need.preferred.most ? learned : bytes;
}

void Sizing::make_room_for(std::size_t peak) {
  const double allowed =
      std::max(1.0, (1 + static_cast<double>(limit_) / static_cast<double>(peak)) / 2);
  double stretch = stretch_;
  while (allowed < stretch && !stretch_.compare_exchange_weak(stretch, allowed)) {
  }
}

}  // namespace cistern::detail
