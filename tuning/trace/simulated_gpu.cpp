#include "tuning/trace/simulated_gpu.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <vector>

namespace cistern::tuning {
namespace {

using detail::StreamHandle;
using Tick = SimulatedGpu::Tick;

struct SimulatedStream {
  std::uint64_t id;
  Tick busy_until = 0;
  Tick held_until = 0;  // by a wait for another stream
};

SimulatedStream& state_of(StreamHandle stream) { return *static_cast<SimulatedStream*>(stream); }

class SimulatedEvent final : public detail::DeviceEvent {
 public:
  explicit SimulatedEvent(const Tick& now) : now_(now) {}

  void record(StreamHandle stream) override { reached_at_ = state_of(stream).busy_until; }
  bool finished() override { return reached_at_ <= now_; }
  void hold_up(StreamHandle stream) override {
    SimulatedGpu::keep_busy(stream, reached_at_);
    state_of(stream).held_until = std::max(state_of(stream).held_until, reached_at_);
  }

 private:
  const Tick& now_;
  Tick reached_at_ = 0;
};

// As in a CUDA pool, freed bytes serve their own stream at once, and any other only when that
// stream has reached the free. The driver splits and merges blocks, so only totals are kept.
class SimulatedHeap final : public detail::DeviceHeap {
 public:
  SimulatedHeap(const Tick& now, std::size_t number, std::size_t most_bytes)
      : now_(now), base_(number * detail::kLargestSize), most_bytes_(most_bytes) {}

  void* allocate(std::size_t bytes, StreamHandle stream) override {
    const std::uint64_t id = state_of(stream).id;
    retire_frees(now_);
    const auto fits = [&] { return taken_ + bytes <= most_bytes_ + pending_on(id); };
    // At the limit it also gets the frees that it has been made to wait for.
    if (taken_ + bytes > most_bytes_ && !fits()) {
      retire_frees(state_of(stream).held_until);
      if (!fits()) return nullptr;
    }
    taken_ += bytes - reuse_pending(id, bytes);
    reserved_.now = std::max(reserved_.now, detail::round_up(taken_, detail::kReservationStep));
    reserved_.peak = std::max(reserved_.peak, reserved_.now);

    if (unused_slots_.empty()) {
      unused_slots_.push_back(sizes_.size());
      sizes_.emplace_back();
    }
    const std::size_t slot = unused_slots_.back();
    unused_slots_.pop_back();
    sizes_[slot] = bytes;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never dereferenced
    return reinterpret_cast<void*>(base_ + slot * detail::kAlignment);
  }

  void free(void* block, StreamHandle stream) override {
    const std::size_t slot = (reinterpret_cast<std::uintptr_t>(block) - base_) / detail::kAlignment;
    unused_slots_.push_back(slot);
    const auto [id, busy_until, held_until] = state_of(stream);
    pending_[{id, busy_until}] += sizes_[slot];
    due_.emplace(busy_until, id);
  }

  void trim() override {
    retire_frees(now_);
    reserved_.now = detail::round_up(taken_, detail::kReservationStep);
  }

  [[nodiscard]] std::optional<detail::Reserved> reserved() const override { return reserved_; }

 private:
  void retire_frees(Tick due_by) {
    for (; !due_.empty() && due_.begin()->first <= due_by; due_.erase(due_.begin())) {
      const auto frees = pending_.extract({due_.begin()->second, due_.begin()->first});
      if (!frees.empty()) taken_ -= frees.mapped();
    }
  }

  [[nodiscard]] std::size_t pending_on(std::uint64_t stream) const {
    return std::accumulate(pending_.lower_bound({stream, 0}), pending_.lower_bound({stream + 1, 0}),
                           std::size_t{0},
                           [](std::size_t sum, const auto& frees) { return sum + frees.second; });
  }

  // Returns how many of the wanted bytes the stream's own pending frees gave.
  std::size_t reuse_pending(std::uint64_t stream, std::size_t wanted) {
    std::size_t reused = 0;
    auto frees = pending_.lower_bound({stream, 0});
    while (reused < wanted && frees != pending_.end() && frees->first.first == stream) {
      const std::size_t part = std::min(frees->second, wanted - reused);
      reused += part;
      frees->second -= part;
      if (frees->second == 0) frees = pending_.erase(frees);
    }
    return reused;
  }

  const Tick& now_;
  std::uintptr_t base_;  // of its addresses
  std::size_t most_bytes_;
  std::vector<std::size_t> sizes_;  // by slot, which an address names
  std::vector<std::size_t> unused_slots_;
  std::map<std::pair<std::uint64_t, Tick>, std::size_t> pending_;  // bytes, by stream and tick
  std::set<std::pair<Tick, std::uint64_t>> due_;                   // the same, by tick and stream
  std::size_t taken_ = 0;                                          // allocated or pending
  detail::Reserved reserved_{};
};

}  // namespace

void SimulatedGpu::keep_busy(StreamHandle stream, Tick until) {
  state_of(stream).busy_until = std::max(state_of(stream).busy_until, until);
}

StreamHandle SimulatedGpu::create_stream(const std::string& /*name*/) {
  return new SimulatedStream{++streams_};
}

void SimulatedGpu::destroy_stream(StreamHandle stream) noexcept { delete &state_of(stream); }
bool SimulatedGpu::is_idle(StreamHandle stream) { return state_of(stream).busy_until <= now_; }
std::uint64_t SimulatedGpu::stream_id(StreamHandle stream) { return state_of(stream).id; }

std::unique_ptr<detail::DeviceEvent> SimulatedGpu::create_event() {
  return std::make_unique<SimulatedEvent>(now_);
}

std::unique_ptr<detail::DeviceHeap> SimulatedGpu::create_heap(detail::HeapOptions options) {
  if (options.synchronous) return CountingDevice::create_heap(options);
  return std::make_unique<SimulatedHeap>(now_, ++heaps_, options.most_bytes);
}

}  // namespace cistern::tuning
