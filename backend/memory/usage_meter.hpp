#pragma once

#include <algorithm>
#include <utility>

#include "backend/memory/cache_set.hpp"

namespace cistern::detail {

// The exact peak of a pool's live bytes, with no shared counter on the fast path: a free becomes
// credit of its cache, and credit is collected only when the total might be at a new peak.
class UsageMeter {
 public:
  explicit UsageMeter(const CacheSet& caches) : caches_(caches) {}

  // Counts an allocation. The cache must not be locked.
  void charge(StreamCache& cache, Usage usage) {
    const std::scoped_lock lock(mutex_);
    charged_ += usage;
    {
      const std::scoped_lock cache_lock(cache.mutex);
      charged_ -= std::exchange(cache.credit, {});
    }
    if (peak_.covers(charged_)) return;
    collect();
    peak_ = {std::max(peak_.requested, charged_.requested),
             std::max(peak_.rounded, charged_.rounded)};
  }

  [[nodiscard]] Usage live() {
    const std::scoped_lock lock(mutex_);
    collect();
    return charged_;
  }

  [[nodiscard]] Usage peak() {
    const std::scoped_lock lock(mutex_);
    return peak_;
  }

  // The peak requested bytes, if `bytes` more were live now.
  [[nodiscard]] std::size_t peak_requested_with(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (charged_.requested + bytes > peak_.requested) collect();
    return std::max(peak_.requested, charged_.requested + bytes);
  }

 private:
  void collect() {
    caches_.scan([&](StreamCache& cache) {
      charged_ -= std::exchange(cache.credit, {});
      return false;
    });
  }

  const CacheSet& caches_;
  ShortMutex mutex_;  // taken before any cache's
  Usage charged_;     // live bytes plus all the caches' credit; never above the peak
  Usage peak_;
};

}  // namespace cistern::detail
