#include "data/responses.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

/// A column that keeps less than this share of its variance is a combination of the others.
constexpr double dependent_share = 1e-12;

/// Centres the columns and gives them unit norm, safely at any magnitude. Constants become 0.
std::pair<Vec, Vec> normalize(Mat& columns) {
  Vec mean(columns.cols());
  Vec norm(columns.cols());
  for (Index j = 0; j < columns.cols(); ++j) {
    auto x = columns.col(j).array();
    const double middle = (x.minCoeff() / 2) + (x.maxCoeff() / 2);
    const double reach = (x.maxCoeff() / 2) - (x.minCoeff() / 2);
    if (reach <= 4e-16 * std::abs(middle)) {
      mean[j] = middle;
      norm[j] = 0;
      x = 0;
      continue;
    }
    x = (x - middle) / reach;
    const double centre = x.mean();
    x -= centre;
    const double spread = x.matrix().norm();
    x /= spread;
    mean[j] = middle + (reach * centre);
    norm[j] = reach * spread;
  }
  return {mean, norm};
}

Mat read_finite(const Columns& table, Index samples, const std::vector<std::string>& names) {
  Mat values = table.cols() == 0 ? Mat(samples, 0) : table.read_all();
  for (int j = 0; j < table.cols(); ++j) require_finite(table, j, 0, values.col(j), names);
  return values;
}

/// Such responses make the likelihood unbounded. With more responses than degrees of freedom
/// dependence is the normal state, and only copies are refused.
void require_independent(const Columns& table, const Mat& correlation, double freedom) {
  const int count = table.cols();
  for (int k = 0; k < count; ++k) {
    for (int l = 0; l < k; ++l) {
      if (1 - (correlation(l, k) * correlation(l, k)) > dependent_share) continue;
      throw InputError(message(table.describe(k), " is a copy of ", table.describe(l),
                               ", up to units and covariates; linearly dependent responses make "
                               "the likelihood unbounded, so drop one"));
    }
  }
  if (count > freedom) return;
  Square storage;
  auto factor = storage.sized(count) = correlation;
  cholesky(factor);
  for (int k = 0; k < count; ++k) {
    if (factor(k, k) * factor(k, k) > dependent_share) continue;
    Vec weights = factor.row(k).head(k);
    solve_upper(factor, weights.data(), k);
    std::string others;
    for (int l = 0; l < k && others.size() < 300; ++l) {
      if (std::abs(weights[l]) > 1e-5) others += (others.empty() ? "" : ", ") + table.describe(l);
    }
    throw InputError(message(table.describe(k), " is a linear combination of ", others,
                             "; linearly dependent responses make the likelihood unbounded, so "
                             "drop one"));
  }
}

}  // namespace

void require_finite(const Columns& table, int column, Index first,
                    const Eigen::Ref<const Vec>& values, const std::vector<std::string>& samples) {
  if ((values * 0).sum() == 0) return;
  Index i = 0;
  while (std::isfinite(values[i])) ++i;
  const Index row = first + i;
  throw InputError(message(table.describe(column), " has ",
                           std::isnan(values[i]) ? "a missing value (NaN)" : "an infinite value",
                           " in row ", samples.empty() ? message(row) : "'" + samples[row] + "'"));
}

void require_usable_spread(const Columns& table, int column, double spread) {
  if (spread > 1e-30 && spread < 1e30) return;
  throw InputError(message(table.describe(column), " has a standard deviation of ", spread,
                           "; rescale it or standardize the data"));
}

Covariates::Covariates(const Columns& table, Index samples,
                       const std::vector<std::string>& sample_names) {
  Mat values = read_finite(table, samples, sample_names);
  const auto [mean, norm] = normalize(values);
  Mat directions(table.cols(), 0);  // values * directions is orthonormal
  if (table.cols() > 0) {
    const Eigen::HouseholderQR<Mat> qr(values);
    const Mat triangle =
        qr.matrixQR().topRows(std::min(samples, values.cols())).triangularView<Eigen::Upper>();
    const Eigen::JacobiSVD<Mat, Eigen::NoQRPreconditioner> svd(
        Mat::Identity(values.cols(), triangle.rows()) * triangle, Eigen::ComputeFullV);
    const Index rank = (svd.singularValues().array() > 1e-9).count();
    directions =
        svd.matrixV().leftCols(rank) * svd.singularValues().head(rank).cwiseInverse().asDiagonal();
  }
  const Index rank = directions.cols();
  const double constant = 1 / std::sqrt(static_cast<double>(samples));
  Mat rough(samples, 1 + rank);
  rough << Vec::Constant(samples, constant), values * directions;
  to_coefficients = Mat::Zero(1 + table.cols(), 1 + rank);
  to_coefficients(0, 0) = constant;
  for (int j = 0; j < table.cols(); ++j) {
    if (norm[j] == 0) continue;
    to_coefficients.row(1 + j).tail(rank) = directions.row(j) / norm[j];
    to_coefficients.row(0) -= mean[j] * to_coefficients.row(1 + j);
  }
  // Nearly dependent covariates leave `rough` orthonormal to a few digits only.
  const Eigen::LLT<Mat> overlap(rough.transpose() * rough);
  const Mat polish = overlap.matrixU().solve(Mat::Identity(1 + rank, 1 + rank));
  basis = rough * polish;
  to_coefficients *= polish;
}

Responses::Responses(const Columns& table, const Covariates& covariates, bool standardize,
                     const std::vector<std::string>& sample_names)
    : values(read_finite(table, table.rows(), sample_names)),
      scale(Vec::Ones(table.cols())),
      freedom(static_cast<double>(table.rows() - covariates.basis.cols())) {
  require(freedom >= 2, "too few samples: ", table.rows(), " rows for ", covariates.basis.cols(),
          " always-included terms (the intercept and covariates); at least 2 more are needed");
  const auto [mean, norm] = normalize(values);
  coordinates = covariates.basis.transpose() * values;
  values.noalias() -= covariates.basis * coordinates;
  coordinates *= norm.asDiagonal();
  coordinates += covariates.basis.colwise().sum().transpose() * mean.transpose();
  for (int k = 0; k < table.cols(); ++k) {
    if (norm[k] == 0) throw InputError(table.describe(k) + " is constant");
    const double left = values.col(k).norm();
    if (left < 1e-10)
      throw InputError(table.describe(k) + " is explained exactly by the covariates");
    const double spread = norm[k] * left / std::sqrt(freedom);
    if (!standardize) require_usable_spread(table, k, spread);
    if (!(spread > 1e-153 && spread < 1e153)) {
      throw InputError(message(table.describe(k), " has a standard deviation of ", spread,
                               ", so its variance cannot be represented; rescale it"));
    }
    if (standardize) scale[k] = spread;
    values.col(k) *= norm[k] / scale[k];
  }
  products = values.transpose() * values;
  const Vec unit = products.diagonal().cwiseSqrt().cwiseInverse();
  require_independent(table, unit.asDiagonal() * products * unit.asDiagonal(), freedom);
}

}  // namespace bsur
