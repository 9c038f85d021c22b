#include "backend/memory/cache/free_tracker.hpp"

#include "backend/support/quietly.hpp"

namespace cistern::detail {
namespace {

// A pool that is short of memory asks again and again, and should find the events recorded.
constexpr int kOwedAfterUrgency = 1024;

}  // namespace

void FreeTracker::attach(StreamHandle stream, bool exposed) {
  const std::scoped_lock lock(asking_);
  own_stream_ = stream;
  may_capture_ = exposed;
  owed_ = 0;
  ++attachments_;
}

void FreeTracker::let_go() {
  const std::scoped_lock lock(asking_, marking_);
  if (--attachments_ > 0) return;
  quietly([&] { cover(frees(), Urgency::kNow); });
  own_stream_.reset();
}

void FreeTracker::expose() {
  const std::scoped_lock lock(asking_);
  may_capture_ = true;
}

void FreeTracker::publish(StreamHandle stream) {
  // A write, so that either this sees the last `let_go`, or that sees our free.
  if (attachments_.fetch_add(0) > 0 && !owes_event()) return;
  const std::scoped_lock lock(marking_);
  if (owes_event()) --owed_;
  const std::uint64_t so_far = frees();
  latest_.event->record(stream);
  latest_.frees = so_far;
}

void FreeTracker::expect_more(Urgency urgency) {
  if (urgency == Urgency::kNow && may_capture_) owed_ = kOwedAfterUrgency;
}

// True if that free is then known to have finished, or has an event after it.
bool FreeTracker::cover(std::uint64_t number, Urgency urgency) {
  if (known_finished(number) || number <= std::max(watched_.frees, latest_.frees)) return true;
  if (may_capture_ && urgency == Urgency::kCanWait) {
    raise_to(owed_, 1);
    return false;
  }
  const auto capturing = [&] { return may_capture_ && device_.is_captured(*own_stream_); };
  if (!own_stream_ || capturing()) return false;
  const std::uint64_t so_far = frees();
  // An event recorded now would take microseconds to say the same.
  if (!may_capture_ && device_.is_idle(*own_stream_)) {
    note_finished(so_far);
    return true;
  }
  latest_.frees = 0;
  latest_.event->record(*own_stream_);
  // Its thread may have begun a capture just now, and even have ended it.
  if (capturing() || (may_capture_ && latest_.event->captured())) return false;
  latest_.frees = so_far;
  return true;
}

bool FreeTracker::has_finished(std::uint64_t number, Urgency urgency) {
  const std::scoped_lock lock(asking_);
  expect_more(urgency);
  while (!known_finished(number)) {
    if (known_finished(watched_.frees)) {
      const std::scoped_lock marking(marking_);
      if (!cover(number, urgency)) return false;
      if (known_finished(number)) break;
      std::swap(watched_, latest_);
    }
    if (!watched_.event->finished()) return false;
    note_finished(watched_.frees);
  }
  return true;
}

bool FreeTracker::hold_up(StreamHandle waiter, std::uint64_t number) {
  const std::scoped_lock lock(asking_, marking_);
  expect_more(Urgency::kNow);
  if (!cover(number, Urgency::kNow)) return false;
  const Mark& after = number <= watched_.frees ? watched_ : latest_;
  if (!known_finished(number)) after.event->hold_up(waiter);
  return true;
}

}  // namespace cistern::detail
