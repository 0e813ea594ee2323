// From the chains' records, on the priors' scale, to a result in the user's units.
#pragma once

#include "run/review.hpp"

namespace bsur {

/// Fills the estimates and the draws. `readings` names the traces.
Result report(const Problem& problem, const Review& review, const Readings& readings);

}  // namespace bsur
