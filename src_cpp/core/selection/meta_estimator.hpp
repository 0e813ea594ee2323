// The empirical Bayes estimate of the meta-covariates' theta.
#pragma once

#include "numeric/estimator.hpp"
#include "selection/independent.hpp"
#include "selection/meta_design.hpp"

namespace bsur {

/// Writes the log odds of all cells for this theta.
void write_log_odds(const MetaDesign& design, const Vec& theta, std::vector<float>& odds);

class MetaEstimator final : public Estimator {
 public:
  MetaEstimator(std::shared_ptr<const MetaDesign> design, MetaMethod method);

  /// The log odds at the present estimate, which all chains read.
  [[nodiscard]] const IndependentPrior::Odds& odds() const { return odds_; }

  bool step(const Review& window) override;
  [[nodiscard]] Estimated report(const Review& all) const override;

  void transfer(Archive& io) override {
    io(theta_, windows_, frozen_);
    if (io.reading()) move_to(theta_);
  }

 private:
  void move_to(const Vec& theta);

  std::shared_ptr<const MetaDesign> design_;
  MetaMethod method_;
  IndependentPrior::Odds odds_;
  Vec theta_;
  int windows_ = 0;
  bool frozen_;  ///< Theta is final: it was given, or the pilot run is over.
};

}  // namespace bsur
