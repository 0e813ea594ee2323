// From the records of a binomial or Poisson fit to a result in the user's units.
#pragma once

#include "run/review.hpp"

namespace bsur {

/// `scales` holds the user's units per unit of each predictor, and `readings` names the traces.
Result report_glm(const Vec& scales, const Review& review, const Readings& readings);

}  // namespace bsur
