// The selection prior that learns from external data on the predictors; see
// docs/meta-covariates.md.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace bsur {

/// How theta is found. With `bayes` it is reported as the traces "theta_0", "theta_1", ..., and
/// otherwise as the estimate "theta".
enum class MetaMethod : std::uint8_t {
  em,     ///< The mode of its marginal posterior.
  ep,     ///< An approximation to that mode from one pilot run.
  bayes,  ///< Sampled along with everything else.
  fixed,  ///< As given.
};

/// A cell with meta-covariates w is included with probability
/// lower + (upper - lower) * expit(intercept + w'slopes). Theta lists the intercepts, then the
/// slopes. Whatever is given per cell has the predictor running fastest.
struct MetaCovariates {
  /// For each meta-covariate, one value per predictor or one per cell.
  std::vector<std::vector<double>> values;
  MetaMethod method = MetaMethod::em;
  /// Makes every entry of theta N(0, theta_sd^2). Empty for a weak prior on standardised values.
  std::optional<double> theta_sd;
  std::vector<double> theta;  ///< For MetaMethod::fixed.
  bool response_intercepts = false;
  double lower = 0;
  double upper = 1;
  /// Empty, one per predictor or one per cell. A cell that is not NaN here has that probability,
  /// and takes no part in theta.
  std::vector<double> fixed_prob;
  /// Multiplies each predictor's probabilities by a propensity, as Hotspot does. Theta must then be
  /// sampled or fixed, and `fixed_prob` empty.
  bool hotspots = false;
  std::optional<std::pair<double, double>> pi;  ///< Gamma, for the propensities.
  /// Any normal prior on theta, in place of `theta_sd`. The search for theta starts at its mean.
  std::vector<double> theta_mean{};
  std::vector<double> theta_precision{};
};

}  // namespace bsur
