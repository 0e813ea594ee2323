// The responses, checked and scaled, with the intercept and the covariates projected out.
#pragma once

#include "data/columns.hpp"

namespace bsur {

/// Refuses an infinity or NaN in `values`, which holds the rows of a column from `first` on.
void require_finite(const Columns& table, int column, Index first,
                    const Eigen::Ref<const Vec>& values, const std::vector<std::string>& samples);

/// The space spanned by the intercept and the covariates, which may be rank deficient.
struct Covariates {
  Covariates(const Columns& table, Index samples, const std::vector<std::string>& sample_names);

  Mat basis;  ///< Orthonormal columns.
  /// From coordinates in the basis to the intercept and the coefficients. Of all that fit equally,
  /// these have the least norm on standardised covariates.
  Mat to_coefficients;
};

struct Responses {
  Responses(const Columns& table, const Covariates& covariates, bool standardize,
            const std::vector<std::string>& sample_names);

  Mat values;       ///< Y on the priors' scale, orthogonal to the covariates.
  Mat products;     ///< Y'Y of those values.
  Vec scale;        ///< User units per unit of `values`.
  Mat coordinates;  ///< What was projected out, in the covariates' basis and user units.
  double freedom;   ///< Samples, less the rank of the intercept and the covariates.
};

/// Without standardisation, squares and products of spreads beyond this would overflow.
void require_usable_spread(const Columns& table, int column, double spread);

}  // namespace bsur
