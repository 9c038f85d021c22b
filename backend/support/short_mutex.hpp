#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>

namespace cistern::detail {

// For sections much shorter than a sleep and its wake-up. Nobody is ever woken, so unlocking is a
// plain store, which halves the cost of a lock that is free.
class ShortMutex {
 public:
  void lock() {
    while (locked_.exchange(true, std::memory_order_acquire)) wait();
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  static constexpr int kSpins = 256;
  static constexpr int kYields = 16;
  static constexpr std::chrono::microseconds kNap{50};  // lets a holder of lower priority run

  [[gnu::cold]] void wait() const {
    for (std::int64_t attempt = 0; locked_.load(std::memory_order_relaxed); ++attempt) {
      if (attempt >= kSpins + kYields) {
        std::this_thread::sleep_for(kNap);
      } else if (attempt >= kSpins) {
        std::this_thread::yield();
      } else {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
      }
    }
  }

  std::atomic<bool> locked_ = false;
};

}  // namespace cistern::detail
