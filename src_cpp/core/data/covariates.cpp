#include "data/covariates.hpp"

namespace bsur {
namespace {

/// The matrix D for which columns * D is orthonormal and spans the columns.
Mat independent_directions(const Mat& columns) {
  if (columns.cols() == 0) return {};
  const Eigen::HouseholderQR<Mat> qr(columns);
  const Mat triangle = qr.matrixQR()
                           .topRows(std::min(columns.rows(), columns.cols()))
                           .triangularView<Eigen::Upper>();
  const Eigen::JacobiSVD<Mat, Eigen::NoQRPreconditioner> svd(
      Mat::Identity(columns.cols(), triangle.rows()) * triangle, Eigen::ComputeFullV);
  const Index rank = (svd.singularValues().array() > 1e-9).count();
  return svd.matrixV().leftCols(rank) * svd.singularValues().head(rank).cwiseInverse().asDiagonal();
}

}  // namespace

Normalization normalize(Mat& columns, const Samples& samples, bool centre) {
  Normalization taken{Vec::Zero(columns.cols()), Vec::Zero(columns.cols())};
  const Vec shares = samples.roots.cwiseAbs2() / samples.roots.squaredNorm();
  for (Index j = 0; j < columns.cols(); ++j) {
    auto x = columns.col(j).array();
    const double middle = centre ? (x.minCoeff() / 2) + (x.maxCoeff() / 2) : 0;
    const double reach = centre ? (x.maxCoeff() / 2) - (x.minCoeff() / 2) : x.abs().maxCoeff();
    if (reach <= 4e-16 * std::abs(middle)) {
      taken.mean[j] = middle;
      x = 0;
      continue;
    }
    x = (x - middle) / reach;
    const double mean = centre ? shares.dot(x.matrix()) : 0;
    x = (x - mean) * samples.roots.array();
    const double spread = x.matrix().norm();
    x /= spread;
    taken.mean[j] = middle + (reach * mean);
    taken.norm[j] = reach * spread;
  }
  return taken;
}

Covariates::Covariates(const Tables& tables)
    : centred(!tables.common.empty() && tables.common.front() == 0),
      constant_norm(tables.samples.roots.norm()) {
  const Samples& samples = tables.samples;
  const int q = tables.covariates.cols();
  Mat terms = Mat::Ones(samples.rows(), 1 + q);
  tables.covariates.read(sequence(q), 0, terms.rightCols(q));
  for (int j = 0; j < q; ++j) samples.require_finite(tables.covariates, j, 0, terms.col(1 + j));
  const auto [mean, norm] = normalize(terms, samples, centred);

  // Column j of `terms` is the raw terms times column j of this.
  Mat from_terms = Mat::Zero(1 + q, 1 + q);
  for (int j = 0; j <= q; ++j) {
    from_terms(j, j) = norm[j] > 0 ? 1 / norm[j] : 1;
    from_terms(0, j) -= mean[j] * from_terms(j, j);
  }
  const Mat common = terms(Eigen::all, tables.common);
  const Mat directions = independent_directions(common);
  const Index rank = directions.cols() + (centred ? 1 : 0);
  Mat rough(samples.rows(), rank);
  to_coefficients = Mat::Zero(1 + q, rank);
  if (centred) {
    rough.col(0) = samples.roots / constant_norm;
    to_coefficients(0, 0) = 1 / constant_norm;
  }
  rough.rightCols(directions.cols()) = common * directions;
  const Vec varying = (norm(tables.common).array() > 0).cast<double>();
  to_coefficients.rightCols(directions.cols()) =
      Mat(from_terms(Eigen::all, tables.common) * varying.asDiagonal()) * directions;
  // Nearly dependent covariates leave `rough` orthonormal to a few digits only.
  const Eigen::LLT<Mat> overlap(rough.transpose() * rough);
  const Mat polish = overlap.matrixU().solve(Mat::Identity(rank, rank));
  basis = rough * polish;
  to_coefficients *= polish;

  specific = terms(Eigen::all, tables.specific);
  const Mat shared = basis.transpose() * specific;
  specific.noalias() -= basis * shared;
  specific_to_coefficients = from_terms(Eigen::all, tables.specific) - to_coefficients * shared;
}

}  // namespace bsur
