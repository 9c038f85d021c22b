#include "backend/engine/work_under_way.hpp"

#include <algorithm>

#include "backend/support/quietly.hpp"

namespace cistern::detail {
namespace {

// Fewer streams are usually one computation that forks and joins, and is alone in between.
constexpr std::size_t kSmallestCrowd = 4;
constexpr std::size_t kCallsInAMean = 64;
// A call asks the driver about events until this many are unfinished, however many streams work.
constexpr int kUnfinishedToFind = 2;

}  // namespace

Load WorkUnderWay::load_beside(DeviceStream stream) {
  if (!any_ || stream.is_captured()) return {};
  const std::scoped_lock lock(mutex_);
  return recent_peak_beside(stream.handle);
}

void WorkUnderWay::notice_finished(StreamHandle asker, Clock::time_point now) {
  int unfinished = 0;
  for (std::size_t i = 0; i < entries_.size() && unfinished < kUnfinishedToFind; ++i) {
    Entry& entry = entries_[next_to_ask_++ % entries_.size()];
    if (!entry.busy || entry.submitters > 0) continue;
    // The answer would change nothing, and cost a lone caller a hundredth of a small batch's time.
    if (entry.stream == asker && now - entry.last_call <= memory_) continue;
    entry.busy = !entry.done->finished();
    unfinished += entry.busy ? 1 : 0;
  }
}

Load WorkUnderWay::recent_peak_beside(StreamHandle stream) {
  const Clock::time_point now = Clock::now();
  notice_finished(stream, now);
  bool busy = false;
  Load others;
  for (const Entry& entry : entries_) {
    busy |= entry.busy;
    if (entry.busy && entry.stream != stream)
      others = others + Load{entry.recent.batch / entry.recent.calls, 1};
  }
  if (now - last_near_peak_ > memory_ || others.calls > peak_calls_) peak_calls_ = others.calls;
  if (4 * others.calls >= 3 * peak_calls_) last_near_peak_ = now;
  if (others.calls > 0) last_seen_ = others;
  any_ = busy || peak_calls_ > 0;
  if (peak_calls_ < kSmallestCrowd) return others;
  return {last_seen_.batch * peak_calls_ / last_seen_.calls, peak_calls_};
}

// The stream's own, or else one whose stream has been quiet for a while.
WorkUnderWay::Entry& WorkUnderWay::entry_for(StreamHandle stream) {
  const Clock::time_point now = Clock::now();
  const auto is_quiet = [&](const Entry& entry) {
    return !entry.busy && now - entry.last_call > memory_;
  };
  auto found = std::ranges::find(entries_, stream, &Entry::stream);
  if (found == entries_.end()) found = std::ranges::find_if(entries_, is_quiet);
  Entry& entry = found != entries_.end() ? *found : entries_.emplace_back();
  if (is_quiet(entry)) entry.recent = {};
  entry.stream = stream;
  entry.last_call = now;
  return entry;
}

WorkUnderWay::Submission::Submission(WorkUnderWay& work, DeviceStream stream, std::size_t batch) {
  const std::scoped_lock lock(work.mutex_);
  others = work.recent_peak_beside(stream.handle);
  entry = &work.entry_for(stream.handle);
  if (!entry->done) entry->done = stream.device->create_event();
  Load& recent = entry->recent;
  if (recent.calls == kCallsInAMean) recent = {recent.batch / 2, recent.calls / 2};
  recent = recent + Load{batch, 1};
  entry->busy = true;
  ++entry->submitters;
  work.any_ = true;
}

// If the stream has failed, its next use says so.
WorkUnderWay::Submission::~Submission() {
  quietly([&] { entry->done->record(entry->stream); });
  --entry->submitters;
}

}  // namespace cistern::detail
