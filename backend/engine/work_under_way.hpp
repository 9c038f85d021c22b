#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>

#include "backend/device/device.hpp"

namespace cistern::detail {

// What other streams have on the GPU.
struct Load {
  std::size_t batch = 0;
  std::size_t calls = 0;

  Load operator+(const Load& other) const { return {batch + other.batch, calls + other.calls}; }

  // The part that runs beside one more call, if streams share this many hardware queues.
  [[nodiscard]] Load running(std::size_t queues) const {
    return calls < queues ? *this : Load{batch * (queues - 1) / calls, queues - 1};
  }
};

// Which streams have batches on the GPU, and how large theirs usually are. A kernel that is quick
// for one caller takes more multiprocessors than it keeps busy, so callers who meet should take
// another. The count only guides that choice, and a wrong one costs time alone.
class WorkUnderWay {
 public:
  WorkUnderWay() = default;
  explicit WorkUnderWay(std::chrono::milliseconds memory) : memory_(memory) {}

  // Calls submit(others), which queues `batch` ciphertexts on `stream`, with the next function's
  // answer. The batch counts from before that, so that callers who start together see each other.
  template <class Submit>
  void add(DeviceStream stream, std::size_t batch, Submit submit) {
    // A graph runs later, beside who knows what.
    if (stream.is_captured()) return submit(Load{});
    const Submission submission(*this, stream, batch);
    submit(submission.others);
  }

  // The batches of other streams. A crowd of callers tends to finish together, so its recent peak
  // in number still counts. Takes no lock once there has been none for a while.
  Load load_beside(DeviceStream stream);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    StreamHandle stream = nullptr;
    Load recent;  // its latest calls, of which a few would say little about the next
    Clock::time_point last_call;
    bool busy = false;
    std::unique_ptr<DeviceEvent> done;
    std::atomic<int> submitters = 0;  // who have yet to record `done`
  };

  struct Submission {
    Submission(WorkUnderWay& work, DeviceStream stream, std::size_t batch);
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;
    ~Submission();

    Load others;
    Entry* entry = nullptr;
  };

  void notice_finished(StreamHandle asker, Clock::time_point now);
  Load recent_peak_beside(StreamHandle stream);
  Entry& entry_for(StreamHandle stream);

  std::chrono::milliseconds memory_{100};  // a few waves of the slowest kernel
  std::atomic<bool> any_ = false;
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::size_t next_to_ask_ = 0;
  std::size_t peak_calls_ = 0;
  Load last_seen_;  // the latest that was not empty
  Clock::time_point last_near_peak_;
};

}  // namespace cistern::detail
