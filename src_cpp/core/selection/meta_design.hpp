// The regression of inclusion on meta-covariates: its design, its link and the prior of theta.
//
// Inside the core theta applies to scaled values. Tables have a row per predictor, and a column per
// response, or a single column if nothing tells the responses apart.
#pragma once

#include "bsur/meta.hpp"
#include "numeric/linalg.hpp"

namespace bsur {

using CellTable = Eigen::ArrayXXd;

class MetaDesign {
 public:
  /// Checks `spec`.
  MetaDesign(const MetaCovariates& spec, int p, int s);

  [[nodiscard]] int predictors() const { return p_; }
  [[nodiscard]] int responses() const { return s_; }
  [[nodiscard]] int columns() const { return columns_; }
  [[nodiscard]] int intercepts() const { return intercepts_; }
  [[nodiscard]] int slopes() const { return length(values_); }
  [[nodiscard]] int dimension() const { return intercepts_ + slopes(); }

  /// The column of the tables that serves a response.
  [[nodiscard]] int column(int response) const { return columns_ == 1 ? 0 : response; }

  /// A leading 1 and the values, for one column of the tables. Fixed cells have zeros.
  [[nodiscard]] Mat rows(int column) const;

  /// The entries of theta that `rows` multiply.
  [[nodiscard]] std::vector<int> places(int column) const;

  /// Adds a cell's meta-covariates, times `weight`, to a vector like theta.
  void add_cell(int predictor, int response, double weight, Eigen::Ref<Vec> sum) const;

  /// The sum over a table's entries of weight * w, and of weight * w w'.
  [[nodiscard]] Vec first_moment(const CellTable& weights) const;
  [[nodiscard]] Mat second_moment(const CellTable& weights) const;

  /// w'theta.
  [[nodiscard]] CellTable linear(const Vec& theta) const;

  /// The probabilities, fixed ones included, for w'theta in the columns from `first` on.
  [[nodiscard]] CellTable probability(const CellTable& linear, int first = 0) const;

  /// The probabilities as if none were fixed, with the derivatives that likelihoods need.
  struct Link {
    CellTable in;
    CellTable out;    ///< 1 - in, without its rounding error.
    CellTable slope;  ///< The derivative of logit(in) by w'theta: 1 without bounds.
    CellTable bend;   ///< The second derivative.
  };
  [[nodiscard]] Link link(const Vec& theta) const;

  /// 1 for the cells that take part in theta, and 0 for the fixed ones.
  [[nodiscard]] const CellTable& learned() const { return learned_; }

  [[nodiscard]] double log_prior(const Vec& theta) const {
    return prior_gradient(theta).dot(theta - prior_mean_) / 2;
  }
  [[nodiscard]] Vec prior_gradient(const Vec& theta) const {
    return prior_precision_ * (prior_mean_ - theta);
  }
  [[nodiscard]] const Mat& prior_precision() const { return prior_precision_; }

  /// The given theta or prior mean, and otherwise a sparse prior that ignores the values.
  [[nodiscard]] const Vec& start() const { return start_; }

  /// The upper triangular map from theta to the units of the given values.
  [[nodiscard]] const Mat& to_given() const { return to_given_; }

 private:
  void read_fixed(const std::vector<double>& given);
  void read_values(const MetaCovariates& spec);
  void read_prior(const MetaCovariates& spec);
  void choose_prior(const MetaCovariates& spec);
  [[nodiscard]] auto values(int slope, int column) const {
    return values_[slope].col(values_[slope].cols() == 1 ? 0 : column);
  }

  int p_;
  int s_;
  int intercepts_;
  int columns_;
  double lower_;
  double upper_;
  std::vector<CellTable> values_;
  CellTable learned_;
  CellTable fixed_;  ///< 0 where learned.
  Mat to_given_;
  Vec prior_mean_;
  Mat prior_precision_;
  Vec start_;
};

}  // namespace bsur
