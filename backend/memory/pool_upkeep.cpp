// A pool's life outside its calls: set-up, warm-up, background chores, statistics and shutdown.

#include <cstdlib>

#include "backend/memory/pool_core.hpp"
#include "backend/support/access.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/text.hpp"
#include "backend/support/threads.hpp"

namespace cistern::detail {
namespace {

using std::chrono::milliseconds;

constexpr double kWarmUpShareOfFree = 0.8;  // keys and other libraries need room too
constexpr milliseconds kStatisticsInterval{1000};
constexpr milliseconds kTraceInterval{100};
constexpr std::chrono::microseconds kEventLatency{200};
constexpr int kSweepsPerIdleLimit = 4;

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A million of the largest blocks overflow 64 bits.
double warm_up_total(const PolicyRules& rules) {
  double total = 0;
  for (const auto& [bytes, count] : rules.warm_up) {
    total += static_cast<double>(bytes) * static_cast<double>(count);
  }
  return std::min(total, 0x1p63);
}

}  // namespace

PoolSetup PoolSetup::from_environment(PoolOptions options) {
  PoolSetup setup{options, nullptr, environment("CISTERN_STATS")};
  if (!setup.statistics_file.empty()) setup.measure_time = true;
  const std::string trace = environment("CISTERN_TRACE");
  if (trace.empty()) return setup;
  try {
    const std::string limit = environment("CISTERN_TRACE_LIMIT");
    setup.recorder = std::make_unique<TraceRecorder>(
        trace, limit.empty() ? TraceRecorder::kDefaultLimit : parse_size(limit));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat("CISTERN_TRACE: ", error.what()));
  }
  return setup;
}

Pool make_pool(std::shared_ptr<Device> device, const Policy& policy, PoolSetup setup) {
  return Access::make<Pool>(share<PoolCore>(std::move(device), policy, std::move(setup)));
}

PoolCore::PoolCore(std::shared_ptr<Device> device, const Policy& policy, PoolSetup setup)
    : device_(std::move(device)),
      policy_(policy),
      rules_(Access::state(policy_)),
      setup_(std::move(setup)),
      spare_stream_(*device_, "cistern pool"),
      supply_(*device_, rules_, concat("device ", device_->info().id.to_string())) {
  if (!setup_.statistics_file.empty()) {
    log_.emplace(setup_.statistics_file, device_->info(), rules_);
  }
  try {
    start_keepers();
    const auto warm = [this] { warm_up(); };
    warm_ = setup_.warm_up_in_background ? run_in_background(warm) : run_here(warm);
    if (!setup_.warm_up_in_background) warm_.get();
    if (log_) log_->note_ready();
  } catch (...) {
    exit_hook_.reset();
    keepers_.clear();
    quietly([&] { give_back_everything(); });
    throw;
  }
}

PoolCore::~PoolCore() {
  closing_ = true;
  warm_.wait();
  exit_hook_.reset();
  keepers_.clear();
  write_last_records();
  quietly([&] { give_back_everything(); });
}

void PoolCore::start_keepers() {
  const auto every = [&](milliseconds interval, std::function<void()> chore) {
    keepers_.push_back(std::make_unique<Keeper>(interval, std::move(chore)));
  };
  if (rules_.idle_limit && setup_.has_clock) {
    const milliseconds interval =
        std::max(*rules_.idle_limit / kSweepsPerIdleLimit, milliseconds(1));
    every(interval, [this, interval] {
      milliseconds_ += interval.count();
      give_back_idle();
    });
  }
  if (log_) every(kStatisticsInterval, [this] { log_->write(statistics(), false); });
  if (setup_.recorder) every(kTraceInterval, [this] { setup_.recorder->flush(); });
  if (log_ || setup_.recorder) exit_hook_.emplace([this] { write_last_records(); });
}

void PoolCore::write_last_records() {
  if (setup_.recorder) quietly([&] { setup_.recorder->flush(); });
  if (log_) quietly([&] { log_->write(statistics(), true); });
}

void PoolCore::warm_up() {
  const ExitDelay delay;
  if (delay.too_late()) return;
  const double wanted = warm_up_total(rules_);
  const ProfileRange range("warm-up", static_cast<std::uint64_t>(wanted));
  const Place& spare = caches_.spare();

  // A CUDA pool's first allocation takes milliseconds whatever its size. Pay for it here.
  DeviceHeap& heap = supply_.heap();
  if (void* const first = heap.allocate(kAlignment, spare.stream)) heap.free(first, spare.stream);
  spare_stream_.synchronize();
  if (wanted == 0) return;

  const double room = std::min(static_cast<double>(std::min(supply_.limit(), rules_.budget_bytes)),
                               kWarmUpShareOfFree * static_cast<double>(device_->free_bytes()));
  for (const auto& [bytes, count] : rules_.warm_up) {
    const auto scaled =
        static_cast<std::size_t>(static_cast<double>(count) * std::min(1.0, room / wanted));
    for (std::size_t i = 0; i < scaled && !closing_; ++i) {
      Block* const block = supply_.take(bytes, spare.stream, BlockSupply::Reason::kWarmUp);
      if (block == nullptr) break;
      warm_up_bytes_ += bytes;
      shelve_behind(*block, spare);
    }
  }
  if (!rules_.cached) reclaimer_.drain(spare, 0, {});
  synchronize(spare);
}

