#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "backend/device/device.hpp"

namespace cistern::detail {

struct Block {
  void* address = nullptr;
  std::size_t bytes = 0;
};

// The idle blocks that were freed on one stream. That stream may reuse them at once; any other only
// when the work before their free has finished.
//
// Frees are numbered, and the cache knows a number up to which they have finished. So a free costs
// no device call: an event is recorded only when another stream comes asking.
class StreamCache {
 public:
  StreamCache(Device& device, const std::string& name);

  [[nodiscard]] DeviceStream& stream() const { return *stream_; }
  // Waits for the stream, and so learns that every earlier free has finished.
  void synchronize();

  void put(Block block);
  // For this cache's own stream. Null if the bucket is empty.
  [[nodiscard]] void* take(std::size_t bucket);
  // For any stream. Never waits. Null if no block of the bucket is known to be finished.
  [[nodiscard]] void* take_finished(std::size_t bucket);
  [[nodiscard]] std::vector<Block> take_all();

 private:
  struct Idle {
    void* address;
    std::uint64_t free_number;
  };

  bool has_finished(std::uint64_t free_number);

  std::unique_ptr<DeviceStream> stream_;
  std::unique_ptr<DeviceEvent> checkpoint_;

  std::mutex mutex_;
  std::unordered_map<std::size_t, std::vector<Idle>> buckets_;  // each oldest first
  std::uint64_t frees_ = 0;
  std::uint64_t frees_at_checkpoint_ = 0;
  std::uint64_t frees_finished_ = 0;
};

}  // namespace cistern::detail
