#include "latent/term.hpp"

namespace bsur {

Term::Term(std::vector<int> rows, std::vector<int> levels, const Vec& roots, const Problem& problem)
    : design_(&problem.design),
      basis_(&problem.covariates.basis),
      norms_(Vec::Zero(*std::max_element(levels.begin(), levels.end()) + 1)),
      common_(size(), basis_->cols()),
      rows_(std::move(rows)),
      levels_(std::move(levels)),
      entries_(roots(rows_)) {
  for (int i = 0; i < length(rows_); ++i) norms_[levels_[i]] += entries_[i] * entries_[i];
  norms_ = norms_.cwiseSqrt();
  entries_.array() /= norms_(levels_).array();
  for (Index c = 0; c < basis_->cols(); ++c) common_.col(c) = project(basis_->col(c));
}

Term::Term(Mat columns, const Problem& problem, Workers& workers)
    : design_(&problem.design),
      basis_(&problem.covariates.basis),
      norms_(columns.colwise().norm()),
      overlaps_(columns.cols(), problem.p()) {
  columns *= norms_.cwiseInverse().asDiagonal();
  common_ = columns.transpose() * *basis_;
  columns_ = columns.cast<float>();
  columns.noalias() -= *basis_ * common_.transpose();
  Design::each_run(sequence(problem.p()), workers, [&](int first, Indices run) {
    Mat found(run.size(), size());
    design_->quick_cross(run, columns, found);
    overlaps_.middleCols(first, length(run)) = found.transpose().cast<float>();
  });
}

Vec Term::project(const Eigen::Ref<const Vec>& z) const {
  if (dense())
    return Eigen::VectorXf(columns_.transpose() * Eigen::VectorXf(z.cast<float>())).cast<double>();
  Vec sums = Vec::Zero(size());
  for (int i = 0; i < length(rows_); ++i) sums[levels_[i]] += entries_[i] * z[rows_[i]];
  return sums;
}

void Term::add(const Vec& a, Eigen::Ref<Vec> z) const {
  if (dense()) z += Eigen::VectorXf(columns_ * Eigen::VectorXf(a.cast<float>())).cast<double>();
  for (int i = 0; i < length(rows_); ++i) z[rows_[i]] += entries_[i] * a[levels_[i]];
  z.noalias() -= *basis_ * Vec(basis_->transpose() * z);
}

Vec Term::overlap(int predictor) const {
  return dense() ? overlaps_.col(predictor).cast<double>() : project(design_->column(predictor));
}

void Term::scores(Indices predictors, const Vec& z, const Vec& a, MatRef out) const {
  Vec rest = z;
  if (!dense()) add(-a, rest);
  design_->quick_cross(predictors, rest, out);
  if (!dense()) return;
  const Eigen::VectorXf single = a.cast<float>();
  for (int i = 0; i < length(predictors); ++i)
    out(i, 0) -= overlaps_.col(predictors[i]).dot(single);
}

Shrinkage::Shrinkage(const Term& term, const Vec& ratios)
    : left_(ratios.size() == 0 ? Vec(Vec::Zero(term.size())) : Vec(1 / (1 + ratios.array()))),
      shares_(1 - left_.array()),
      common_(shares_.asDiagonal() * term.common()),
      whitener_(Mat::Identity(common_.cols(), common_.cols()) -
                term.common().transpose() * common_) {}

Mat Shrinkage::mean(const Mat& b) const {
  return shares_.asDiagonal() * b + common_ * whitener_.solve(common_.transpose() * b);
}

/// Directions that the data leave open get no weight, so a coefficient there cannot drift.
Vec Shrinkage::draw(const Vec& b, double precision, Random& random) const {
  Vec own = shares_.cwiseSqrt();
  for (double& entry : own) entry *= random.normal();
  Vec shared(whitener_.range.cols());
  for (double& entry : shared) entry = random.normal();
  return mean(b) + (own + common_ * (whitener_.range * shared)) / std::sqrt(precision);
}

double Shrinkage::log_evidence(const Vec& b, double precision) const {
  return ((left_.array().log().sum() + (precision * b.dot(mean(b).col(0)))) / 2) +
         whitener_.range.colwise().norm().array().log().sum();
}

}  // namespace bsur
