#pragma once

#include <map>
#include <memory_resource>
#include <mutex>
#include <unordered_map>
#include <vector>

#include <cistern/pool_statistics.hpp>

#include "backend/memory/cache/block.hpp"
#include "backend/support/short_mutex.hpp"

namespace cistern::detail {

// Every block that a pool holds, by address, and the history of its buckets. Statistics are read
// off the blocks when asked for, so a cache hit updates nothing that threads share.
class BlockTable {
 public:
  // `miss`: a request caused it, not the warm-up.
  [[nodiscard]] Block& add(void* address, std::size_t bytes, bool miss);
  void remove(Block& block);
  void count_wait(std::size_t bucket);

  // Takes a block back from a caller who had it as a bare pointer. Refuses any other address.
  [[nodiscard]] Block& claim(void* address);

  [[nodiscard]] std::vector<Block*> blocks();
  [[nodiscard]] std::vector<BucketStatistics> buckets();

 private:
  static constexpr std::size_t kShards = 256;

  // Sharded, so that threads freeing different blocks rarely share a lock.
  struct alignas(64) Shard {
    using allocator_type = std::pmr::polymorphic_allocator<>;
    explicit Shard(const allocator_type& allocator) : blocks(allocator) {}

    ShortMutex mutex;
    std::pmr::unordered_map<const void*, Block> blocks;  // changed only under both locks
  };

  Shard& shard_of(const void* address);
  PoolCounts& history(std::size_t bucket);

  ShortMutex mutex_;  // taken before a shard's
  std::map<std::size_t, PoolCounts> history_;
  // Entries are used again, so that a block which is never cached takes no host memory either.
  std::pmr::unsynchronized_pool_resource entries_;
  std::pmr::vector<Shard> shards_{kShards, &entries_};
};

void add_counts(PoolCounts& sum, const PoolCounts& part);

}  // namespace cistern::detail
