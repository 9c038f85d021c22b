#include "tests/memory/mock_gpu.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>

#include <cistern/error.hpp>

namespace cistern::test {
namespace {

void forbid(bool happened, const char* what) {
  if (!happened) return;
  std::fprintf(stderr, "the pool %s\n", what);
  std::abort();
}

}  // namespace

class MockGpu::Event final : public detail::DeviceEvent {
 public:
  Event(MockGpu& gpu, bool reliable) : gpu_(gpu), reliable_(reliable) { ++gpu_.events; }
  ~Event() override { --gpu_.events; }

  void record(Handle stream) override {
    call();
    ++gpu_.records;
    slot_ = &gpu_.slot(stream);
    capture_ = slot_->capture;
    point_ = gpu_.end_of(stream);
    host_->record(gpu_.real(stream));
  }
  bool finished() override {
    refuse_if_captured();
    return host_->finished();
  }
  void hold_up(Handle stream) override {
    if (capture_ != 0 && capture_ == slot_->capture) return call();  // it joins the capture
    refuse_if_captured();
    if (reliable_ || !gpu_.skip_waits) host_->hold_up(gpu_.real(stream));
    if (point_.reached()) return;
    const std::scoped_lock lock(gpu_.mutex_);
    std::uint64_t& furthest = gpu_.joins_[{gpu_.queue(stream).id(), point_.queue->id()}];
    furthest = std::max(furthest, point_.position);
  }
  bool captured() override {
    call();
    forbid(capture_ != 0 && capture_ == slot_->capture, "queried an event during its capture");
    return capture_ != 0;
  }

 private:
  void call() {
    if (!reliable_) gpu_.count_call();
  }
  void refuse_if_captured() {
    if (captured()) throw DeviceError("the event was last recorded in a capture");
  }

  MockGpu& gpu_;
  bool reliable_;
  const Slot* slot_ = nullptr;
  std::uint64_t capture_ = 0;
  QueuePoint point_;
  std::unique_ptr<DeviceEvent> host_ = gpu_.host_->create_event();
};

class MockGpu::Heap final : public detail::DeviceHeap {
 public:
  Heap(MockGpu& gpu, std::size_t most_bytes) : gpu_(gpu), most_bytes_(most_bytes) {}
  ~Heap() override {
    gpu_.host_->synchronize_all();
    for (const auto& [address, block] : live_) std::free(address);
    for (const Freed& block : freed_) std::free(block.address);
  }

  void* allocate(std::size_t bytes, Handle stream) override {
    gpu_.count_call();
    const detail::HostQueue& queue = detail::host_queue(gpu_.uncaptured(stream));
    const std::scoped_lock lock(mutex_);
    const auto follows = [&](const QueuePoint& point) { return gpu_.follows(queue, point); };
    if (gpu_.heap_bytes + reservation_.pending_bytes(follows) + bytes > gpu_.room) return nullptr;
    const auto offset = reservation_.place(bytes, follows, most_bytes_,
                                           gpu_.limits_addresses ? most_bytes_ : SIZE_MAX);
    if (!offset) return nullptr;
    gpu_.heap_bytes += bytes;
    void* address = nullptr;
    freed_.remove_if([&](const Freed& block) {
      if (address == nullptr && block.after.queue.get() == &queue && block.bytes == bytes) {
        return (address = block.address) != nullptr;
      }
      // Without waits another stream may still write to it, which must corrupt data, not crash.
      if (gpu_.skip_waits || !block.after.reached()) return false;
      std::free(block.address);
      return true;
    });
    if (address == nullptr) address = host_->allocate(bytes, nullptr);
    live_[address] = {*offset, bytes};
    return address;
  }

  void free(void* address, Handle stream) override {
    gpu_.count_call();
    gpu_.uncaptured(stream);
    const QueuePoint after = gpu_.end_of(stream);
    const std::scoped_lock lock(mutex_);
    const auto block = live_.extract(address);
    forbid(block.empty(), "gave a block back twice");
    const auto [offset, bytes] = block.mapped();
    gpu_.heap_bytes -= bytes;
    reservation_.free(offset, bytes, after);
    freed_.push_back({address, bytes, after});
  }

  void trim() override {
    gpu_.count_call();
    const std::scoped_lock lock(mutex_);
    reservation_.trim();
  }

  [[nodiscard]] std::optional<detail::Reserved> reserved() const override {
    const std::scoped_lock lock(mutex_);
    return reservation_.reserved();
  }

 private:
  struct Live {
    std::size_t offset;
    std::size_t bytes;
  };
  struct Freed {
    void* address;
    std::size_t bytes;
    QueuePoint after;
  };

  MockGpu& gpu_;
  std::size_t most_bytes_;
  std::unique_ptr<DeviceHeap> host_ = gpu_.host_->create_heap({});
  mutable std::mutex mutex_;
  MockReservation reservation_;
  std::map<void*, Live> live_;
  std::list<Freed> freed_;
};

class MockGpu::Device final : public detail::Device {
 public:
  Device(MockGpu& gpu, bool reliable) : gpu_(gpu), reliable_(reliable) {}

  [[nodiscard]] const DeviceInfo& info() const override { return gpu_.host_->info(); }
  std::size_t free_bytes() override {
    return std::min(host().free_bytes(), gpu_.room - gpu_.heap_bytes);
  }

