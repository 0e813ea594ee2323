#include "l0/pilot.hpp"

#include <iterator>

#include "moves/odds.hpp"

namespace bsur::l0 {
namespace {

/// A round sweeps the shortlist this many times, then every other predictor once.
constexpr int sweeps_per_round = 50;
constexpr int warmup_rounds = 2;

/// Updates the candidates of the subset's window, given the members outside them.
class PilotChain {
 public:
  PilotChain(Window& window, const Criterion& criterion, Random& random)
      : subset_(window, criterion), random_(random) {}

  /// Returns each candidate's mean conditional probability of inclusion.
  Eigen::ArrayXd run(Indices candidates, std::vector<int>& support, int sweeps,
                     const Workers& workers) {
    subset_.open(candidates, support);
    Eigen::ArrayXd total = Eigen::ArrayXd::Zero(length(candidates));
    for (int i = 0; i < sweeps && !workers.stopped(); ++i) {
      sweep(total);
      relocate();
      relocate();
    }
    support = subset_.support();
    return total / sweeps;
  }

 private:
  static constexpr int stretch = 4 * lanes;

  /// For each place of `range` that is out, the probability that it enters.
  void find_chances(Range range) {
    auto chances = chances_.head(range.size);
    if (subset_.full()) {
      chances.setZero();
      return;
    }
    const Criterion& criterion = subset_.criterion();
    const double rest = criterion.score(1, subset_.penalty(), subset_.size() + 1) - subset_.score();
    chances = criterion.half_samples * subset_.shares_with(range).log() + rest +
              subset_.penalties().segment(range.begin, range.size).array();
    chances = 1 / (1 + chances.max(-200.0).min(200.0).exp());  // No uniform is below exp(-200).
  }

  /// The chances of a stretch of places are found together, and stand until the model changes.
  void sweep(Eigen::ArrayXd& total) {
    for (int place = 0; place < length(total);) {
      const Range range{place, std::min(stretch, length(total) - place)};
      find_chances(range);
      for (bool changed = false; place < range.end() && !changed; ++place) {
        const int slot = subset_.slot(place);
        const double chance = slot < 0 ? chances_[place - range.begin]
                                       : expit(subset_.score_without(slot) - subset_.score());
        total[place] += chance;
        changed = (random_.uniform() < chance) != (slot >= 0);
        if (changed && slot < 0) subset_.add(place);
        if (changed && slot >= 0) subset_.remove(slot);
      }
    }
  }

  /// Redraws which candidate holds one slot. Single flips cannot pass a strong effect between
  /// correlated predictors, since the models with both and with neither are improbable.
  void relocate() {
    const int count = subset_.window().candidates();
    if (subset_.size() == 0) return;
    const int slot = random_.below(subset_.size());
    const int from = subset_.place(slot);
    if (from >= count) return;
    auto shares = subset_.shares_replacing(slot);
    shares[from] = subset_.share();
    log_weights_.setZero(padded(count));
    log_weights_.head(count) =
        -subset_.criterion().half_samples * shares.log() - subset_.penalties().head(count).array();
    weights_.resize(padded(count));
    relative_weights(log_weights_.data(), count, weights_.data());
    const int to = random_.categorical(weights_.data(), count, weights_.cast<double>().sum());
    if (to == from) return;
    subset_.remove(slot);
    if (subset_.can_add(to)) subset_.add(to);
  }

  Subset subset_;
  Random& random_;
  Eigen::Array<double, stretch, 1> chances_;
  Eigen::ArrayXd log_weights_;
  Eigen::ArrayXf weights_;
};

}  // namespace

Vec sample_inclusion(Window& window, const Criterion& criterion, const PilotPlan& plan,
                     Random& random, const Workers& workers) {
  const int predictors = length(criterion.penalties);
  std::vector<int> others;
  std::ranges::set_difference(sequence(predictors), plan.shortlist, std::back_inserter(others));
  const int rounds = ((plan.sweeps - 1) / sweeps_per_round) + 1;
  PilotChain chain(window, criterion, random);
  std::vector<int> support = plan.start;
  Eigen::ArrayXd total = Eigen::ArrayXd::Zero(predictors);
  for (int round = -warmup_rounds; round < rounds && !workers.stopped(); ++round) {
    if (round == 0) total.setZero();
    total(plan.shortlist) += chain.run(plan.shortlist, support, sweeps_per_round, workers);
    for (const Indices run : runs_of(others, plan.width)) {
      if (!workers.stopped()) total(run) += chain.run(run, support, 1, workers);
    }
  }
  return total / rounds;
}

}  // namespace bsur::l0
