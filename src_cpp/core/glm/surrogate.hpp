// The log likelihood expanded to second order about one linear predictor: a weighted regression.
//
// Chains propose from it and correct for its error, so the centre affects only their speed.
#pragma once

#include "glm/problem.hpp"

namespace bsur {

class Surrogate {
 public:
  /// `problem` must outlive it.
  Surrogate(const GlmProblem& problem, const Eigen::ArrayXd& centre, Workers& workers)
      : outcome_(&problem.outcome),
        centre_(outcome_->bounded(centre)),
        cumulant_(outcome_->cumulant(centre_)),
        mean_(outcome_->mean(centre_)),
        weights_(outcome_->variance(mean_)),
        grams_(problem.parts()) {
    workers.all(problem.parts(), [&](int part) {
      const auto members = problem.columns(Eigen::all, problem.members(part));
      grams_[part] = problem.cross(part, weights_.matrix().asDiagonal() * Mat(members));
    });
  }

  [[nodiscard]] const Eigen::ArrayXd& weights() const { return weights_; }

  /// The weighted Gram matrix of a part's members.
  [[nodiscard]] const Mat& gram(int part) const { return grams_[part]; }

  [[nodiscard]] Eigen::ArrayXd gradient(const Eigen::ArrayXd& eta) const {
    return outcome_->values() - mean_ - (weights_ * (eta - centre_));
  }

  /// The true log likelihood less this one.
  [[nodiscard]] double error(const Eigen::ArrayXd& eta) const {
    const auto moved = eta - centre_;
    return (cumulant_ - outcome_->cumulant(eta) + (moved * (mean_ + (weights_ * moved / 2)))).sum();
  }

 private:
  const Outcome* outcome_;
  Eigen::ArrayXd centre_;
  Eigen::ArrayXd cumulant_;
  Eigen::ArrayXd mean_;
  Eigen::ArrayXd weights_;
  std::vector<Mat> grams_;
};

}  // namespace bsur
