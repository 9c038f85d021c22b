#include "tests/memory/mock_reservation.hpp"

#include <algorithm>

#include "backend/support/bytes.hpp"

namespace cistern::test {

std::optional<std::size_t> MockReservation::place(std::size_t bytes, const Follows& follows,
                                                  std::size_t most, std::size_t addresses) {
  merge_finished_frees();
  const std::size_t offset = best_fit(bytes, follows);
  const std::size_t end = offset + bytes;
  if (end > addresses) return std::nullopt;
  Holes left = most == SIZE_MAX ? std::move(holes_) : holes_;  // a copy only if it can fail
  const auto beyond = left.lower_bound(end);
  const Hole last = std::prev(beyond)->second;
  left.erase(left.find(offset), beyond);
  if (last.end > end) left.emplace(end, last);

  // The driver moves a step that nothing touches to where it is needed.
  const std::size_t reserved = std::max(reserved_.now, touched_bytes(left));
  if (reserved > most) return std::nullopt;
  holes_ = std::move(left);
  reserved_ = {reserved, std::max(reserved, reserved_.peak)};
  return offset;
}

void MockReservation::free(std::size_t offset, std::size_t bytes, QueuePoint after) {
  holes_.emplace(offset, Hole{offset + bytes, std::move(after)});
}

void MockReservation::trim() {
  merge_finished_frees();
  reserved_.now = touched_bytes(holes_);
}

std::size_t MockReservation::pending_bytes(const Follows& follows) const {
  std::size_t bytes = 0;
  for (const auto& [offset, hole] : holes_) {
    if (!hole.after.reached() && !follows(hole.after)) bytes += hole.end - offset;
  }
  return bytes;
}

void MockReservation::merge_finished_frees() {
  Hole* before = nullptr;  // if it has finished
  for (auto at = holes_.begin(); at != holes_.end();) {
    Hole& hole = at->second;
    if (hole.after.reached()) hole.after = {};
    if (!hole.after.queue && before != nullptr && before->end == at->first) {
      before->end = hole.end;
      at = holes_.erase(at);
    } else {
      before = hole.after.queue ? nullptr : &hole;
      ++at;
    }
  }
}

// The start of the shortest run of usable holes that is long enough.
std::size_t MockReservation::best_fit(std::size_t bytes, const Follows& follows) const {
  std::vector<std::pair<std::size_t, std::size_t>> runs;  // length and offset
  for (const auto& [offset, hole] : holes_) {
    if (hole.after.queue && !follows(hole.after)) continue;
    if (runs.empty() || runs.back().second + runs.back().first != offset) {
      runs.emplace_back(0, offset);
    }
    runs.back().first += hole.end - offset;
  }
  std::erase_if(runs, [&](const auto& run) { return run.first < bytes; });
  return std::ranges::min(runs).second;
}

std::size_t MockReservation::touched_bytes(const Holes& holes) {
  std::size_t bytes = kEnd;
  for (const auto& [offset, hole] : holes) {
    const std::size_t first = detail::round_up(offset, detail::kReservationStep);
    const std::size_t end = hole.end - hole.end % detail::kReservationStep;
    if (!hole.after.queue && first < end) bytes -= end - first;
  }
  return bytes;
}

}  // namespace cistern::test
