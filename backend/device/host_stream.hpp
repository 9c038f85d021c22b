#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "backend/device/device.hpp"

namespace cistern::detail {

// The tasks of one host stream and how far they have got. It outlives the stream for as long as
// events and other streams refer to it.
class HostQueue {
 public:
  void submit(std::function<void()> task);
  // A position in the queue: the number of tasks submitted so far.
  [[nodiscard]] std::uint64_t submitted();
  [[nodiscard]] bool reached(std::uint64_t position);
  void wait_for(std::uint64_t position);
  // Rethrows, once, the first exception that a task threw.
  void rethrow_failure();

  // Runs tasks until `close` has been called and none is left.
  void serve();
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable progressed_;
  std::deque<std::function<void()>> tasks_;
  std::uint64_t submitted_ = 0;
  std::uint64_t finished_ = 0;
  std::exception_ptr failure_;
  bool closed_ = false;
};

// A stream of the host device: a worker thread that runs tasks in order.
class HostStream final : public DeviceStream {
 public:
  explicit HostStream(const std::string& name);
  ~HostStream() override;

  static HostStream& from(DeviceStream& stream) { return static_cast<HostStream&>(stream); }
  void submit(std::function<void()> task) { queue_->submit(std::move(task)); }
  [[nodiscard]] const std::shared_ptr<HostQueue>& queue() const { return queue_; }

  void synchronize() override;
  void wait(DeviceStream& other) override;
  void copy_to_device(void* to, const void* from, std::size_t bytes) override;
  void copy_to_host(void* to, const void* from, std::size_t bytes) override;
  [[nodiscard]] void* native_handle() const override { return nullptr; }

 private:
  std::shared_ptr<HostQueue> queue_ = std::make_shared<HostQueue>();
  std::jthread worker_;
};

}  // namespace cistern::detail
