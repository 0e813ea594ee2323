#include "data/responses.hpp"

#include "data/dependence.hpp"
#include "numeric/require.hpp"

namespace bsur {
namespace {

Mat observed_columns(const Covariates& covariates, Indices own, Indices gaps) {
  Mat columns(covariates.basis.rows(), covariates.basis.cols() + length(own));
  columns << covariates.basis, covariates.specific(Eigen::all, own);
  columns(gaps, Eigen::all).setZero();
  return columns;
}

/// Lists the missing rows and fills them with an observed value, which leaves the range as it is.
std::vector<int> fill_gaps(const Tables& tables, int k, Eigen::Ref<Vec> column) {
  std::vector<int> gaps;
  double observed = 0;
  for (int i = 0; i < length(column); ++i) {
    if (std::isnan(column[i])) {
      gaps.push_back(i);
    } else {
      observed = column[i];
    }
  }
  if (length(gaps) == length(column)) {
    throw InputError(tables.responses.describe(k) + " has no observed value");
  }
  require(gaps.empty() || tables.samples.count == static_cast<double>(column.size()),
          "missing responses need the samples' own rows");
  column(gaps).setConstant(std::isfinite(observed) ? observed : 0);
  tables.samples.require_finite(tables.responses, k, 0, column);
  return gaps;
}

}  // namespace

ObservedTerms::ObservedTerms(const Covariates& covariates, Indices own, Indices gaps)
    : gaps_(gaps),
      columns_(observed_columns(covariates, own, gaps)),
      whitener_(columns_.transpose() * columns_) {}

Mat ObservedTerms::regress(MatRef values) const {
  values(gaps_, Eigen::all).setZero();
  Mat coefficients = Mat::Zero(columns_.cols(), values.cols());
  for (int pass = 0; pass < 2; ++pass) {  // The second mends the normal equations' rounding.
    const Mat step = whitener_.solve(columns_.transpose() * values);
    values.noalias() -= columns_ * step;
    coefficients += step;
  }
  return coefficients;
}

void require_usable_spread(const Columns& table, int column, double spread) {
  if (spread > 1e-30 && spread < 1e30) return;
  throw InputError(message(table.describe(column), " has a standard deviation of ", spread,
                           "; rescale it or standardize the data"));
}

Responses::Responses(const Tables& tables, const Covariates& covariates, bool standardize)
    : own(tables.responses.cols()),
      values(tables.responses.read_all()),
      variances(values.cols()),
      scale(Vec::Ones(values.cols())),
      freedom(tables.samples.count - static_cast<double>(covariates.basis.cols())) {
  const Columns& table = tables.responses;
  const Index rank = covariates.basis.cols();
  require(freedom >= 2, "too few samples: ", tables.samples.count, " rows for ", rank,
          " always-included terms (the intercept and covariates); at least 2 more are needed");
  for (int k = 0; k < table.cols(); ++k) {
    gaps.push_back(fill_gaps(tables, k, values.col(k)));
    if (values.col(k).minCoeff() == values.col(k).maxCoeff() && values.rows() > 1) {
      throw InputError(table.describe(k) + " is constant");
    }
    for (int j = 0; j < length(tables.specific); ++j) {
      if (tables.includes(tables.specific[j], k)) own[k].push_back(j);
    }
  }
  const auto [mean, norm] = normalize(values, tables.samples, covariates.centred);
  const Mat coordinates = covariates.basis.transpose() * values;
  values.noalias() -= covariates.basis * coordinates;
  fitted = covariates.to_coefficients * coordinates;

  Vec spare = Vec::Constant(table.cols(), freedom);
  const auto regress = [&](int k, Indices terms) {
    const ObservedTerms equation(covariates, terms, gaps[k]);
    const Vec found = equation.regress(values.col(k));
    fitted.col(k) += covariates.to_coefficients * found.head(rank);
    fitted.col(k) +=
        Mat(covariates.specific_to_coefficients(Eigen::all, terms)) * found.tail(length(terms));
    spare[k] = tables.samples.count - static_cast<double>(length(gaps[k]) + equation.rank());
  };
  const auto require_left = [&](int k) {
    if (norm[k] == 0) throw InputError(table.describe(k) + " is constant");
    if (spare[k] < 2) {
      throw InputError(message("too few samples: ", table.describe(k), " has ",
                               tables.samples.count - length(gaps[k]),
                               " observed values, and needs 2 more than its equation has terms"));
    }
    if (values.col(k).norm() < 1e-10) {
      throw InputError(table.describe(k) + " is explained exactly by the covariates");
    }
  };
  for (int k = 0; k < table.cols(); ++k) {
    if (!gaps[k].empty()) regress(k, {});
    require_left(k);
  }
  require_independent(table, values, gaps, covariates.basis, tables.samples.count);

  for (int k = 0; k < table.cols(); ++k) {
    if (!own[k].empty()) regress(k, own[k]);
    require_left(k);
    const double spread = norm[k] * values.col(k).norm() / std::sqrt(spare[k]);
    if (!standardize) require_usable_spread(table, k, spread);
    if (!(spread > 1e-153 && spread < 1e153)) {
      throw InputError(message(table.describe(k), " has a standard deviation of ", spread,
                               ", so its variance cannot be represented; rescale it"));
    }
    if (standardize) scale[k] = spread;
    values.col(k) *= norm[k] / scale[k];
    variances[k] = (spread / scale[k]) * (spread / scale[k]);
  }
  fitted *= norm.asDiagonal();
  fitted.row(0) += mean;
  products = values.transpose() * values;
}

}  // namespace bsur
