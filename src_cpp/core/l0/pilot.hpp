// Inclusion probabilities when models have probabilities proportional to exp(-score).
#pragma once

#include "l0/subset.hpp"
#include "numeric/workers.hpp"

namespace bsur::l0 {

struct PilotPlan {
  std::vector<int> start;      ///< A model of high probability.
  std::vector<int> shortlist;  ///< In order, the predictors that get all of the sweeps.
  int width = 0;               ///< The others are visited in windows of this size, less often.
  int sweeps = 0;
};

/// Gibbs sampling, which averages conditional probabilities and not indicators.
Vec sample_inclusion(Window& window, const Criterion& criterion, const PilotPlan& plan,
                     Random& random, const Workers& workers);

}  // namespace bsur::l0
