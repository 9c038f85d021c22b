#include "tuning/compare/rule.hpp"

#include <algorithm>
#include <cmath>

#include "backend/device/device.hpp"
#include "tuning/compare/advice.hpp"

namespace cistern::tuning {
namespace {

constexpr double kTailWeight = 0.1;
constexpr double kSameSpeed = 0.01;
constexpr double kSameMemory = 1.05;

std::vector<Entrant*> competitors(Contest& contest) {
  std::vector<Entrant*> all;
  for (Entrant& entrant : contest.entrants) {
    if (entrant.competes()) all.push_back(&entrant);
  }
  return all;
}

// How far each entrant is behind the best cost and the best tail, as a share of them.
class Lag {
 public:
  Lag(const Contest& contest, const std::vector<Entrant*>& entrants) : contest_(contest) {
    for (const Entrant* entrant : entrants) {
      best_loss_ = std::min(best_loss_, contest.loss(*entrant).median);
      if (const auto& tail = entrant->summary.standing.tail)
        best_tail_ = std::min(best_tail_, tail->median);
    }
  }

  // In its best, its middle or its worst round.
  double operator()(const Entrant& entrant, double Spread::*round) const {
    const double cost = behind(contest_.loss(entrant).*round, best_loss_,
                               contest_.run_seconds.value_or(best_loss_));
    const auto& tail = entrant.summary.standing.tail;
    return tail ? std::lerp(cost, behind((*tail).*round, best_tail_, best_tail_), kTailWeight)
                : cost;
  }

 private:
  // A program's metric may be zero or negative.
  static double behind(double value, double best, double whole) {
    return (value - best) / (whole != 0 ? std::abs(whole) : 1);
  }

  const Contest& contest_;
  double best_loss_ = INFINITY;
  double best_tail_ = INFINITY;
};

bool is_about_as_lean(const Entrant& entrant, const Entrant& leanest) {
  const std::size_t step = entrant.summary.standing.memory.reserved ? detail::kReservationStep : 0;
  return static_cast<double>(entrant.memory()) <=
         kSameMemory * static_cast<double>(leanest.memory()) + static_cast<double>(step);
}

Entrant* choose(const std::vector<Entrant*>& fast_enough, const Lag& lag) {
  Entrant* const leanest = *std::ranges::min_element(fast_enough, {}, [&](const Entrant* entrant) {
    return std::pair(entrant->memory(), lag(*entrant, &Spread::median));
  });
  for (const char* simple : {"auto", "driver"}) {
    const auto found = std::ranges::find(fast_enough, simple, &Entrant::name);
    if (found != fast_enough.end() && is_about_as_lean(**found, *leanest)) return *found;
  }
  return leanest;
}

}  // namespace

void mark_front(Contest& contest) {
  const std::vector<Entrant*> all = competitors(contest);
  const auto point = [&](const Entrant* entrant) {
    return std::pair(contest.loss(*entrant).median, entrant->memory());
  };
  for (Entrant* const entrant : all) {
    entrant->on_front = std::ranges::none_of(all, [&](const Entrant* other) {
      return point(other) < point(entrant) && other->memory() <= entrant->memory();
    });
  }
}

void decide(Contest& contest) {
  mark_front(contest);
  std::vector<Entrant*> fast_enough = competitors(contest);
  if (fast_enough.empty()) return;
  const Lag lag(contest, fast_enough);
  const Entrant& fastest = **std::ranges::min_element(
      fast_enough, {}, [&](const Entrant* entrant) { return lag(*entrant, &Spread::median); });
  const double limit = lag(fastest, &Spread::most) + kSameSpeed;
  std::erase_if(fast_enough,
                [&](const Entrant* entrant) { return lag(*entrant, &Spread::least) > limit; });

  Entrant* const chosen = choose(fast_enough, lag);
  chosen->recommended = true;
  const Entrant* const driver = contest.find("driver");
  const bool caching_gains_nothing =
      std::ranges::count(fast_enough, driver) > 0 &&
      driver->summary.standing.allocator_share.value_or(1) < kSameSpeed;
  contest.advice = word_advice(contest, *chosen, !caching_gains_nothing);
}

}  // namespace cistern::tuning
