#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <thread>

#include "backend/support/process.hpp"
#include "backend/support/profiling.hpp"
#include "backend/support/quietly.hpp"
#include "backend/support/threads.hpp"

namespace cistern::detail {

// A thread that does a chore at intervals, until this is destroyed or the process exits. If no
// thread can start, the chore is not done, so nothing may depend on it but promptness.
class Keeper {
 public:
  Keeper(std::chrono::milliseconds interval, std::function<void()> chore)
      : interval_(interval), chore_(std::move(chore)), thread_(try_thread([this] { run(); })) {}
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() {
    stop_.set_value();
    if (thread_.joinable()) thread_.join();
  }

 private:
  void run() {
    profile_name_this_thread("cistern keeper");
    while (stopped_.wait_for(interval_) == std::future_status::timeout) {
      const ExitDelay delay;
      if (delay.too_late()) return;
      quietly(chore_);
    }
  }

  std::chrono::milliseconds interval_;
  std::function<void()> chore_;
  std::promise<void> stop_;
  std::future<void> stopped_ = stop_.get_future();
  std::thread thread_;
};

}  // namespace cistern::detail
