// A latent term: columns W that are always in one response's equation, with a flat or normal prior.
//
// Random effects are such columns. So are missing values, as one indicator per gap, and covariates
// that only some equations have. W is orthonormal, and the common terms Q are integrated out, which
// leaves its coefficients the Gram matrix I - F F', with F = W'Q.
#pragma once

#include "data/problem.hpp"
#include "numeric/random.hpp"

namespace bsur {

class Term {
 public:
  /// Indicators of groups of rows: `rows[i]` is in group `levels[i]`.
  Term(std::vector<int> rows, std::vector<int> levels, const Vec& roots, const Problem& problem);

  /// Orthogonal columns, with their rows already weighted.
  Term(Mat columns, const Problem& problem, Workers& workers);

  [[nodiscard]] int size() const { return length(norms_); }
  [[nodiscard]] bool dense() const { return rows_.empty(); }

  /// Of the columns as they were given.
  [[nodiscard]] const Vec& norms() const { return norms_; }

  /// F
  [[nodiscard]] const Mat& common() const { return common_; }

  /// W'z
  [[nodiscard]] Vec project(const Eigen::Ref<const Vec>& z) const;

  /// Adds W a, less its part in the common terms, to z.
  void add(const Vec& a, Eigen::Ref<Vec> z) const;

  /// What `add` would add to `project`.
  [[nodiscard]] Vec gram_times(const Vec& a) const {
    return a - common_ * (common_.transpose() * a);
  }

  /// W'x for a predictor.
  [[nodiscard]] Vec overlap(int predictor) const;

  /// X'(z - W a) for some predictors.
  void scores(Indices predictors, const Vec& z, const Vec& a, MatRef out) const;

 private:
  const Design* design_;
  const Mat* basis_;
  Vec norms_;
  Mat common_;

  std::vector<int> rows_;
  std::vector<int> levels_;
  Vec entries_;

  // Products with these are bound by memory, and single precision is far below the noise.
  Eigen::MatrixXf columns_;
  Eigen::MatrixXf overlaps_;
};

/// The conditional of a term's coefficients, given b = W'z for z = W a + noise.
class Shrinkage {
 public:
  /// `ratios` holds each coefficient's prior variance over the noise's. It is empty if flat.
  Shrinkage(const Term& term, const Vec& ratios);

  /// The conditional means for each column of b.
  [[nodiscard]] Mat mean(const Mat& b) const;

  [[nodiscard]] Vec draw(const Vec& b, double precision, Random& random) const;

  /// The log likelihood of z with the coefficients integrated out, less that without the term.
  [[nodiscard]] double log_evidence(const Vec& b, double precision) const;

  /// The number of directions in which the term moves the residuals.
  [[nodiscard]] Index rank() const { return shares_.size() - whitener_.null.cols(); }

 private:
  Vec left_;           ///< 1 - shares, without cancellation.
  Vec shares_;         ///< Of each b that its coefficient would take, were there no common terms.
  Mat common_;         ///< diag(shares) F
  Whitener whitener_;  ///< Of the common terms' information, I - F' diag(shares) F.
};

}  // namespace bsur
