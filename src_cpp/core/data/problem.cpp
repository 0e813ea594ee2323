#include "data/problem.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

/// A coefficient is in units of its response over the `spread` of its column.
void require_usable_unit(const Tables& tables, const Vec& scales, const Columns& table, int column,
                         double spread) {
  const bool too_large = !(scales.maxCoeff() / spread < 1e305);
  if (!too_large && scales.minCoeff() / spread > 1e-305) return;
  const int response = ranking(too_large ? scales : Vec(-scales)).front();
  throw InputError(message("the coefficient of ", table.describe(column), " is too ",
                           too_large ? "large" : "small", " to represent; rescale that column or ",
                           tables.responses.describe(response)));
}

}  // namespace

Problem::Problem(const Tables& tables, bool standardize, int block_size, bool streamed,
                 Workers& workers)
    : covariates(tables),
      responses(tables, covariates, standardize),
      design(tables, covariates, standardize, workers),
      cross(Mat::Zero(padded(p()) + lanes, s())),
      everything(design, block_size, streamed, workers) {
  for (int j = 0; j < p(); ++j) {
    require_usable_unit(tables, responses.scale, tables.predictors, j, design.scale(j));
  }
  for (int j = 0; j < tables.covariates.cols(); ++j) {
    const double per_norm = covariates.to_coefficients.row(1 + j).lpNorm<1>() +
                            covariates.specific_to_coefficients.row(1 + j).lpNorm<1>();
    const double spread = 1 / per_norm / covariates.constant_norm;
    if (per_norm != 0) require_usable_unit(tables, responses.scale, tables.covariates, j, spread);
  }
  Design::each_run(sequence(p()), workers, [&](int first, Indices run) {
    design.cross(run, responses.values, cross.middleRows(first, length(run)));
  });
  for (int k = 0; k < s() && p() > 0; ++k) {
    int closest = 0;
    const double fit =
        (cross.col(k).head(p()).array().square() / design.squares().array().max(1e-300))
            .maxCoeff(&closest);
    const bool plain = responses.gaps[k].empty() && responses.own[k].empty();
    if (fit <= (plain ? 1 - 1e-9 : 0) * responses.products(k, k)) continue;
    Vec x = design.column(closest);
    if (!plain) ObservedTerms(covariates, responses.own[k], responses.gaps[k]).regress(x);
    const Vec misfit = responses.values.col(k) - (cross(closest, k) / x.squaredNorm() * x);
    if (misfit.squaredNorm() <= 1e-14 * responses.products(k, k)) {
      throw InputError(message(tables.responses.describe(k), " is also a predictor: it equals ",
                               tables.predictors.describe(closest),
                               ", up to units and covariates"));
    }
  }
}

void Problem::gram(Indices a, Indices b, Mat& out) const {
  if (!everything.streamed()) {
    out = everything.gram()(a, b);
  } else if (!b.empty()) {
    design.gram(a, b, out);
  }
}

Mat Problem::gram(Indices columns, Workers& workers) const {
  if (!everything.streamed()) return everything.gram()(columns, columns);
  Mat found(columns.size(), columns.size());
  fill_gram(design, columns, found, workers);
  return found;
}

}  // namespace bsur
