#include "data/problem.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

/// A coefficient is in units of its response over units of its predictor.
void require_usable_units(const Tables& tables, const Responses& responses, const Design& design) {
  std::array<int, 2> extremes{};
  responses.scale.minCoeff(&extremes[0]);
  responses.scale.maxCoeff(&extremes[1]);
  for (int j = 0; j < design.size(); ++j) {
    for (const int k : extremes) {
      const double unit = responses.scale[k] / design.scale(j);
      if (unit > 1e-305 && unit < 1e305) continue;
      throw InputError(message("the coefficient of ", tables.predictors.describe(j), " for ",
                               tables.responses.describe(k), " is too ",
                               unit > 1 ? "large" : "small", " to represent; rescale one of them"));
    }
  }
}

}  // namespace

Problem::Problem(const Tables& tables, bool standardize, int block_size, bool streamed,
                 Workers& workers)
    : covariates(tables),
      responses(tables, covariates, standardize),
      design(tables, covariates, standardize, workers),
      cross(Mat::Zero(padded(p()) + lanes, s())),
      everything(design, block_size, streamed, workers) {
  require_usable_units(tables, responses, design);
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
