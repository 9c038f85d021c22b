#include "backend/memory/pool_core.hpp"

#include "backend/support/access.hpp"
#include "backend/support/bytes.hpp"
#include "backend/support/profiling.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

HeapOptions heap_options(const PolicyRules& rules, const DeviceInfo& device) {
  const auto memory = static_cast<double>(device.memory_bytes);
  return {rules.synchronous, rules.keep_share ? static_cast<std::size_t>(*rules.keep_share * memory)
                                              : rules.keep_bytes};
}

// Releasing runs in destructors. It fails only once the device has, which the caller's next
// synchronisation reports, or once CUDA has shut down. Leaking the memory is then right.
template <class Release>
void release_quietly(const Release& release) noexcept {
  try {
    release();
  } catch (const std::exception&) {
  }
}

}  // namespace

PoolCore::PoolCore(std::shared_ptr<Device> device, const Policy& policy, PoolOptions options)
    : device_(std::move(device)),
      policy_(policy),
      rules_(Access::state(policy_)),
      options_(options),
      heap_(device_->create_heap(heap_options(rules_, device_->info()))),
      spare_(*device_, "cistern pool") {
  try {
    warm_up();
  } catch (...) {
    release_quietly([&] { empty(spare_); });
    throw;
  }
}

PoolCore::~PoolCore() {
  release_quietly([&] { empty(spare_); });
}

void PoolCore::warm_up() {
  double total = 0;  // a million of the largest blocks overflow 64 bits
  for (const auto& [bytes, count] : rules_.warm_up) {
    total += static_cast<double>(bytes) * static_cast<double>(count);
  }
  const std::size_t memory = device_->info().memory_bytes;
  require(total <= static_cast<double>(memory), "policy ", quote(rules_.name),
          ": the warm-up blocks take more than the device's ", format_size(memory),
          "; use fewer or smaller ones");
  const ProfileRange range("warm-up", static_cast<std::uint64_t>(total));

  // A CUDA pool's first allocation takes milliseconds whatever its size. Pay for it here.
  if (void* const first = heap_->allocate(kAlignment, spare_.stream())) {
    heap_->free(first, spare_.stream());
  }
  for (const auto& [bytes, count] : rules_.warm_up) {
    for (std::size_t i = 0; i < count; ++i) {
      void* const address = take_from_heap(bytes, spare_.stream());
      if (address == nullptr) {
        throw OutOfMemory(concat("policy ", quote(rules_.name), ": the device ran out of memory ",
                                 format_size(counters_.held.now()), " into a warm-up of ",
                                 format_size(static_cast<std::size_t>(total))));
      }
      spare_.put({address, bytes});
    }
  }
  if (!rules_.cached) empty(spare_);
  spare_.synchronize();
}

Block PoolCore::allocate(std::size_t bytes, StreamCache& cache) {
  const ScopedTimer timer = time_call();
  const std::size_t bucket = bucket_for(rules_.classes, bytes);
  void* address = nullptr;
  if (rules_.cached) {
    address = cache.take(bucket);
    if (address == nullptr) address = take_from_others(bucket, cache);
  }
  if (address == nullptr) address = grow(bytes, bucket, cache.stream());
  ++counters_.allocations;
  counters_.rounded.add(bucket);
  counters_.requested.add(bytes);
  return {address, bucket};
}

void PoolCore::free(Block block, std::size_t requested_bytes, StreamCache& cache) noexcept {
  const ScopedTimer timer = time_call();
  counters_.requested.subtract(requested_bytes);
  counters_.rounded.subtract(block.bytes);
  release_quietly([&] {
    if (rules_.cached) {
      cache.put(block);
    } else {
      return_to_heap(block, cache.stream());
    }
  });
}

void PoolCore::attach(StreamCache& cache) {
  const std::scoped_lock lock(caches_mutex_);
  caches_.push_back(&cache);
}

void PoolCore::detach(StreamCache& cache) noexcept {
  release_quietly([&] {
    cache.synchronize();
    for (const Block block : cache.take_all()) spare_.put(block);
    spare_.synchronize();
  });
  const std::scoped_lock lock(caches_mutex_);
  std::erase(caches_, &cache);
}

PoolStatistics PoolCore::statistics() const {
  PoolStatistics statistics{.allocations = counters_.allocations,
                            .misses = counters_.misses,
                            .requested_bytes = counters_.requested.now(),
                            .rounded_bytes = counters_.rounded.now(),
                            .held_bytes = counters_.held.now(),
                            .peak_requested_bytes = counters_.requested.peak(),
                            .peak_rounded_bytes = counters_.rounded.peak(),
                            .peak_held_bytes = counters_.held.peak(),
                            .peak_reserved_bytes = heap_->peak_reserved_bytes(),
                            .allocator_time = std::nullopt};
  if (options_.measure_time) statistics.allocator_time.emplace(counters_.nanoseconds.load());
  return statistics;
}

void* PoolCore::take_from_others(std::size_t bucket, const StreamCache& asker) {
  const std::scoped_lock lock(caches_mutex_);
  for (StreamCache* const cache : caches_) {
    if (cache == &asker) continue;
    if (void* const address = cache->take_finished(bucket)) return address;
  }
  return nullptr;
}

void* PoolCore::grow(std::size_t bytes, std::size_t bucket, DeviceStream& stream) {
  profile_mark("miss", bytes);
  void* address = take_from_heap(bucket, stream);
  if (address == nullptr && bucket <= device_->info().memory_bytes) {
    const std::scoped_lock lock(caches_mutex_);
    for (StreamCache* const cache : caches_) empty(*cache);
    address = take_from_heap(bucket, stream);
  }
  if (address == nullptr) {
    throw OutOfMemory(concat("cannot allocate ", format_size(bytes), " (bucket ",
                             format_size(bucket), ") on ", device_->info().name,
                             ": the pool holds ", format_size(counters_.held.now()), " of its ",
                             format_size(device_->info().memory_bytes)));
  }
  ++counters_.misses;
  return address;
}

void* PoolCore::take_from_heap(std::size_t bucket, DeviceStream& stream) {
  // Asked for more than it has, a CUDA pool may first reserve all that it can.
  if (bucket > device_->info().memory_bytes) return nullptr;
  void* const address = heap_->allocate(bucket, stream);
  if (address != nullptr) counters_.held.add(bucket);
  return address;
}

void PoolCore::return_to_heap(Block block, DeviceStream& stream) {
  counters_.held.subtract(block.bytes);
  heap_->free(block.address, stream);
}

void PoolCore::empty(StreamCache& cache) {
  for (const Block block : cache.take_all()) return_to_heap(block, cache.stream());
  cache.synchronize();
}

ScopedTimer PoolCore::time_call() {
  return ScopedTimer(options_.measure_time ? &counters_.nanoseconds : nullptr);
}

DeviceStream& device_stream(const Stream& stream) { return Access::state(stream).cache().stream(); }

}  // namespace cistern::detail
