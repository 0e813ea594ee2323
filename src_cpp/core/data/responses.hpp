// The responses, checked and scaled, as residuals of least squares on their own equations.
#pragma once

#include "data/covariates.hpp"
#include "numeric/whitener.hpp"

namespace bsur {

/// One equation's terms on the rows where its response is observed.
class ObservedTerms {
 public:
  /// `own` lists columns of `covariates.specific`.
  ObservedTerms(const Covariates& covariates, Indices own, Indices gaps);

  [[nodiscard]] Index rank() const { return whitener_.range.cols(); }

  /// Leaves residuals, with 0 in the gaps. Returns the coefficients of the basis, then of `own`.
  Mat regress(MatRef values) const;

 private:
  Indices gaps_;
  Mat columns_;
  Whitener whitener_;
};

struct Responses {
  Responses(const Tables& tables, const Covariates& covariates, bool standardize);

  std::vector<std::vector<int>> gaps;  ///< Each response's missing rows.
  std::vector<std::vector<int>> own;   ///< Each response's columns of `Covariates::specific`.

  Mat values;      ///< On the priors' scale, orthogonal to the common terms, and 0 in the gaps.
  Mat products;    ///< Y'Y of those values.
  Vec variances;   ///< Of the observed ones.
  Vec scale;       ///< User units per unit of `values`.
  Mat fitted;      ///< The least squares coefficients, terms x responses, in user units.
  double freedom;  ///< Samples, less the rank of the common terms.
};

/// Without standardisation, squares and products of spreads beyond this would overflow.
void require_usable_spread(const Columns& table, int column, double spread);

}  // namespace bsur
