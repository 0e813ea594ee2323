// Variable selection for one binary or count response; see docs/treatment-effects.md.
#pragma once

#include <cstdint>
#include <vector>

#include "bsur/sampler.hpp"

namespace bsur {

enum class Family : std::uint8_t {
  binomial,  ///< 0 or 1, with the logit link.
  poisson,   ///< Counts, with the log link.
};

struct Likelihood {
  Family family = Family::binomial;
  std::vector<double> offset;  ///< Added to the linear predictor; empty for 0.
};

/// Fits under the model's selection prior and slabs; its covariance is not used. The intercept and
/// the covariates, made orthogonal with a mean square of 1, have N(0, 2.5^2) coefficients.
///
/// The result has pip, coef, coef_sd, traces, estimated, draws.chain, draws.coef and the verdict.
/// A run that is cancelled or runs out of time throws Cancelled.
BSUR_API Result fit_glm(Data data, const Likelihood& likelihood, const Model& model,
                        const Settings& settings = {}, const Run& run = {});

}  // namespace bsur
