#include "backend/memory/stream_cache.hpp"

#include <algorithm>

namespace cistern::detail {

StreamCache::StreamCache(Device& device, const std::string& name)
    : stream_(device.create_stream(name)), checkpoint_(device.create_event()) {}

void StreamCache::synchronize() {
  std::unique_lock lock(mutex_);
  const std::uint64_t frees = frees_;
  lock.unlock();
  stream_->synchronize();
  lock.lock();
  frees_finished_ = std::max(frees_finished_, frees);
}

void StreamCache::put(Block block) {
  const std::scoped_lock lock(mutex_);
  buckets_[block.bytes].push_back({block.address, ++frees_});
}

void* StreamCache::take(std::size_t bucket) {
  const std::scoped_lock lock(mutex_);
  const auto found = buckets_.find(bucket);
  if (found == buckets_.end() || found->second.empty()) return nullptr;
  // The newest: that leaves the blocks most likely to be finished for other streams.
  void* const address = found->second.back().address;
  found->second.pop_back();
  return address;
}

void* StreamCache::take_finished(std::size_t bucket) {
  const std::scoped_lock lock(mutex_);
  const auto found = buckets_.find(bucket);
  if (found == buckets_.end() || found->second.empty()) return nullptr;
  const Idle oldest = found->second.front();
  if (!has_finished(oldest.free_number)) return nullptr;
  found->second.erase(found->second.begin());
  return oldest.address;
}

std::vector<Block> StreamCache::take_all() {
  const std::scoped_lock lock(mutex_);
  std::vector<Block> blocks;
  for (const auto& [bytes, idle] : buckets_) {
    for (const Idle& block : idle) blocks.push_back({block.address, bytes});
  }
  buckets_.clear();
  return blocks;
}

bool StreamCache::has_finished(std::uint64_t free_number) {
  while (frees_finished_ < free_number) {
    // A pending checkpoint is left in place: moved on each time, it would never be reached on a
    // stream that is always busy.
    if (frees_at_checkpoint_ <= frees_finished_) {
      checkpoint_->record(*stream_);
      frees_at_checkpoint_ = frees_;
    }
    if (!checkpoint_->finished()) return false;
    frees_finished_ = frees_at_checkpoint_;
  }
  return true;
}

}  // namespace cistern::detail
