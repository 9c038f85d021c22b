#include "cuda/bootstrap/common/rounds.hpp"

#include <algorithm>

#include "cuda/dispatch/waves.hpp"

namespace cistern::detail {
namespace {

// Each round costs two launches, which matters most where steps are quickest: in a small batch.
std::size_t budget_of(const Rounds& rounds, std::uint32_t count) {
  return std::clamp(8 * kMiB * count, 32 * kMiB, rounds.most_bytes);
}

std::size_t bundle_bytes(const BootstrapShape& shape) {
  return shape.multi_bit() ? ggsw_bytes(shape) : 0;
}

// The largest round within a budget, or else the smallest that there is.
struct Round {
  std::uint32_t positions;
  std::uint32_t steps;
  std::size_t bytes;

  Round(const Rounds& rounds, const BootstrapShape& shape, std::uint32_t count, std::size_t budget)
      : positions(std::clamp<std::size_t>(budget / (rounds.state_bytes + bundle_bytes(shape)), 1,
                                          std::min(count, rounds.wave))),
        steps(shape.steps()) {
    if (shape.multi_bit()) {
      const std::size_t room =
          std::max(budget / positions, rounds.state_bytes) - rounds.state_bytes;
      steps = std::clamp<std::size_t>(room / ggsw_bytes(shape), 1, steps);
    }
    bytes = positions * (rounds.state_bytes + steps * bundle_bytes(shape));
  }
};

}  // namespace

std::size_t Rounds::scratch_bytes(const BootstrapShape& shape, std::uint32_t count) const {
  const std::size_t whole =
      std::min(count, wave) * (state_bytes + shape.steps() * bundle_bytes(shape));
  return std::max(std::min(whole, budget_of(*this, count)), state_bytes + bundle_bytes(shape));
}

void Rounds::take_turns(const BootstrapCall& call, Stream& stream, const Launch& make_bundles,
                        const Launch& run_chain) const {
  const BootstrapShape& shape = call.shape;
  if (state_bytes + bundle_bytes(shape) == 0) {
    return run_chain(call, {0, shape.steps(), nullptr, nullptr});
  }

  Round round(*this, shape, call.count, budget_of(*this, call.count));
  Buffer scratch;
  while (scratch.data() == nullptr) {
    try {
      scratch = stream.allocate(round.bytes);
    } catch (const OutOfMemory&) {
      const Round shorter(*this, shape, call.count, round.bytes / 4);
      if (shorter.bytes == round.bytes) throw;
      round = shorter;
    }
  }

  auto* const states = static_cast<std::byte*>(scratch.data());
  std::byte* const bundles = shape.multi_bit() ? states + round.positions * state_bytes : nullptr;
  for_each_wave(call, round.positions, [&](const BootstrapCall& part) {
    for (std::uint32_t step = 0; step < shape.steps(); step += round.steps) {
      const Stretch stretch{step, std::min(round.steps, shape.steps() - step), bundles, states};
      if (shape.multi_bit()) make_bundles(part, stretch);
      run_chain(part, stretch);
    }
  });
}

}  // namespace cistern::detail
