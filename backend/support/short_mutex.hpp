#pragma once

#include <mutex>

namespace cistern::detail {

// For sections much shorter than a sleep and its wake-up: it tries for a while before it sleeps.
class ShortMutex {
 public:
  void lock() {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      if (mutex_.try_lock()) return;
#ifdef __x86_64__
      for (int i = 0; i < 4; ++i) __builtin_ia32_pause();
#endif
    }
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  static constexpr int kAttempts = 64;
  std::mutex mutex_;
};

}  // namespace cistern::detail
