#include "l0/search.hpp"

#include "l0/descent.hpp"

namespace bsur::l0 {
namespace {

/// Exploring a window ends after this many kicks in a row without a better model, or this much
/// work, which only models of many predictors reach.
constexpr int kick_patience = 150;
constexpr double kick_budget = 2e9;

/// A local minimum this far above the best one still serves as the start of the next kick.
constexpr double kick_slack = 2;

/// From 0 to `most`, with each order of magnitude equally likely.
int any_magnitude(int most, Random& random) {
  return std::min(most, static_cast<int>(std::pow(most + 2.0, random.uniform())) - 1);
}

/// Leaves a local minimum for another: some members are barred, and others forced in.
void kick(Subset& subset, Descent& descent, Random& random) {
  const int size = subset.size();
  for (int left = any_magnitude(size, random); left > 0; --left) {
    const int slot = random.below(subset.size());
    descent.bar(subset.place(slot));
    subset.remove(slot);
  }
  for (int left = random.below(3); left > 0; --left) {
    const int place = random.below(subset.window().candidates());
    if (subset.can_add(place)) subset.add(place);
  }
  descent.grow(any_magnitude(size + 16, random));
  descent.descend();
  descent.allow_all();
  descent.descend();
}

/// The best model so far, in a walk over all of them. Each depth has its own copy of the fit, so
/// that rounding errors do not pile up along the walk.
struct Enumeration {
  std::vector<Subset> depths;
  std::vector<int> best;
  double lowest = never;

  void visit(int depth, int first) {  // NOLINT(misc-no-recursion)
    const Subset& model = depths[depth];
    if (model.score() < lowest - score_tie) {
      lowest = model.score();
      best = model.support();
    }
    for (int place = first; place < model.window().size(); ++place) {
      if (!model.can_add(place)) continue;
      depths[depth + 1] = model;
      depths[depth + 1].add(place);
      visit(depth + 1, place + 1);
    }
  }
};

}  // namespace

std::vector<int> Search::enumerate() {
  subset_.open(sequence(predictors()), {});
  Enumeration walk{.depths = std::vector(predictors() + 1, subset_), .best = {}};
  walk.visit(0, 0);
  return walk.best;
}

std::vector<int> Search::improve(std::vector<int> support, Random& random) {
  for (double lowest = never; !workers_.stopped();) {
    subset_.open(shortlist(support), support);
    explore(random);
    if (!(subset_.score() < lowest - score_tie)) break;
    lowest = subset_.score();
    support = subset_.support();
    if (predictors() <= width_) break;
  }
  return support;
}

std::vector<int> Search::shortlist(Indices support) {
  std::vector<int> order = sequence(predictors());
  if (predictors() <= width_) return order;
  Eigen::ArrayXd prospects = Eigen::ArrayXd::Zero(predictors());
  for (const Indices run : runs_of(order, width_)) {
    if (workers_.stopped()) break;
    subset_.open(run, support);
    prospects.segment(run[0], length(run)) = Descent(subset_, workers_).prospects();
  }
  prospects = prospects.isNaN().select(never, prospects);
  prospects(support).setConstant(-never);
  const int kept = std::min(predictors(), width_ + length(support));
  std::ranges::partial_sort(order, order.begin() + kept, {},
                            [&](int j) { return std::pair(prospects[j], j); });
  order.resize(kept);
  std::ranges::sort(order);
  return order;
}

/// Leaves the subset at the best model that it finds in the window.
void Search::explore(Random& random) {
  Descent descent(subset_, workers_);
  std::vector<int> best = subset_.places();
  std::vector<int> start = best;
  double lowest = subset_.score();
  const auto is_record = [&] {
    if (subset_.score() < lowest - score_tie) subset_.refit(subset_.places());
    if (subset_.score() < lowest + kick_slack) start = subset_.places();
    if (!(subset_.score() < lowest - score_tie)) return false;
    lowest = subset_.score();
    best = start;
    return true;
  };
  descent.descend();
  is_record();
  descent.grow(64);
  descent.descend();
  is_record();
  for (bool again = true; again && !workers_.stopped();) {
    for (int idle = 0; idle < kick_patience && descent.work() < kick_budget; ++idle) {
      if (workers_.stopped()) break;
      subset_.refit(start);
      kick(subset_, descent, random);
      if (is_record()) idle = -1;
    }
    subset_.refit(best);
    again = descent.add_pair();
    descent.descend();
    again = is_record() && again;
  }
  subset_.refit(best);
}

}  // namespace bsur::l0
