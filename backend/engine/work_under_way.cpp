#include "backend/engine/work_under_way.hpp"

#include "backend/support/quietly.hpp"

namespace cistern::detail {
namespace {

constexpr std::chrono::milliseconds kPeakMemory{100};  // a few waves of the slowest kernel
constexpr std::size_t kCallsInAMean = 64;
// A call asks the driver about events until this many are unfinished, however many streams work.
constexpr int kUnfinishedToFind = 2;

}  // namespace

Load WorkUnderWay::load_beside(DeviceStream stream) {
  if (!any_ || is_captured(stream)) return {};
  const std::scoped_lock lock(mutex_);
  return recent_peak_beside(stream.handle);
}

Load WorkUnderWay::recent_peak_beside(StreamHandle stream) {
  int unfinished = 0;
  for (std::size_t i = 0; i < entries_.size() && unfinished < kUnfinishedToFind; ++i) {
    Entry& entry = entries_[next_to_ask_++ % entries_.size()];
    if (entry.recent.calls == 0 || entry.submitters > 0) continue;
    if (entry.done->finished()) {
      entry.recent = {};
    } else {
      ++unfinished;
    }
  }
  bool busy = false;
  Load others;
  for (const Entry& entry : entries_) {
    if (entry.recent.calls == 0) continue;
    busy = true;
    if (entry.stream != stream) others = others + Load{entry.recent.batch / entry.recent.calls, 1};
  }
  const Clock::time_point now = Clock::now();
  if (now - last_near_peak_ > kPeakMemory || others.batch > peak_.batch) peak_ = others;
  if (2 * others.batch >= peak_.batch) last_near_peak_ = now;
  any_ = busy || peak_.batch > 0;
  return peak_;
}

WorkUnderWay::Submission::Submission(WorkUnderWay& work, DeviceStream stream, std::size_t batch) {
  const std::scoped_lock lock(work.mutex_);
  others = work.recent_peak_beside(stream.handle);
  for (Entry& known : work.entries_) {
    if (known.stream == stream.handle || (entry == nullptr && known.recent.calls == 0))
      entry = &known;
  }
  if (entry == nullptr) entry = &work.entries_.emplace_back();
  if (!entry->done) entry->done = stream.device->create_event();
  entry->stream = stream.handle;
  Load& recent = entry->recent;
  if (recent.calls == kCallsInAMean) recent = {recent.batch / 2, recent.calls / 2};
  recent = recent + Load{batch, 1};
  ++entry->submitters;
  work.any_ = true;
}

// If the stream has failed, its next use says so.
WorkUnderWay::Submission::~Submission() {
  quietly([&] { entry->done->record(entry->stream); });
  --entry->submitters;
}

}  // namespace cistern::detail
