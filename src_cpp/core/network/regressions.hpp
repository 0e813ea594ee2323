// One chain's coefficients of the three regressions on the networks.
#pragma once

#include "covariance/precision.hpp"
#include "network/design.hpp"
#include "numeric/monitor.hpp"

namespace bsur {

/// The prior of the pairs that one response is in, by the other response. All have padding.
struct PairPriors {
  Eigen::ArrayXd log_odds;
  Eigen::ArrayXd mean;
  Eigen::ArrayXd weight;  ///< 1 / variance
};

class PairRegressions {
 public:
  PairRegressions(const PairDesign& design, Random& random);

  void priors_of(int response, PairPriors& out) const;

  /// The truncation to positive definite matrices is not renormalised, so given the precision these
  /// are ordinary regressions. While `climbing`, steps head for their modes and are never refused.
  void update(const Precision& precision, bool climbing, Random& random);

  void read(Readings& out) const;

  void transfer(auto& io) { io(coefficients_); }

 private:
  const PairDesign& design_;
  std::array<Vec, PairDesign::regressions> coefficients_;
};

}  // namespace bsur
