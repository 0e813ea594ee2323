#include "latent/equations.hpp"

#include "numeric/require.hpp"

namespace bsur {

SpecificTerms::SpecificTerms(const Tables& tables, const Problem& problem)
    : problem_(problem), restricted_(problem.s()) {
  const Responses& y = problem.responses;
  const Mat& specific = problem.covariates.specific;
  for (int k = 0; k < problem.s(); ++k) {
    first_.push_back(size());
    columns_.insert(columns_.end(), y.own[k].begin(), y.own[k].end());
    responses_.resize(columns_.size(), k);
  }
  units_ = y.variances(responses_).cwiseSqrt();
  gram_ = Mat(specific.transpose() * specific)(columns_, columns_);
  observed_gram_.setZero(size(), size());
  for (int k = 0; k < problem.s(); ++k) {
    if (y.own[k].empty()) continue;
    Mat own = specific(Eigen::all, y.own[k]);
    ObservedTerms(problem.covariates, {}, y.gaps[k]).regress(own);
    observed_gram_.block(first_[k], first_[k], own.cols(), own.cols()) = own.transpose() * own;
  }
  const Mat fixed = restrict(tables);
  const Mat open = Whitener(observed_gram_ + fixed * fixed.transpose()).null;
  constraints_.resize(size(), fixed.cols() + open.cols());
  constraints_.leftCols(fixed.cols()) = fixed;
  constraints_.rightCols(open.cols()) = open;
}

/// Sets the start, and returns an orthonormal basis of the directions that the restrictions fix.
Mat SpecificTerms::restrict(const Tables& tables) {
  const Responses& y = problem_.responses;
  const Mat& given = tables.restrictions;
  const Index terms = tables.includes.rows();
  Mat rows(given.rows(), size());
  for (int i = 0; i < size(); ++i) {
    const int k = responses_[i];
    const int term = tables.specific[columns_[i]];
    rows.col(i) = given.col(term + (terms * k)) * units_[i] * y.scale[k] *
                  problem_.covariates.specific_to_coefficients(term, columns_[i]);
    if (!rows.col(i).isZero(0)) restricted_[k] = true;
  }
  const Vec size_of_terms = given.cwiseAbs() * y.fitted.reshaped().cwiseAbs();
  Vec values = tables.restriction_values - given * y.fitted.reshaped();
  Vec slack = 1e-9 * (tables.restriction_values.cwiseAbs() + size_of_terms);
  for (Index r = 0; r < rows.rows(); ++r) {
    if (const double norm = rows.row(r).stableNorm(); norm > 0) {
      rows.row(r) /= norm;
      values[r] /= norm;
      slack[r] /= norm;
    }
  }
  // Gram-Schmidt in order, so that a contradiction is laid to the restriction that brings it.
  Mat fixed(size(), 0);
  start_.setZero(size());
  for (Index r = 0; r < rows.rows(); ++r) {
    Vec fresh = rows.row(r);
    for (int pass = 0; pass < 2; ++pass) fresh -= fixed * (fixed.transpose() * fresh);
    const double unmet = values[r] - rows.row(r).dot(start_);
    if (fresh.norm() < 1e-13) {
      require(std::abs(unmet) <= slack[r] + (1e-9 * start_.norm()), "restriction ", r + 1,
              " cannot hold, given the equations and the restrictions before it");
      continue;
    }
    start_ += unmet / fresh.squaredNorm() * fresh;
    fixed.conservativeResize(Eigen::NoChange, fixed.cols() + 1);
    fixed.rightCols(1) = fresh.normalized();
  }
  return fixed;
}

Mat SpecificTerms::as_matrix(const Vec& coefficients) const {
  Mat found = Mat::Zero(problem_.covariates.specific.cols(), problem_.s());
  for (int i = 0; i < size(); ++i) found(columns_[i], responses_[i]) = coefficients[i] * units_[i];
  return found;
}

/// Draws a step without the constraints, and conditions it on them. Adding their projector to the
/// precision makes it invertible and leaves the conditional as it is.
void SpecificTerms::update(Vec& coefficients, Mat& residuals, const Precision& precision,
                           Random& random) const {
  if (size() == 0) return;
  const Mat& specific = problem_.covariates.specific;
  const Mat scores = specific.transpose() * residuals;
  Square storage;
  auto factor = storage.sized(size());
  factor.noalias() = constraints_ * constraints_.transpose();
  Vec step = Vec::Zero(size());
  for (int j = 0; j < size(); ++j) {
    const int k = responses_[j];
    for (int i = j; i < size(); ++i) {
      factor(i, j) += gram_(i, j) * units_[i] * units_[j] * precision(responses_[i], k);
    }
    for (const int l : precision.support(k)) {
      step[j] += scores(columns_[j], l) * precision(l, k) * units_[j];
    }
  }
  cholesky(factor);
  solve_lower(factor, step.data());
  for (double& entry : step) entry += random.normal();
  Mat barred = constraints_;
  for (Index c = 0; c < barred.cols(); ++c) {
    solve_lower(factor, &barred(0, c));
    for (int pass = 0; pass < 2; ++pass) {
      barred.col(c) -= barred.leftCols(c) * Vec(barred.leftCols(c).transpose() * barred.col(c));
    }
    barred.col(c).normalize();
  }
  step -= barred * Vec(barred.transpose() * step);
  solve_upper(factor, step.data(), size());
  step -= constraints_ * Vec(constraints_.transpose() * step);
  coefficients += step;
  for (int i = 0; i < size(); ++i) {
    residuals.col(responses_[i]) -= step[i] * units_[i] * specific.col(columns_[i]);
  }
}

Mat SpecificTerms::free_directions(int response) const {
  const int first = first_[response];
  const int count = restricted_[response] ? 0 : length(problem_.responses.own[response]);
  const Mat identified = Whitener(observed_gram_.block(first, first, count, count)).range;
  const Mat gram = identified.transpose() * gram_.block(first, first, count, count) * identified;
  return identified * Whitener(gram).range;
}

void SpecificTerms::shift(Vec& coefficients, int response, const Vec& change) const {
  const int first = first_[response];
  coefficients.segment(first, change.size()) += change / units_[first];
}

}  // namespace bsur
