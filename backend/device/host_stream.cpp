#include "backend/device/host_stream.hpp"

#include <cstring>
#include <utility>
#include <vector>

#include "backend/support/profiling.hpp"

namespace cistern::detail {

void HostQueue::submit(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  ++submitted_;
  has_work_.notify_one();
}

std::uint64_t HostQueue::submitted() {
  const std::scoped_lock lock(mutex_);
  return submitted_;
}

bool HostQueue::reached(std::uint64_t position) {
  const std::scoped_lock lock(mutex_);
  return finished_ >= position;
}

void HostQueue::wait_for(std::uint64_t position) {
  std::unique_lock lock(mutex_);
  progressed_.wait(lock, [&] { return finished_ >= position; });
}

void HostQueue::rethrow_failure() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void HostQueue::serve() {
  while (true) {
    std::function<void()> task;
    {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [&] { return closed_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      task = std::move(tasks_.front());
      tasks_.pop_front();
    }
    std::exception_ptr failure;
    try {
      task();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = std::move(failure);
    ++finished_;
    progressed_.notify_all();
  }
}

void HostQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  has_work_.notify_one();
}

HostStream::HostStream(const std::string& name)
    : worker_([queue = queue_, name] {
        profile_name_this_thread(name.c_str());
        queue->serve();
      }) {}

HostStream::~HostStream() { queue_->close(); }

void HostStream::synchronize() {
  queue_->wait_for(queue_->submitted());
  queue_->rethrow_failure();
}

void HostStream::wait(DeviceStream& other) {
  const std::shared_ptr<HostQueue>& queue = from(other).queue_;
  submit([queue, position = queue->submitted()] { queue->wait_for(position); });
}

void HostStream::copy_to_device(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (queue_->reached(queue_->submitted())) {
    std::memcpy(to, from, bytes);
    return;
  }
  // Earlier tasks may still use the destination, and the caller may change the source.
  const auto* const source = static_cast<const std::byte*>(from);
  submit([to, staged = std::vector(source, source + bytes)] {
    std::memcpy(to, staged.data(), staged.size());
  });
}

void HostStream::copy_to_host(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) submit([=] { std::memcpy(to, from, bytes); });
}

}  // namespace cistern::detail
