#include "data/problem.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

Mat checked_cross(const Tables& tables, const Design& design, const Responses& y,
                  Workers& workers) {
  Mat cross = Mat::Zero(padded(design.size()) + lanes, y.values.cols());
  Design::each_run(sequence(design.size()), workers, [&](int first, Indices run) {
    design.cross(run, y.values, cross.middleRows(first, length(run)));
  });
  for (int k = 0; k < cross.cols(); ++k) {
    for (int j = 0; j < design.size(); ++j) {
      const double bound = (1 - 1e-9) * design.squares()[j] * y.products(k, k);
      if (cross(j, k) * cross(j, k) <= bound) continue;
      const Vec misfit = y.values.col(k) - (cross(j, k) / design.squares()[j] * design.column(j));
      if (misfit.squaredNorm() > 1e-14 * y.products(k, k)) continue;
      throw InputError(message(tables.responses.describe(k), " is also a predictor: it equals ",
                               tables.predictors.describe(j), ", up to units and covariates"));
    }
  }
  return cross;
}

}  // namespace

Tables::Tables(Data data)
    : predictors(std::move(data.predictors), "X"),
      responses(std::move(data.responses), "Y"),
      covariates(std::move(data.covariates), "covariates"),
      sample_names(std::move(data.sample_names)) {
  const Index samples = responses.rows();
  require(responses.cols() > 0, "Y has no columns");
  require(predictors.cols() == 0 || predictors.rows() == samples, "X has ", predictors.rows(),
          " rows but Y has ", samples);
  require(covariates.cols() == 0 || covariates.rows() == samples, "covariates has ",
          covariates.rows(), " rows but Y has ", samples);
  require(samples >= 3, "too few samples: Y has ", samples, " rows, and at least 3 are needed");
  require(sample_names.empty() || std::ssize(sample_names) == samples, "there are ",
          sample_names.size(), " sample names for ", samples, " rows");
}

Problem::Problem(const Tables& tables, bool standardize, int block_size, bool streamed,
                 Workers& workers)
    : covariates(tables.covariates, tables.responses.rows(), tables.sample_names),
      responses(tables.responses, covariates, standardize, tables.sample_names),
      design(tables.predictors, covariates, standardize, tables.sample_names, workers),
      cross(checked_cross(tables, design, responses, workers)),
      everything(design, block_size, streamed, workers) {}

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
