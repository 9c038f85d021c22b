#include "backend/support/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <vector>

#include <cistern/error.hpp>

namespace cistern::detail {
namespace {

struct ExitState {
  std::mutex mutex;
  std::condition_variable idle;
  int delays = 0;
  bool closed = false;
  std::vector<const std::function<void()>*> hooks;
};

ExitState& exit_state() {
  static auto& state = *new ExitState;
  return state;
}

void handle_exit() {
  if (must_leak()) return;
  ExitState& state = exit_state();
  std::unique_lock lock(state.mutex);
  state.closed = true;
  state.idle.wait(lock, [&] { return state.delays == 0; });
  for (const auto* const hook : state.hooks) (*hook)();
  process_exiting = true;
}

}  // namespace

std::atomic<bool> process_forked = false;
std::atomic<bool> process_exiting = false;

void watch_process() {
  require_not_forked();
  static std::once_flag once;
  std::call_once(once, [] {
    pthread_atfork(nullptr, nullptr, [] { process_forked = true; });
    watch_exit_again();
  });
}

void watch_exit_again() { std::atexit(handle_exit); }

void hold_exit_handlers() {
  struct Waiter {
    ~Waiter() {
      if (must_leak()) return;
      ExitState& state = exit_state();
      std::unique_lock lock(state.mutex);
      state.idle.wait(lock, [&] { return state.delays == 0; });
    }
  };
  if (gettid() != getpid()) return;
  thread_local const Waiter waiter;  // exit destroys these first
}

void refuse_forked_child() {
  throw Error(
      "Cistern cannot be used in a child that was forked after it started: neither CUDA nor its "
      "threads survive a fork. Fork before the first use, or exec");
}

ExitDelay::ExitDelay() {
  ExitState& state = exit_state();
  const std::scoped_lock lock(state.mutex);
  too_late_ = state.closed;
  ++state.delays;
}

ExitDelay::~ExitDelay() {
  ExitState& state = exit_state();
  const std::scoped_lock lock(state.mutex);
  if (--state.delays == 0) state.idle.notify_all();
}

ExitHook::ExitHook(std::function<void()> action) : action_(std::move(action)) {
  ExitState& state = exit_state();
  const std::scoped_lock lock(state.mutex);
  state.hooks.push_back(&action_);
}

ExitHook::~ExitHook() {
  ExitState& state = exit_state();
  const std::scoped_lock lock(state.mutex);
  std::erase(state.hooks, &action_);
}

}  // namespace cistern::detail
