#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "backend/memory/cache/stream_cache.hpp"

namespace cistern::detail {

// The peak of a pool's live bytes, with no shared counter on the fast path: a free becomes credit
// of its cache, and credit is collected only when the total might be at a new peak.
//
// That is exact. But threads that do nothing else would take each other's credit for ever, so while
// collecting is costly they keep it, and a peak that they reach on credit alone goes unseen.
class UsageMeter {
 public:
  explicit UsageMeter(bool has_clock) : has_clock_(has_clock) {}

  // Counts a free. The cache is locked.
  void credit(StreamCache& cache, Usage usage) {
    cache.credit += usage;
    creditors_.post(cache);
  }

  // Counts an allocation, unless the cache's credit is too small for it. The cache is locked.
  [[nodiscard]] static bool spend_credit(StreamCache& cache, Usage usage) {
    if (!cache.credit.covers(usage)) return false;
    cache.credit -= usage;
    return true;
  }

  // Counts any allocation, and returns the peak. The cache must not be locked.
  Usage charge(StreamCache& cache, Usage usage) {
    const std::scoped_lock lock(mutex_);
    charged_ += usage;
    std::unique_lock cache_lock(cache.mutex);
    charged_ -= std::exchange(cache.credit, {});
    cache_lock.unlock();
    if (peak_.covers(charged_)) return peak_;
    if (costly_ && surveyed_ > kSurveyedForEachCharge) {
      surveyed_ -= kSurveyedForEachCharge;
      return peak_;
    }
    const auto start = Clock::now();
    const Usage now = costly_ ? survey() : collect();
    if (has_clock_ && peak_.covers(now)) count_in_vain(start, Clock::now());
    return peak_ = peak_.with(now, std::ranges::max);
  }

  [[nodiscard]] Usage live() {
    const std::scoped_lock lock(mutex_);
    return collect();
  }

  // If `more` were live now as well.
  [[nodiscard]] Usage peak(Usage more = {}) {
    const std::scoped_lock lock(mutex_);
    if (more.requested == 0 || peak_.covers(charged_.with(more, std::plus{}))) return peak_;
    return peak_.with(collect().with(more, std::plus{}), std::ranges::max);
  }

 private:
  // Surveys are spaced so as to cost no more than this many caches for each charge.
  static constexpr std::size_t kSurveyedForEachCharge = 32;
  static constexpr std::uint64_t kWindow = 512;  // searches for a peak that found none
  using Clock = std::chrono::steady_clock;

  void count_in_vain(Clock::time_point start, Clock::time_point end) {
    lost_time_ += end - start;
    if (++in_vain_ % kWindow != 0) return;
    costly_ = 10 * std::exchange(lost_time_, {}) > end - std::exchange(window_start_, end);
  }

  // Takes all the credit, and returns the live bytes.
  Usage collect() {
    for (StreamCache* next = creditors_.take_all(); next != nullptr;) {
      StreamCache& cache = *next;
      const std::scoped_lock lock(cache.mutex);
      charged_ -= std::exchange(cache.credit, {});
      next = std::exchange(cache.with_credit, {}).next;
    }
    return charged_;
  }

  // Returns the live bytes, and leaves the credit where it is.
  Usage survey() {
    Usage credit;
    surveyed_ = 0;
    for (StreamCache* cache = creditors_.newest(); cache != nullptr; ++surveyed_) {
      const std::scoped_lock lock(cache->mutex);
      credit += cache->credit;
      cache = cache->with_credit.next;
    }
    // Credit may move to a later cache meanwhile, and be counted twice.
    return charged_.with(charged_.with(credit, std::ranges::min), std::minus{});
  }

  Inbox<StreamCache, &StreamCache::with_credit> creditors_;
  bool has_clock_;
  ShortMutex mutex_;  // taken before any cache's
  Usage charged_;     // live bytes plus all the caches' credit; above the peak only while costly
  Usage peak_;
  std::size_t surveyed_ = 0;
  std::uint64_t in_vain_ = 0;
  bool costly_ = false;  // the last window's searches took over a tenth of its time
  Clock::duration lost_time_{};
  Clock::time_point window_start_;
};

}  // namespace cistern::detail
