#pragma once

#include <atomic>
#include <functional>
#include <memory>

// What fork and exit mean for the library. After either, threads may be gone and a call into CUDA
// may crash rather than fail, so objects are leaked instead of destroyed.
namespace cistern::detail {

// Starts watching for both, and refuses a forked child. Call it before any thread or device is
// used.
void watch_process();
// Exit handlers run newest first. Call this once CUDA has started, to get in ahead of its own.
void watch_exit_again();
// Work that starts CUDA in the background registers handlers that no call can get in ahead of.
// After this, the main thread's exit waits for every `ExitDelay` before it runs any handler.
void hold_exit_handlers();

extern std::atomic<bool> process_forked;
extern std::atomic<bool> process_exiting;

[[noreturn]] void refuse_forked_child();

inline void require_not_forked() {
  if (process_forked.load(std::memory_order_relaxed)) refuse_forked_child();
}

inline bool must_leak() {
  return process_forked.load(std::memory_order_relaxed) ||
         process_exiting.load(std::memory_order_relaxed);
}

// Like make_shared, for an object that is leaked after a fork or during exit.
template <class Object, class... Arguments>
std::shared_ptr<Object> share(Arguments&&... arguments) {
  return {new Object(std::forward<Arguments>(arguments)...), [](Object* object) {
            if (!must_leak()) delete object;
          }};
}

// Held by background work while it uses a device: exit waits for it.
class ExitDelay {
 public:
  ExitDelay();
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
  ~ExitDelay();

  // Exit had already begun, so the work must not be done.
  [[nodiscard]] bool too_late() const { return too_late_; }

 private:
  bool too_late_;
};

// Runs `action` when the process exits, unless this object has been destroyed by then.
class ExitHook {
 public:
  explicit ExitHook(std::function<void()> action);
  ExitHook(const ExitHook&) = delete;
  ExitHook& operator=(const ExitHook&) = delete;
  ~ExitHook();

 private:
  std::function<void()> action_;
};

}  // namespace cistern::detail
