// Where the chains spend their effort. Warm-up revises the plan; sampling keeps it fixed.
#pragma once

#include "covariance/decomposable.hpp"
#include "moves/row_moves.hpp"

namespace bsur {

struct Plan {
  /// The uncertain predictors, which every iteration sweeps. It may be empty.
  Arrangement panel;
  /// All predictors are swept once in this many iterations; never if 0.
  int period = 1;
  PatternPlan patterns;
  GraphEffort graph;
  /// Nominal seconds per iteration, from operation counts, so that no choice depends on a clock.
  double cost = 0;
};

}  // namespace bsur
