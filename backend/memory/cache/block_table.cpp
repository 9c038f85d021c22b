#include "backend/memory/cache/block_table.hpp"

#include "backend/support/quietly.hpp"
#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

constexpr std::size_t kMostHistories = 1024;

PoolCounts counts_of(const Block& block) {
  PoolCounts counts{.hits = block.hits.load(std::memory_order_relaxed), .held_bytes = block.bytes};
  const Holder holder = block.holder;
  if (holder == Holder::kCache) {
    counts.idle_bytes = block.bytes;
  } else if (holder == Holder::kGraph) {
    counts.graph_bytes = block.bytes;
  } else {
    counts.live_blocks = 1;
    counts.requested_bytes = block.requested.load(std::memory_order_relaxed);
    counts.padding_bytes = block.bytes - counts.requested_bytes;
  }
  return counts;
}

}  // namespace

void add_counts(PoolCounts& sum, const PoolCounts& part) {
  sum.hits += part.hits;
  sum.misses += part.misses;
  sum.allocations = sum.hits + sum.misses;
  sum.waits += part.waits;
  sum.live_blocks += part.live_blocks;
  sum.requested_bytes += part.requested_bytes;
  sum.padding_bytes += part.padding_bytes;
  sum.idle_bytes += part.idle_bytes;
  sum.graph_bytes += part.graph_bytes;
  sum.held_bytes += part.held_bytes;
}

// Fibonacci hashing: the top bits depend on the whole address.
BlockTable::Shard& BlockTable::shard_of(const void* address) {
  static_assert(kShards == 256);
  return shards_[(reinterpret_cast<std::uintptr_t>(address) >> 8) * 0x9e3779b97f4a7c15 >> 56];
}

PoolCounts& BlockTable::history(std::size_t bucket) {
  return history_[history_.size() < kMostHistories || history_.contains(bucket) ? bucket : 0];
}

Block& BlockTable::add(void* address, std::size_t bytes, bool miss) {
  const std::scoped_lock lock(mutex_);
  if (miss) ++history(bytes).misses;
  Shard& shard = shard_of(address);
  const std::scoped_lock shard_lock(shard.mutex);
  Block& block = shard.blocks[address];
  block.address = address;
  block.bytes = bytes;
  return block;
}

void BlockTable::remove(Block& block) {
  const std::scoped_lock lock(mutex_);
  if (block.hits > 0) quietly([&] { history(block.bytes).hits += block.hits; });
  Shard& shard = shard_of(block.address);
  const std::scoped_lock shard_lock(shard.mutex);
  shard.blocks.erase(shard.blocks.find(block.address));
}

void BlockTable::count_wait(std::size_t bucket) {
  const std::scoped_lock lock(mutex_);
  ++history(bucket).waits;
}

Block& BlockTable::claim(void* address) {
  Shard& shard = shard_of(address);
  const std::scoped_lock lock(shard.mutex);
  const auto found = shard.blocks.find(address);
  require(found != shard.blocks.end(), "cannot free ", address,
          ": it is not a block of this pool, or was freed already");
  Block& block = found->second;
  const Holder holder = block.holder.load(std::memory_order_acquire);
  require(holder != Holder::kBuffer, "cannot free ", address, ": a Buffer owns it");
  require(holder == Holder::kCaller, "double free of ", address);
  block.holder.store(Holder::kCache, std::memory_order_relaxed);
  return block;
}

std::vector<Block*> BlockTable::blocks() {
  const std::scoped_lock lock(mutex_);
  std::vector<Block*> all;
  for (Shard& shard : shards_) {
    for (auto& [address, block] : shard.blocks) all.push_back(&block);
  }
  return all;
}

std::vector<BucketStatistics> BlockTable::buckets() {
  std::unique_lock lock(mutex_);
  std::map<std::size_t, PoolCounts> counts = history_;
  for (const Shard& shard : shards_) {
    for (const auto& [at, block] : shard.blocks) add_counts(counts[block.bytes], counts_of(block));
  }
  lock.unlock();

  std::vector<BucketStatistics> buckets;
  for (const auto& [bytes, bucket] : counts) {
    buckets.emplace_back().bucket_bytes = bytes;
    add_counts(buckets.back(), bucket);
  }
  return buckets;
}

}  // namespace cistern::detail
