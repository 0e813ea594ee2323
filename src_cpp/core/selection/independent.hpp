// Cells that are independent, with odds that are looked up in a table.
#pragma once

#include "selection/prior.hpp"

namespace bsur {

inline float to_log_odds(double probability) {
  return std::clamp(static_cast<float>(logit(probability)), -certain, certain);
}

class IndependentPrior : public SelectionPrior {
 public:
  /// Log odds per predictor or per cell. Chains may share them.
  using Odds = std::shared_ptr<std::vector<float>>;

  IndependentPrior(int p, int s, Odds odds, Random& /*random*/)
      : SelectionPrior(p, s), odds_(std::move(odds)) {}

  void log_odds(Indices predictors, int response, float* out) const final {
    const float* column = odds_->data() + (std::ssize(*odds_) > p_ ? Index{response} * p_ : 0);
    for (const int j : predictors) *out++ = column[j];
  }

 protected:
  Odds odds_;
};

}  // namespace bsur
