// The coefficients of terms that are restricted or not in every equation. They are drawn together,
// because a restriction across equations would freeze updates of one response at a time.
#pragma once

#include "covariance/precision.hpp"
#include "data/problem.hpp"

namespace bsur {

/// Coefficients count from least squares, in units of the response's standard deviation.
class SpecificTerms {
 public:
  SpecificTerms(const Tables& tables, const Problem& problem);

  [[nodiscard]] int size() const { return length(columns_); }

  /// Coefficients that meet the restrictions.
  [[nodiscard]] const Vec& start() const { return start_; }

  /// As columns of `Covariates::specific` x responses, on the priors' scale.
  [[nodiscard]] Mat as_matrix(const Vec& coefficients) const;

  void update(Vec& coefficients, Mat& residuals, const Precision& precision, Random& random) const;

  /// The directions in which one response's coefficients can move alone, scaled so that their
  /// columns are orthonormal. None if a restriction touches the response.
  [[nodiscard]] Mat free_directions(int response) const;

  /// Adds changes to a response's columns, on the priors' scale.
  void shift(Vec& coefficients, int response, const Vec& change) const;

 private:
  Mat restrict(const Tables& tables);

  const Problem& problem_;
  std::vector<int> columns_;
  std::vector<int> responses_;
  std::vector<int> first_;  ///< Each response's first coefficient.
  Vec units_;
  Mat gram_;
  Mat observed_gram_;  ///< Within each response, on its observed rows.
  Mat constraints_;    ///< Orthonormal directions that the restrictions fix or the data leave open.
  std::vector<bool> restricted_;
  Vec start_;
};

}  // namespace bsur
