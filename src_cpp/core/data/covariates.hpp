// The intercept and the covariates. Those that all equations share are projected out of the data.
#pragma once

#include "data/tables.hpp"

namespace bsur {

/// What `normalize` took from each column. A constant that was centred has norm 0.
struct Normalization {
  Vec mean;
  Vec norm;
};

/// Centres the columns if asked, weights the rows and gives unit norm, safely at any magnitude.
Normalization normalize(Mat& columns, const Samples& samples, bool centre);

struct Covariates {
  explicit Covariates(const Tables& tables);

  bool centred;          ///< Whether the intercept is a common term. It then opens the basis.
  double constant_norm;  ///< Of the intercept's column.
  Mat basis;  ///< Orthonormal columns that span the common terms, which may be rank deficient.
  /// From coordinates in the basis to the coefficients of all terms. Of all that fit equally,
  /// these have the least norm on standardised covariates.
  Mat to_coefficients;

  Mat specific;  ///< The other terms, normalised and with the basis projected out.
  Mat specific_to_coefficients;
};

}  // namespace bsur
