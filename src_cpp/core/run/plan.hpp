// Where the chains spend their effort. Warm-up revises the plan; sampling keeps it fixed.
#pragma once

#include "covariance/prior.hpp"
#include "moves/pattern_jump.hpp"

namespace bsur {

/// Extra updates of the covariance, for a response with many gaps.
struct GapEffort {
  int response;
  int steps;
  GraphEffort graph;
};

struct LatentEffort {
  int period = 1;  ///< The latent terms are redrawn once in this many iterations.
  std::vector<GapEffort> gaps;
};

struct Plan {
  /// The uncertain predictors, which every iteration sweeps. It may be empty.
  Arrangement panel;
  /// All predictors are swept once in this many iterations; never if 0.
  int period = 1;
  /// For each place in the panel, the sweeps along its row in an iteration.
  std::vector<int> row_sweeps;
  /// Set for the places that also get jumps with the covariance integrated out.
  std::vector<std::optional<double>> tilts;
  /// The other rows of the panel are looked at for shared effects once in this many iterations.
  int scouting_period = 4;
  JumpPlan jumps;
  GraphEffort graph;
  LatentEffort latent;
  /// Nominal seconds per iteration, from operation counts, so that no choice depends on a clock.
  double cost = 0;
};

}  // namespace bsur
