#include "l0/descent.hpp"

namespace bsur::l0 {

Descent::Descent(Subset& subset, const Workers& workers)
    : subset_(subset),
      workers_(workers),
      allowed_((subset.penalties().array() / subset.criterion().half_samples).exp()),
      factors_(allowed_) {}

Descent::Move Descent::best_entry(int leaving) {
  const int count = subset_.window().candidates();
  if (leaving < 0 && subset_.full()) return {};
  auto ranks = leaving < 0 ? subset_.shares_with({0, count}) : subset_.shares_replacing(leaving);
  ranks *= factors_.head(count);
  work_ += count;
  const double lowest = ranks.minCoeff();
  if (!(lowest < never)) return {};
  const auto place = static_cast<int>(std::ranges::find(ranks, lowest) - ranks.begin());
  const double freed = leaving < 0 ? 0 : subset_.penalties()[subset_.place(leaving)];
  const double penalty = subset_.penalty() + subset_.penalties()[place] - freed;
  const int size = subset_.size() + (leaving < 0 ? 1 : 0);
  return {subset_.criterion().score(lowest / factors_[place], penalty, size), leaving, place};
}

Descent::Move Descent::best_move() {
  Move best{.score = subset_.score() - score_tie};
  const auto consider = [&](const Move& move) {
    if (move.score < best.score - score_tie) best = move;
  };
  consider(best_entry(-1));
  for (int slot = 0; slot < subset_.size(); ++slot) consider({subset_.score_without(slot), slot});
  if (best.leaving >= 0 || best.entering >= 0) return best;  // Exchanges cost more to find.
  for (int slot = 0; slot < subset_.size(); ++slot) consider(best_entry(slot));
  return best;
}

void Descent::make(const Move& move) {
  if (move.leaving >= 0) subset_.remove(move.leaving);
  if (move.entering >= 0 && subset_.can_add(move.entering)) subset_.add(move.entering);
  work_ += 2.0 * subset_.window().size() * subset_.size();
}

void Descent::descend() {
  // Among nearly collinear predictors, rounding could make a cycle of moves look like progress.
  const int most = 100 + (10 * std::min(subset_.criterion().cap(), subset_.window().size()));
  for (int step = 0; step < most && !workers_.stopped(); ++step) {
    const Move move = best_move();
    if (move.leaving < 0 && move.entering < 0) return;
    make(move);
  }
}

void Descent::grow(int count) {
  for (int step = 0; step < count && !workers_.stopped(); ++step) {
    const Move move = best_entry(-1);
    if (move.entering < 0) return;
    make(move);
  }
}

bool Descent::add_pair() {
  if (subset_.size() + 2 > subset_.criterion().cap()) return false;
  const std::vector<int> members = subset_.places();
  const std::vector<int> candidates = sequence(subset_.window().candidates());
  Move best{.score = subset_.score() - score_tie};
  int partner = -1;
  for (const Indices run : runs_of(candidates, 128)) {
    if (workers_.stopped()) return false;
    subset_.window().fetch(run);
    for (const int place : run) {
      if (!subset_.can_add(place)) continue;
      subset_.add(place);
      if (const Move move = best_entry(-1); move.score < best.score) {
        best = move;
        partner = place;
      }
      subset_.remove(subset_.size() - 1);
    }
    subset_.refit(members);
  }
  if (partner < 0) return false;
  make({.entering = partner});
  make(best);
  return true;
}

Eigen::ArrayXd Descent::prospects() {
  const int count = subset_.window().candidates();
  const Criterion& criterion = subset_.criterion();
  Eigen::ArrayXd lowest = Eigen::ArrayXd::Constant(count, never);
  const auto consider = [&](const auto& shares, double penalty, int size) {
    const double rest = penalty + criterion.size_costs[size];
    lowest = lowest.min(criterion.half_samples * (shares * factors_.head(count)).log() + rest);
  };
  if (!subset_.full()) {
    consider(subset_.shares_with({0, count}), subset_.penalty(), subset_.size() + 1);
  }
  for (int slot = 0; slot < subset_.size(); ++slot) {
    const double freed = subset_.penalties()[subset_.place(slot)];
    consider(subset_.shares_replacing(slot), subset_.penalty() - freed, subset_.size());
  }
  return lowest;
}

}  // namespace bsur::l0
