// Empirical Bayes: hyperparameters that warm-up estimates from all chains, and sampling holds
// fixed.
#pragma once

#include "bsur/result.hpp"
#include "numeric/archive.hpp"

namespace bsur {

struct Review;

class Estimator {
 public:
  Estimator() = default;
  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;
  virtual ~Estimator() = default;

  /// Improves the estimate from a window of warm-up, while no chain runs. Returns whether it has
  /// settled. Windows double in length until all estimators have.
  virtual bool step(const Review& window) = 0;

  /// The estimate, with its uncertainty judged from all draws.
  [[nodiscard]] virtual Estimated report(const Review& all) const = 0;

  virtual void transfer(Archive& io) = 0;
};

}  // namespace bsur
