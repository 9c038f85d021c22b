#pragma once

#include <future>
#include <map>
#include <memory>

#include <cistern/pool.hpp>

#include "backend/memory/cache/cache_set.hpp"
#include "backend/memory/cache/reclaimer.hpp"
#include "backend/memory/debug/overrun_guard.hpp"
#include "backend/memory/debug/statistics_log.hpp"
#include "backend/memory/debug/trace_recorder.hpp"
#include "backend/memory/debug/usage_meter.hpp"
#include "backend/memory/keeper.hpp"
#include "backend/memory/sizing.hpp"

namespace cistern::detail {

struct PoolSetup : PoolOptions {
  std::unique_ptr<TraceRecorder> recorder;
  std::string statistics_file;
  bool has_clock = true;   // a simulation has none, so nothing in it is idle for long
  bool has_memory = true;  // nor this, so +check makes room for its guards but cannot read them

  // With CISTERN_TRACE and CISTERN_STATS.
  static PoolSetup from_environment(PoolOptions options = {});
};

// The pool behind the public handles. A request is served by, in this order: the stream's own idle
// blocks, finished blocks of any other stream, and the device's heap. A stream is made to wait for
// another only when there is no room left.
class PoolCore : public std::enable_shared_from_this<PoolCore> {
 public:
  PoolCore(std::shared_ptr<Device> device, const Policy& policy, PoolSetup setup);
  PoolCore(const PoolCore&) = delete;
  PoolCore& operator=(const PoolCore&) = delete;
  ~PoolCore();

  // `bytes` is not 0.
  [[nodiscard]] Block& allocate(std::size_t bytes, const Place& place, Holder holder);
  // If these throw, the block has still been taken back.
  void free(Block& block, const Place& place);
  void free_idle(Block& block);
  [[nodiscard]] Block& claim(void* address) { return supply_.table().claim(address); }

  void synchronize(const Place& place);
  void trim();
  void report_overrun() { guard_.report(); }
  // Notes in the trace, if one is being recorded, what happened to a stream.
  void trace(TraceEvent event, std::uint64_t stream_id) {
    if (setup_.recorder) setup_.recorder->note(event, stream_id);
  }

  [[nodiscard]] const std::shared_future<void>& warm() const { return warm_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] CacheSet& caches() { return caches_; }
  // Takes time for each block. `held_bytes` does not.
  [[nodiscard]] PoolStatistics statistics();
  [[nodiscard]] std::size_t held_bytes() const { return supply_.held(); }
  // What could be allocated now: the device's free memory and all that lies idle, under the cap.
  [[nodiscard]] std::size_t available_bytes();
  // What the live blocks leave of the cap, or SIZE_MAX if there is none. Asks the device nothing.
  [[nodiscard]] std::size_t room_under_cap();

 private:
  // pool_core.cpp
  Block* take_own(const Need& need, const Place& place, Holder holder);
  Block& take_slowly(const Need& need, const Place& place);
  Usage charge(const Block& block, StreamCache& cache);
  void count_fetch(const Block& block, StreamCache& cache, Usage peak);
  void release(Block& block, const Place& place);
  void arm(Block& block, const Place& place);
  void scrub(Block& block, StreamHandle handle);
  void shelve(Block& block, StreamCache& cache);
  void shelve_behind(Block& block, const Place& place);

  // pool_growth.cpp
  Block& grow(const Need& need, const Place& place);
  bool stay_lean(std::size_t bytes, const Need& need, const Place& place);
  Block* grow_within(std::size_t limit, std::size_t bytes, const Need& need, const Place& place);
  Block* grow_in_full_heap(std::size_t bytes, const Need& need, const Place& place);
  Block* take_behind_others(std::size_t bytes, const Need& need, const Place& place);
  Block* borrow(const Need& need, const Place& place);
  Block* take_new(std::size_t bytes, const Need& need, const Place& place,
                  BlockSupply::Reason reason = BlockSupply::Reason::kMiss);
  [[noreturn]] void refuse(const Need& need, std::size_t bytes);

  // pool_graphs.cpp
  Block& take_for_graph(const Need& need, const Place& place);
  void release_in_graph(Block& block, const Place& place);
  std::shared_ptr<Graph> graph_of(const Place& place);

  // pool_parking.cpp
  void park(Block& block, StreamCache& cache);
  // Unparks the blocks that can be, if there may be any. Waits for none of the callers' work.
  void settle(Urgency urgency = Urgency::kCanWait);
  void unpark(StreamCache& cache, Urgency urgency);
  void unpark_after_graph();
  Block* take_parked(StreamCache& cache, std::uint64_t& first_unfinished);
  // Gives back idle blocks, and then parked ones that no graph pins, until at most `limit` bytes
  // are held. `place` waits for their work. False if there were none.
  bool flush(const Place& place, std::size_t limit);

  // pool_upkeep.cpp
  void warm_up();
  void start_keepers();
  void give_back_idle();
  void trim_heap();
  void give_back_everything();
  void write_last_records();

  std::shared_ptr<Device> device_;
  Policy policy_;
  const PolicyRules& rules_;
  PoolSetup setup_;
  OwnedStream spare_stream_;
  BlockSupply supply_;
  Sizing sizing_{rules_, supply_.limit()};
  CacheSet caches_{*device_, spare_stream_.handle};
  UsageMeter meter_{setup_.has_clock};
  BinDirectory idle_bins_;
  Reclaimer reclaimer_{caches_.spare(), idle_bins_, supply_};
  OverrunGuard guard_;
  std::optional<StatisticsLog> log_;

  std::mutex graphs_mutex_;
  std::map<std::uint64_t, std::shared_ptr<Graph>> graphs_;  // by capture

  // The idle sweep's clock. Every free reads it, and it rarely changes.
  alignas(64) std::atomic<std::int64_t> milliseconds_ = 0;

  // The caches with a parked block that no graph pins.
  Inbox<StreamCache, &StreamCache::with_parked> may_unpark_;

  // The idle sweep's own.
  int sweeps_ = 0;
  std::size_t peak_since_trim_ = 0;

  std::atomic<std::size_t> most_needed_ = 0;  // see stay_lean
  std::atomic<std::size_t> warm_up_bytes_ = 0;
  std::atomic<bool> closing_ = false;
  std::shared_future<void> warm_;
  std::vector<std::unique_ptr<Keeper>> keepers_;
  std::optional<ExitHook> exit_hook_;
};

[[nodiscard]] Pool make_pool(std::shared_ptr<Device> device, const Policy& policy, PoolSetup setup);

}  // namespace cistern::detail
