#include "tuning/fit/headroom.hpp"

#include <algorithm>
#include <map>

namespace cistern::tuning {
namespace {

constexpr double kBytesPerShareOfCalls = 0.25;

struct Demand {
  std::size_t calls = 0;
  std::size_t blocks = 0;
};

// As if a block were ready for other streams only once the host has waited for its own.
void add_demand(const Trace& trace, const Inventory& classes, std::vector<Demand>& demand) {
  std::vector<std::size_t> taken(classes.size());
  std::vector<std::map<std::size_t, std::size_t>> pending(trace.streams);  // by class
  for (const Event& event : trace.events) {
    auto& own = pending[event.stream];
    if (!event.has_block()) {
      for (const auto& [index, count] : own) taken[index] -= count;
      own.clear();
      continue;
    }
    const std::size_t index = class_of(classes, trace.block_bytes[event.block]);
    if (event.kind == TraceEvent::kFree) ++own[index];
    if (event.kind == TraceEvent::kFreeIdle) --taken[index];
    if (!event.is_alloc()) continue;
    ++demand[index].calls;
    if (own[index] > 0) {
      --own[index];
    } else {
      demand[index].blocks = std::max(demand[index].blocks, ++taken[index]);
    }
  }
}

}  // namespace

Inventory with_headroom(Inventory classes, std::span<const Trace> traces, std::size_t most_bytes) {
  std::vector<Demand> demand(classes.size());
  std::size_t calls = 0;
  for (const Trace& trace : traces) {
    add_demand(trace, classes, demand);
    calls += trace.block_bytes.size();
  }
  std::size_t total = total_bytes(classes);
  const double bytes_per_call =
      kBytesPerShareOfCalls * static_cast<double>(total) / static_cast<double>(calls);
  for (std::size_t i = 0; i < classes.size() && total < most_bytes; ++i) {
    auto& [bytes, count] = classes[i];
    const std::size_t wanted =
        demand[i].blocks + detail::divide_up<std::size_t>(demand[i].blocks, 8);
    const auto earned =
        static_cast<std::size_t>(bytes_per_call * static_cast<double>(demand[i].calls));
    const std::size_t more =
        std::min(wanted - std::min(wanted, count), std::min(earned, most_bytes - total) / bytes);
    count += more;
    total += more * bytes;
  }
  return classes;
}

}  // namespace cistern::tuning
