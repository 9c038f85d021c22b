#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "backend/memory/cache/block.hpp"
#include "backend/memory/cache/inbox.hpp"

namespace cistern::detail {

// Idle blocks by size, and within a size in the order that they were freed. A bin stays when it is
// emptied, so a warm pool takes nothing from the host's heap.
class IdleBins {
 public:
  struct Bin : BlockList {
    std::size_t bytes;
    StreamCache* cache;
    InboxLink<Bin> listing{};  // in the directory
    std::uint64_t round = 0;
    std::uint64_t fetches = 0;  // in that round
  };

  explicit IdleBins(StreamCache& cache) : cache_(&cache) {}

  // The smallest that has a block, or null.
  [[nodiscard]] Bin* first_filled(Fit fit) {
    for (auto at = bins_.lower_bound(fit.least); at != bins_.end() && at->first <= fit.most; ++at) {
      if (at->second.newest != nullptr) return &at->second;
    }
    return nullptr;
  }

  // A stream that has had to fetch one size many times in a round keeps its last such block for the
  // rest of it. Otherwise tight loops could take one block from each other for ever.
  void count_fetch(std::size_t bytes) {
    Bin& bin = bin_of(bytes);
    bin.fetches = std::exchange(bin.round, round_) == round_ ? bin.fetches + 1 : 1;
  }
  [[nodiscard]] bool keeps(const Bin& bin) const {
    return bin.fetches >= kFetchesToKeep && bin.round == round_ && bin.oldest == bin.newest;
  }
  void end_round() { ++round_; }

  Bin& add(Block& block) {
    Bin& bin = bin_of(block.bytes);
    bin.add(block);
    return bin;
  }

 private:
  Bin& bin_of(std::size_t bytes) {
    if (const auto found = bins_.find(bytes); found != bins_.end()) return found->second;
    if (bins_.size() >= prune_at_) {
      // Only an empty bin is ever off the directory.
      std::erase_if(bins_, [](const auto& entry) { return !entry.second.listing.posted; });
      prune_at_ = std::max(kFewBins, 2 * bins_.size());
    }
    return bins_.emplace(bytes, Bin{{}, bytes, cache_}).first->second;
  }

  static constexpr std::size_t kFewBins = 256;
  static constexpr std::uint64_t kFetchesToKeep = 64;
  StreamCache* cache_;
  std::uint64_t round_ = 0;
  std::map<std::size_t, Bin> bins_;
  std::size_t prune_at_ = kFewBins;  // sizes drift, and dead ones must not pile up
};

}  // namespace cistern::detail
