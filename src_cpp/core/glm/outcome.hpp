// A binary or count response. Its log likelihood is y * eta - cumulant(eta), summed over the rows.
#pragma once

#include "bsur/glm.hpp"
#include "data/tables.hpp"

namespace bsur {

class Outcome {
 public:
  /// Checks the response and the offset.
  Outcome(const Tables& tables, const Likelihood& likelihood);

  [[nodiscard]] const Eigen::ArrayXd& values() const { return values_; }

  /// The offset, plus about the intercept of a model without other terms.
  [[nodiscard]] const Eigen::ArrayXd& baseline() const { return baseline_; }

  /// About the information on the effect of one standardised predictor.
  [[nodiscard]] double information() const;

  [[nodiscard]] Eigen::ArrayXd cumulant(const Eigen::ArrayXd& eta) const;
  [[nodiscard]] Eigen::ArrayXd mean(const Eigen::ArrayXd& eta) const;
  [[nodiscard]] Eigen::ArrayXd variance(const Eigen::ArrayXd& mean) const;

  /// A linear predictor that follows the response, from which Newton's method starts well.
  [[nodiscard]] Eigen::ArrayXd first_guess() const;

  /// Keeps a linear predictor where the curvature neither vanishes nor explodes.
  [[nodiscard]] Eigen::ArrayXd bounded(const Eigen::ArrayXd& eta) const;

 private:
  bool binary_;
  Eigen::ArrayXd values_;
  Eigen::ArrayXd baseline_;
};

}  // namespace bsur
