#include "cuda/dispatch/bootstrap_dispatcher.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "backend/support/profiling.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {

BootstrapDispatcher::BootstrapDispatcher(std::span<const BootstrapVariant* const> variants,
                                         const Card& card, std::size_t queues)
    : card_(card), queues_(queues) {
  for (const BootstrapVariant* variant : variants) {
    if (variant->load()) loaded_.push_back(variant);
  }
}

bool BootstrapDispatcher::covers(const BootstrapVariant* variant,
                                 const BootstrapShape& shape) const {
  return variant->integer == shape.integer && variant->pace(shape, 1, card_).has_value();
}

std::vector<std::string> BootstrapDispatcher::names(const BootstrapShape& shape) const {
  std::vector<std::string> names;
  for (const BootstrapVariant* variant : loaded_) {
    if (covers(variant, shape)) names.emplace_back(variant->name);
  }
  return names;
}

std::size_t BootstrapDispatcher::scratch_bytes(const BootstrapShape& shape,
                                               std::uint32_t count) const {
  std::size_t most = 0;
  for (const BootstrapVariant* variant : loaded_) {
    if (count == 0 || !covers(variant, shape) || variant->scratch_bytes == nullptr) continue;
    most = std::max(most, variant->scratch_bytes(shape, count, card_));
  }
  return most;
}

Pace BootstrapDispatcher::pace(const BootstrapVariant* variant, const BootstrapShape& shape,
                               std::uint32_t count) const {
  return variant->pace(shape, count, card_).value_or(Pace{1, 0});
}

double BootstrapDispatcher::clocks(const BootstrapVariant* variant, const BootstrapShape& shape,
                                   std::uint32_t count) const {
  const Pace whole = pace(variant, shape, count);
  if (count <= whole.wave) return whole.clocks;
  const std::uint32_t waves = count / whole.wave;
  const std::uint32_t rest = count % whole.wave;
  return waves * whole.clocks + (rest > 0 ? pace(variant, shape, rest).clocks : 0);
}

// As if all callers took this variant: its own time, or else the time in which the card does all.
double BootstrapDispatcher::clocks_beside(const BootstrapVariant* variant,
                                          const BootstrapShape& shape, std::uint32_t count,
                                          const Load& others) const {
  const double alone = clocks(variant, shape, count);
  if (others.batch == 0) return alone;
  const Pace full = pace(variant, shape, UINT32_MAX);
  const auto beside = [&](const Load& load) {
    const auto batch = static_cast<double>(count + load.batch + (1 + load.calls) * full.each_call);
    return std::max(alone, full.clocks * batch / full.wave);
  };
  // A call holds up its hardware queue only if more work follows it, which cannot be known here.
  return std::sqrt(beside(others) * beside(others.running(queues_)));
}

BootstrapDispatcher::Choice BootstrapDispatcher::best_of(const BootstrapVariant* variant,
                                                         const BootstrapShape& shape,
                                                         std::uint32_t count,
                                                         const Load& others) const {
  Choice best{variant, count, clocks_beside(variant, shape, count, others)};
  const std::uint32_t rest = count % pace(variant, shape, count).wave;
  // Beside other work the card is not filled in waves.
  if (others.batch > 0 || rest == 0 || rest == count) return best;
  const double waves = clocks(variant, shape, count - rest);
  for (const BootstrapVariant* next : loaded_) {
    if (next == variant || !covers(next, shape)) continue;
    const double both = waves + clocks(next, shape, rest);
    if (both < best.clocks) best = {variant, count - rest, both};
  }
  return best;
}

std::optional<BootstrapDispatcher::Choice> BootstrapDispatcher::quickest(
    const BootstrapShape& shape, std::uint32_t count, const Load& others, Variants left_out) const {
  std::optional<Choice> best;
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    if (left_out[i] || !covers(loaded_[i], shape)) continue;
    const Choice choice = best_of(loaded_[i], shape, count, others);
    if (!best || choice.clocks < best->clocks) best = choice;
  }
  return best;
}

bool BootstrapDispatcher::launch(const BootstrapVariant* variant, const BootstrapCall& call,
                                 const Gpu& gpu, Stream& stream, const Doors* doors) const {
  if (variant->merge == nullptr || doors == nullptr) {
    variant->merge == nullptr ? variant->run(call, gpu, stream)
                              : variant->merge(call, {}, gpu, stream);
    return false;
  }
  const ProfileRange range("merged bootstrap", call.count);
  const double wave_clocks = pace(variant, call.shape, call.count).clocks * call.shape.steps();
  variant->merge(call, doors->merging(call.key, wave_clocks), gpu, stream);
  return true;
}

bool BootstrapDispatcher::run(const BootstrapCall& call, std::string_view forced, const Gpu& gpu,
                              Stream& stream, const Load& others, const Doors* doors) const {
  if (others.calls == 0) doors = nullptr;
  Variants left_out;
  for (std::size_t i = 0; i < loaded_.size(); ++i)
    left_out[i] = !forced.empty() && loaded_[i]->name != forced;
  std::exception_ptr no_room;
  while (const auto choice = quickest(call.shape, call.count, others, left_out)) {
    const std::uint32_t taken = forced.empty() ? choice->count : call.count;
    bool merged = false;
    try {
      merged = launch(choice->variant, call.slice(0, taken), gpu, stream, doors);
    } catch (const OutOfMemory&) {
      // The next gives the same bits, and may need less scratch.
      no_room = std::current_exception();
      left_out.set(std::ranges::find(loaded_, choice->variant) - loaded_.begin());
      continue;
    }
    if (taken < call.count) run(call.slice(taken, call.count - taken), forced, gpu, stream, others);
    return merged;
  }
  if (no_room) std::rethrow_exception(no_room);
  throw InvalidArgument(concat("kernel variant ", quote(forced), " cannot run this shape here; ",
                               "valid variants: ", join(names(call.shape))));
}

}  // namespace cistern::detail
