// The L0 score of a model, from its residual sum of squares and its predictors' penalties.
#pragma once

#include "numeric/linalg.hpp"

namespace bsur::l0 {

/// A fit that leaves less than this share of the variance is perfect. All perfect fits count as
/// leaving exactly this share, so that the penalty chooses among them and rounding does not.
constexpr double perfect_share = 1e-10;

/// Scores closer than this are tied.
constexpr double score_tie = 1e-7;

struct Criterion {
  double half_samples = 0;
  Vec penalties;   ///< One per predictor.
  Vec size_costs;  ///< A further penalty for each model size, from 0 to the cap.

  [[nodiscard]] int cap() const { return length(size_costs) - 1; }

  /// Up to a constant, for a model that leaves `share` of the variance unexplained.
  [[nodiscard]] double score(double share, double penalty, int size) const {
    return (half_samples * std::log(std::max(perfect_share, share))) + penalty + size_costs[size];
  }
};

}  // namespace bsur::l0
