#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "backend/device/host_queue.hpp"

namespace cistern::test {

// A place in a stream's work. With no queue, it has been passed.
struct QueuePoint {
  std::shared_ptr<detail::HostQueue> queue;
  std::uint64_t position = 0;

  [[nodiscard]] bool reached() const { return !queue || queue->reached(position); }
};

// What a CUDA pool would take from the card. Blocks lie by best fit in one range of addresses, and
// each step of it stays reserved while a block, or a free that is still pending, touches it.
// It only keeps the books, and is not thread-safe.
class MockReservation {
 public:
  // Whether the allocating stream is ordered after a pending free.
  using Follows = std::function<bool(const QueuePoint&)>;

  // The block's offset, or nothing if it would take the reservation past `most`, or would
  // end beyond `addresses`.
  [[nodiscard]] std::optional<std::size_t> place(std::size_t bytes, const Follows& follows,
                                                 std::size_t most, std::size_t addresses);
  void free(std::size_t offset, std::size_t bytes, QueuePoint after);
  void trim();

  // Freed, but of no use to that stream yet.
  [[nodiscard]] std::size_t pending_bytes(const Follows& follows) const;
  [[nodiscard]] detail::Reserved reserved() const { return reserved_; }

 private:
  struct Hole {
    std::size_t end;
    QueuePoint after;
  };
  using Holes = std::map<std::size_t, Hole>;  // by offset; the last has no end

  void merge_finished_frees();
  [[nodiscard]] std::size_t best_fit(std::size_t bytes, const Follows& follows) const;
  [[nodiscard]] static std::size_t touched_bytes(const Holes& holes);

  static constexpr std::size_t kEnd = std::size_t{1} << 60;

  Holes holes_{{0, {kEnd, {}}}};
  detail::Reserved reserved_{};
};

}  // namespace cistern::test
