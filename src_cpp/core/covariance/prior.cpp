#include "covariance/prior.hpp"

#include "covariance/decomposable.hpp"

namespace bsur {

std::unique_ptr<CovariancePrior> make_prior(const Covariance& spec, const Columns& responses) {
  return std::make_unique<WishartPrior>(spec, responses);
}

}  // namespace bsur