void PoolCore::give_back_idle() {
  settle(Urgency::kNow);
  caches_.for_each([](StreamCache& cache) {
    const std::scoped_lock lock(cache.mutex);
    cache.idle.end_round();
  });
  const std::int64_t long_ago = milliseconds_ - rules_.idle_limit->count();
  if (reclaimer_.drain(caches_.spare(), 0, {.freed_before = long_ago})) trim_heap();
  // The memory of large blocks lies idle in the driver instead, which shows as a lower peak.
  if (!rules_.lean || ++sweeps_ % kSweepsPerIdleLimit != 0) return;
  const std::size_t peak = supply_.take_recent_peak();
  const bool ebbed = peak + Sizing::lean_slack(peak) < peak_since_trim_;
  if (ebbed) trim_heap();
  peak_since_trim_ = ebbed ? peak : std::max(peak, peak_since_trim_);
}

void PoolCore::trim_heap() {
  spare_stream_.synchronize();
  supply_.trim();
}

void PoolCore::trim() {
  settle(Urgency::kNow);
  reclaimer_.drain(caches_.spare(), 0, {});
  // That may have recorded the first event after a block's free, even on a stream with no work.
  if (supply_.held() > meter_.live().rounded) {
    std::this_thread::sleep_for(kEventLatency);
    settle(Urgency::kNow);
    reclaimer_.drain(caches_.spare(), 0, {});
  }
  trim_heap();
}

void PoolCore::give_back_everything() {
  // What is finished goes first, and is seen to be free, so that its memory returns at once.
  quietly([&] { trim(); });
  quietly([&] { reclaimer_.drain(caches_.spare(), 0, {.waits = true}); });
  // Leaks, for the most part. Nothing says which streams use them.
  const std::vector<Block*> rest = supply_.table().blocks();
  if (rest.empty()) return;
  // Releasing such memory waits for all pending work. Unlike a wait for the whole device, it leaves
  // other threads' captures alone.
  device_->allocate(kAlignment).reset();
  for (Block* const block : rest) {
    if (rules_.wipe) spare_stream_.fill(block->address, 0, block->bytes);
    supply_.give_back(*block, caches_.spare());
  }
}

PoolStatistics PoolCore::statistics() {
  PoolStatistics all;
  all.buckets = supply_.table().buckets();
  for (const BucketStatistics& bucket : all.buckets) add_counts(all, bucket);
  const Usage peak = meter_.peak();
  all.peak_requested_bytes = std::max(peak.requested, all.requested_bytes);
  all.peak_rounded_bytes = std::max(peak.rounded, all.requested_bytes + all.padding_bytes);
  all.peak_held_bytes = supply_.peak_held();
  if (const auto reserved = supply_.reserved()) {
    all.reserved_bytes = reserved->now;
    all.peak_reserved_bytes = reserved->peak;
  }
  all.warm_up_wanted_bytes = static_cast<std::size_t>(warm_up_total(rules_));
  all.warm_up_bytes = warm_up_bytes_;
  all.overruns = guard_.overruns();
  all.streams = caches_.size();
  if (setup_.recorder) all.trace_problem = setup_.recorder->problem();
  if (setup_.measure_time) {
    all.allocator_time.emplace(0);
    caches_.for_each([&](const StreamCache& cache) {
      *all.allocator_time += std::chrono::nanoseconds(cache.nanoseconds);
    });
  }
  return all;
}

std::size_t PoolCore::room_under_cap() {
  if (rules_.cap_bytes == SIZE_MAX) return SIZE_MAX;
  return rules_.cap_bytes - std::min(rules_.cap_bytes, meter_.live().rounded);
}

std::size_t PoolCore::available_bytes() {
  const auto reserved = supply_.reserved();
  const std::size_t ours = std::max(supply_.held(), reserved ? reserved->now : 0);
  return std::min(supply_.limit(), device_->free_bytes() + ours) -
         std::min(meter_.live().rounded, std::min(supply_.limit(), ours));
}

}  // namespace cistern::detail
