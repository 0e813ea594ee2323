#include "covariance/prior.hpp"

#include "covariance/decomposable.hpp"
#include "network/prior.hpp"

namespace bsur {

std::unique_ptr<CovariancePrior> make_prior(const Covariance& spec, const Columns& responses) {
  if (spec.network) return network_prior(spec, responses);
  return std::make_unique<WishartPrior>(spec, responses);
}

}  // namespace bsur
