// Where the chains spend their effort. Warm-up revises the plan; sampling keeps it fixed.
#pragma once

#include "covariance/prior.hpp"
#include "moves/pattern_jump.hpp"

namespace bsur {

/// Extra moves for one predictor of the panel, in each iteration.
struct RowEffort {
  static constexpr double sweeps_per_jump = 4;

  int sweeps = 0;
  std::vector<int> leads;      ///< The responses around which it jumps.
  std::optional<double> tilt;  ///< Set if it also jumps with the covariance integrated out.
  std::vector<std::pair<int, double>> flips;  ///< A response, and its mean number of double flips.

  void transfer(Archive& io) { io(sweeps, leads, tilt, flips); }
};

/// Extra updates of the covariance, for a response with many gaps.
struct GapEffort {
  int response;
  int steps;
  GraphEffort graph;

  void transfer(Archive& io) { io(response, steps, graph); }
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
  std::vector<RowEffort> rows;  ///< By place in the panel.
  /// Each row of the panel is looked at for shared effects once in this many iterations.
  int scouting_period = 4;
  JumpPlan jumps;
  GraphEffort graph;
  LatentEffort latent;
  /// Nominal seconds per iteration, from operation counts, so that no choice depends on a clock.
  double cost = 0;

  void transfer(Archive& io) {
    io(panel, period, rows, scouting_period, jumps, graph, latent.period, latent.gaps, cost);
  }
};

}  // namespace bsur