  Handle create_stream(const std::string& name) override {
    auto* const queue = host().create_stream(name);
    const std::scoped_lock lock(gpu_.mutex_);
    auto* const slot = std::ranges::find_if(gpu_.slots_, [](Slot& any) { return !any.queue; });
    forbid(slot == gpu_.slots_.end(), "made too many streams");
    slot->queue = queue;
    return slot;
  }
  void destroy_stream(Handle stream) noexcept override {
    gpu_.host_->destroy_stream(gpu_.slot(stream).queue.exchange(nullptr));
  }

  void synchronize(Handle stream) override { host().synchronize(gpu_.uncaptured(stream)); }
  void synchronize_all() override {
    for (const Slot& any : gpu_.slots_)
      forbid(any.capture != 0, "waited for the whole device during a capture");
    host().synchronize_all();
  }
  bool is_idle(Handle stream) override { return host().is_idle(gpu_.uncaptured(stream)); }
  std::uint64_t stream_id(Handle stream) override {
    return host().stream_id(gpu_.uncaptured(stream));
  }
  bool is_captured(Handle stream) override {
    host();
    return gpu_.slot(stream).capture != 0;
  }
  std::uint64_t capture_id(Handle stream) override {
    host();
    const std::uint64_t id = gpu_.slot(stream).capture;
    if (id == 0 || id == detail::kBrokenCapture) return id;
    host();  // CUDA takes a second call for the id
    if (gpu_.slot(stream).capture != id) throw DeviceError("the capture ended meanwhile");
    return id;
  }
  void after_graph(Handle stream, const std::function<void()>& action) override {
    const std::uint64_t id = capture_id(stream);
    if (id == detail::kBrokenCapture) throw DeviceError("the capture is broken");
    const std::scoped_lock lock(gpu_.mutex_);
    gpu_.graph_actions_.emplace(id, action);
  }

  void copy_to_device(void* to, const void* from, std::size_t bytes, Handle stream) override {
    host().copy_to_device(to, from, bytes, gpu_.real(stream));
  }
  void copy_to_host(void* to, const void* from, std::size_t bytes, Handle stream) override {
    host().copy_to_host(to, from, bytes, gpu_.uncaptured(stream));
  }
  void fill(void* to, std::uint8_t value, std::size_t bytes, Handle stream) override {
    host().fill(to, value, bytes, gpu_.uncaptured(stream));
  }

  std::unique_ptr<detail::DeviceEvent> create_event() override {
    host();
    return std::make_unique<Event>(gpu_, reliable_);
  }
  std::unique_ptr<detail::DeviceHeap> create_heap(detail::HeapOptions options) override {
    host();
    return std::make_unique<Heap>(gpu_, gpu_.limits_heaps ? options.most_bytes : SIZE_MAX);
  }
  detail::DeviceMemory allocate(std::size_t bytes) override { return host().allocate(bytes); }

 private:
  // Counts a call, which may fail here.
  detail::Device& host() {
    if (!reliable_) gpu_.count_call();
    return *gpu_.host_;
  }

  MockGpu& gpu_;
  bool reliable_;
};

std::shared_ptr<detail::Device> MockGpu::device() { return std::make_shared<Device>(*this, false); }

std::shared_ptr<detail::Device> MockGpu::reliable_device() {
  return std::make_shared<Device>(*this, true);
}

detail::HostQueue& MockGpu::queue(Handle stream) { return detail::host_queue(real(stream)); }

std::promise<void> MockGpu::stall(Handle stream) {
  std::promise<void> gate;
  queue(stream).submit([opened = gate.get_future()] { opened.wait(); });
  return gate;
}

void MockGpu::destroy_graph(std::uint64_t id) {
  std::unique_lock lock(mutex_);
  const auto action = graph_actions_.extract(id);
  lock.unlock();
  if (action) action.mapped()();
}

MockGpu::Slot& MockGpu::slot(Handle stream) {
  if (detail::is_default_stream(stream)) return default_slot_;
  Slot& found = *static_cast<Slot*>(stream);
  forbid(found.queue == nullptr, "used the handle of a destroyed stream");
  return found;
}

MockGpu::Handle MockGpu::real(Handle stream) {
  return detail::is_default_stream(stream) ? stream : slot(stream).queue.load();
}

MockGpu::Handle MockGpu::uncaptured(Handle stream) {
  forbid(slot(stream).capture != 0, "made a call that a capture does not allow");
  return real(stream);
}

QueuePoint MockGpu::end_of(Handle stream) {
  return {queue(stream).shared_from_this(), queue(stream).submitted()};
}

bool MockGpu::follows(const detail::HostQueue& waiter, const QueuePoint& point) {
  if (point.queue.get() == &waiter) return true;
  const std::scoped_lock lock(mutex_);
  const auto join = joins_.find({waiter.id(), point.queue->id()});
  return join != joins_.end() && join->second >= point.position;
}

void MockGpu::count_call() {
  if (before_call) before_call();
  if (lost) throw DeviceLost("the mock GPU is lost");
  // Relaxed, or this counter would order the threads and hide their races from a sanitizer.
  const std::uint64_t call = calls.fetch_add(1, std::memory_order_relaxed);
  if (call < failing_call) return;
  if (failure_period == 0 ? call != failing_call : (call - failing_call) % failure_period != 0) {
    return;
  }
  ++failures;
  throw DeviceError("an injected failure");
}

}  // namespace cistern::test
