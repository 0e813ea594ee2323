// What the moves cost, so that the plan can weigh them without looking at a clock.
#pragma once

#include "latent/model.hpp"
#include "run/plan.hpp"

namespace bsur {

/// Nominal seconds, from operation counts. Only their ratios steer the plan.
class Costs {
 public:
  Costs(const Problem& problem, const LatentModel& latent, const CovariancePrior& covariance,
        double effects, double edges)
      : latent_(latent),
        n_(static_cast<double>(problem.design.samples())),
        p_(problem.p()),
        s_(problem.s()),
        effects_(effects),
        edges_(edges),
        ternary_(problem.design.is_ternary()),
        precision_(covariance.seconds(edges)),
        streamed_(problem.everything.streamed() || !latent.empty()) {}

  [[nodiscard]] double panel(double size) const {
    const double per_cell = 1.5 + (0.2 * edges_ / s_);
    const double neighbours = effects_ / s_ * std::min(1.0, 256 / std::max(size, 1.0));
    const double per_effect =
        450 + (0.3 * size) + (1.5 * s_) + (0.1 * neighbours * std::min(size, 256.0));
    return 1e-9 * ((size * s_ * per_cell) + (effects_ * per_effect) + (100 * s_));
  }

  [[nodiscard]] double everything() const {
    const double scores = streamed_ ? n_ * per_score() : 0.15 * effects_;
    return panel(p_) + (1e-9 * p_ * scores);
  }

  [[nodiscard]] double precision() const { return precision_; }

  /// The hyperparameters, the precision and the record.
  [[nodiscard]] double rest() const {
    return precision() + (1e-9 * (1000 + (p_ * (2 + (0.12 * s_))) + (50 * effects_) +
                                  (s_ * (200 + (0.6 * s_) + (0.05 * edges_)))));
  }

  [[nodiscard]] double row_start(double effects) const {
    return 1e-9 * (300 + (3 * (s_ + (2 * edges_))) + (effects * (150 + (0.1 * effects * s_))));
  }

  /// With its share of the jumps, which integrate out some of the effects of correlated predictors.
  [[nodiscard]] double row_sweep(double effects, double bystanders, bool marginal) const {
    const double cells = std::min<double>(s_, JumpPlan::most_cells);
    const double together = cells + std::min(96.0, bystanders * cells / s_);
    const double jumps = (25 * cells) + (together * together * (0.2 + (0.002 * together)));
    return 1e-9 * (300 + (3 * s_) + (effects * (50 + (0.05 * effects * s_))) + jumps) +
           (marginal ? (5e-9 * jumps) + ((precision_ + (1e-9 * s_ * (s_ + 100))) / 4) : 0);
  }

  [[nodiscard]] double double_flip(double panel) const {
    const double block = std::min(panel, 256.0);
    const double neighbours = 1 + (effects_ / s_ * block / panel);
    return 1e-9 * (400 + (block * (5 + (0.2 * neighbours * (neighbours + 8)))));
  }

  [[nodiscard]] double scouting(int pairs) const {
    return 1e-9 * (20 + (2 * s_) + (pairs > 0 ? 100 + (3 * (s_ + edges_)) + (6 * pairs) : 0));
  }

  [[nodiscard]] double all_pairs() const { return 1e-9 * (25 + (0.04 * s_)) * s_ * (s_ - 1) / 2; }

  [[nodiscard]] double graph_sweep(const GraphEffort& effort) const {
    return 1e-9 * (1 + (s_ / 400)) *
           ((60.0 * length(effort.unsettled)) + (300.0 * effort.exchanges) + 100 + (10 * edges_));
  }

  [[nodiscard]] double coefficients(const Plan& plan) const {
    const int size = length(plan.panel.predictors);
    return rest() + (size > 0 ? panel(size) : 0) +
           (plan.period > 0 ? everything() / plan.period : 0);
  }

  [[nodiscard]] double graph(const GraphEffort& effort) const {
    return (all_pairs() / effort.period) + (effort.sweeps * graph_sweep(effort));
  }

  /// One update of the latent terms, with the new scores that the panel then needs.
  [[nodiscard]] double latent(const Plan& plan) const {
    const double size = length(plan.panel.predictors);
    const double swept = plan.period > 0 ? size + ((p_ - size) / plan.period) : size;
    const double specific = latent_.specific.size();
    double cost = 3000 + (n_ * ((size * per_score()) + effects_ + (0.1 * s_ * s_) + specific)) +
                  (0.03 * specific * specific * specific);
    for (const Use& use : latent_.uses) {
      const Term& term = latent_.terms[use.term];
      const double dense = term.dense() ? 0.1 * term.size() : 0;
      cost += 3000 + (n_ * (2 + (0.5 * edges_ / s_) + (2 * dense))) + (80.0 * term.size());
      if (use.absorbs)
        cost +=
            (swept * (2 + ((ternary_ ? 0.06 : 0.7) * n_) + dense)) + (effects_ / s_ * (500 + n_));
    }
    return 1e-9 * cost;
  }

 private:
  /// Nanoseconds per entry of X for the scores of all responses.
  [[nodiscard]] double per_score() const {
    return ternary_ ? 0.04 + (0.011 * s_) : 0.6 + (0.03 * s_);
  }

  const LatentModel& latent_;
  double n_;
  double p_;
  double s_;
  double effects_;
  double edges_;
  bool ternary_;
  double precision_;
  bool streamed_;
};

}  // namespace bsur
