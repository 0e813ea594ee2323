// The network prior: spike and slab on the partial correlations of any graph.
#pragma once

#include "covariance/prior.hpp"

namespace bsur {

/// For a `spec` that has a network.
std::unique_ptr<CovariancePrior> network_prior(const Covariance& spec, const Columns& responses);

}  // namespace bsur
