#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "backend/device/device.hpp"
#include "backend/memory/cache/block.hpp"

namespace cistern::detail {

// Whether the asker can do without the answer for now.
enum class Urgency { kCanWait, kNow };

// Numbers the frees on one stream, and finds out how many of them have finished, with two events.
//
// On a stream of ours, or an adopted one, a free costs no device call until another stream comes
// asking. Any other may be gone by then, so each free records an event.
//
// The driver can crash if one thread records an event on a stream while another begins or ends its
// capture. So a stream that the program can capture records its own events, at its next free,
// unless the matter is urgent.
//
// No cache may be locked, except for the functions that are defined here.
class FreeTracker {
 public:
  explicit FreeTracker(Device& device)
      : device_(device), watched_{device.create_event()}, latest_{device.create_event()} {}

  // Until each of these has had its `let_go`, `stream` is known to exist.
  void attach(StreamHandle stream, bool exposed);
  void let_go();
  [[nodiscard]] bool attached() const { return attachments_ > 0; }
  // The handle of our stream becomes known outside: only then can it be captured.
  void expose();
  [[nodiscard]] bool may_capture() const { return may_capture_.load(std::memory_order_relaxed); }

  // The cache is locked.
  [[nodiscard]] std::uint64_t next_free() {
    frees_.store(frees() + 1, std::memory_order_release);
    return frees();
  }
  [[nodiscard]] std::uint64_t frees() const { return frees_.load(std::memory_order_acquire); }
  void note_finished(std::uint64_t frees) { raise_to(finished_, frees); }
  [[nodiscard]] bool known_finished(std::uint64_t number) const { return number <= finished_; }

  [[nodiscard]] bool owes_event() const { return owed_.load(std::memory_order_relaxed) > 0; }
  // Puts an event after the frees so far, unless it is attached and owes none. `stream` is this
  // one.
  void publish(StreamHandle stream);
  // Asks the device, but never waits for its work.
  [[nodiscard]] bool has_finished(std::uint64_t number, Urgency urgency);
  // Makes `waiter` wait for that free. It is urgent. False if no event can be had just now.
  [[nodiscard]] bool hold_up(StreamHandle waiter, std::uint64_t number);

 private:
  struct Mark {
    std::unique_ptr<DeviceEvent> event;
    std::uint64_t frees = 0;
  };

  void expect_more(Urgency urgency);
  // Both locks are held.
  bool cover(std::uint64_t number, Urgency urgency);

  Device& device_;
  std::atomic<std::uint64_t> frees_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<int> attachments_ = 0;
  std::atomic<bool> may_capture_ = false;
  std::atomic<int> owed_ = 0;  // how many of its next frees record an event
  std::mutex asking_;          // guards this paragraph, and is taken first
  std::optional<StreamHandle> own_stream_;
  // Left alone until it finishes: an event moved on with each free would never be reached on a
  // stream that is always busy.
  Mark watched_;

  std::mutex marking_;  // apart, so that a bare stream's free never waits for a query
  Mark latest_;
};

}  // namespace cistern::detail
