#pragma once

#include <array>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "backend/device/host_device.hpp"
#include "tests/memory/mock_reservation.hpp"

namespace cistern::test {

// The host device with a GPU's hazards. A destroyed stream's handle goes to the next new one, and
// the heap reuses a block on the freeing stream before that free has run. Until then the block
// takes room, and stays reserved. Calls fail on demand. It aborts if a dead handle is used, or a
// call is made that would break a capture.
class MockGpu {
 public:
  using Handle = detail::StreamHandle;

  // For a pool: its calls are counted, and may fail.
  [[nodiscard]] std::shared_ptr<detail::Device> device();
  // For the test's own streams and work.
  [[nodiscard]] std::shared_ptr<detail::Device> reliable_device();
  [[nodiscard]] detail::HostQueue& queue(Handle stream);
  // Holds up the stream's later work until the result is set or destroyed.
  [[nodiscard]] std::promise<void> stall(Handle stream);

  // Work still runs as it is submitted: only the pool's side of a capture is imitated.
  void set_capture(Handle stream, std::uint64_t id) { slot(stream).capture = id; }
  void destroy_graph(std::uint64_t id);

  std::atomic<std::uint64_t> calls = 0;
  std::atomic<std::uint64_t> failing_call = UINT64_MAX;  // throws DeviceError; counted from 0
  std::atomic<std::uint64_t> failure_period = 0;         // and then every so many calls
  std::atomic<std::uint64_t> failures = 0;
  std::atomic<bool> lost = false;
  std::atomic<bool> skip_waits = false;  // a fault for the schedules to find
  std::function<void()> before_call;     // set while no other thread makes calls

  std::atomic<std::size_t> room = SIZE_MAX;    // of the heap, for its blocks and pending frees
  std::atomic<bool> limits_heaps = true;       // as CUDA does from 12.2 on
  std::atomic<bool> limits_addresses = false;  // of such a heap too, as CUDA may
  std::atomic<std::size_t> heap_bytes = 0;     // that have not been freed
  std::atomic<std::int64_t> events = 0;        // that exist
  std::atomic<std::uint64_t> records = 0;

 private:
  class Device;
  class Event;
  class Heap;

  struct alignas(8) Slot {
    std::atomic<Handle> queue = nullptr;
    std::atomic<std::uint64_t> capture = 0;
  };

  Slot& slot(Handle stream);
  Handle real(Handle stream);
  Handle uncaptured(Handle stream);
  void count_call();
  QueuePoint end_of(Handle stream);
  bool follows(const detail::HostQueue& waiter, const QueuePoint& point);

  std::shared_ptr<detail::Device> host_ = detail::open_host_device();
  std::mutex mutex_;
  std::array<Slot, 128> slots_;
  Slot default_slot_;
  std::multimap<std::uint64_t, std::function<void()>> graph_actions_;
  // The furthest position that a queue has been made to wait for, by its id and the other's.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> joins_;
};

}  // namespace cistern::test
