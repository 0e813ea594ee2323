// The precision as partial correlations and a diagonal, and what the moves on it share.
#pragma once

#include "data/residuals.hpp"
#include "network/delayed_matrix.hpp"
#include "network/regressions.hpp"

namespace bsur {

/// The precision is diag(roots) (I - correlations) diag(roots).
struct Partials {
  /// Each diagonal entry of the precision is Gamma(shape, tau / 2).
  static constexpr double shape = 1.5;

  /// No move leaves less of a response's variance unexplained by the others, so that the matrix
  /// stays positive definite in spite of rounding.
  static constexpr double least_unexplained = 1e-11;

  Partials(double samples, const Vec& variances)
      : samples(samples),
        correlations(Mat::Zero(variances.size(), variances.size())),
        roots(variances.cwiseSqrt().cwiseInverse()),
        tau(variances),
        inverse(length(variances)) {}

  [[nodiscard]] int size() const { return length(roots); }

  /// The weight of the diagonal entry in minus twice the log posterior.
  [[nodiscard]] double scatter(const ResidualProducts& products, int k) const {
    return products(k, k) + tau[k];
  }

  void transfer(auto& io) { io(correlations, roots, tau, inverse); }

  double samples;
  Mat correlations;  ///< 0 on the diagonal and where there is no edge.
  Vec roots;
  Vec tau;
  DelayedMatrix inverse;  ///< Of I - correlations.
};

/// How the prior of a response's edges, and of its diagonal entry w, depends on w while the entries
/// off the diagonal stay. An edge of value v has the partial correlation v / sqrt(w).
struct EdgeSums {
  double count = 0;
  double squares = 0;
  double cross = 0;

  /// With one more edge, or for a `sign` of -1 with one fewer.
  [[nodiscard]] EdgeSums with(const PairPriors& priors, int l, double value, int sign = 1) const {
    const double weighted = sign * priors.weight[l] * value;
    return {count + sign, squares + (weighted * value), cross + (weighted * priors.mean[l])};
  }

  /// The change in the log prior, apart from its term in tau, as w moves.
  [[nodiscard]] double change(double from, double to) const {
    const double before = 1 / std::sqrt(from);
    const double after = 1 / std::sqrt(to);
    return (power() * std::log(to / from)) +
           ((after - before) * (cross - (squares * (after + before) / 2)));
  }

  [[nodiscard]] double derivative(double at) const {
    return (power() + (((squares / at) - (cross / std::sqrt(at))) / 2)) / at;
  }

 private:
  [[nodiscard]] double power() const { return Partials::shape - 1 - (count / 2); }
};

}  // namespace bsur
