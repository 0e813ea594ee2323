// Gives extra moves to the rows and cells of the panel that hold back convergence.
#pragma once

#include "run/costs.hpp"
#include "run/review.hpp"

namespace bsur {

class RowPlanner {
 public:
  explicit RowPlanner(bool has_marginal) : has_marginal_(has_marginal) {}

  /// `gram` is that of the plan's panel.
  void plan(const Problem& problem, const Costs& costs, const Review& review, const Mat& gram,
            Plan& plan);

  void transfer(Archive& io) { io(sweeps_, row_difficulty_, cell_difficulty_); }

 private:
  void plan_sweeps(const Problem& problem, const Costs& costs, const Review& review,
                   const Mat& gram, Plan& plan);
  void plan_flips(const Problem& problem, const Costs& costs, const Review& review, Plan& plan);

  bool has_marginal_;
  Vec sweeps_;  ///< Per predictor, in the last plan.
  Vec row_difficulty_;
  Vec cell_difficulty_;
};

/// Old evidence fades, so that what mattered in one window is not dropped in the next.
inline void remember(Vec& memory, const Vec& fresh, double fading = 0.3) {
  memory = memory.size() == 0 ? fresh : Vec(fresh.cwiseMax(fading * memory));
}

}  // namespace bsur
