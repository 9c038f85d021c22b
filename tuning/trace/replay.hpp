#pragma once

#include <functional>

#include <cistern/pool.hpp>

#include "tuning/trace/trace.hpp"

namespace cistern::tuning {

inline constexpr std::size_t kMostReplayThreads = 256;

// The real pool over a device that only counts, and on which a free completes at once.
Pool make_simulated_pool(const Policy& policy);

// Both leave nothing live, so that a pool can play a trace again.

// In the trace's order, on this thread. `after` is given each event's index.
void play_in_order(const Trace& trace, Pool& pool,
                   const std::function<void(std::size_t)>& after = {});
// On the trace's threads, unpaced: a thread waits only for the alloc of a block that it is to free.
// If there are more than `most_threads`, they share. Returns the seconds that each allocate and
// free took.
std::vector<double> play_on_threads(const Trace& trace, Pool& pool, std::size_t most_threads);

}  // namespace cistern::tuning
