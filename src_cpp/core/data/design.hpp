// The candidates on the priors' scale, with the covariates projected out, never held as a matrix.
//
// Column j is read as z = (x - middle) / reach, which lies in [-1, 1] at any offset or magnitude.
// With z weighted and Q the covariates' basis, the sampler's column is (z - Q Q'z) * factor.
#pragma once

#include <optional>

#include "data/responses.hpp"
#include "data/ternary.hpp"
#include "numeric/workers.hpp"

namespace bsur {

class Design {
 public:
  /// Both references must outlive the design.
  Design(const Tables& tables, const Covariates& covariates, bool standardize, Workers& workers);

  [[nodiscard]] Index samples() const { return basis_.rows(); }
  [[nodiscard]] int size() const { return table_.cols(); }
  [[nodiscard]] bool is_ternary() const { return ternary_.has_value(); }

  /// The diagonal of X'X. It is 0 for a constant column or one that the covariates explain.
  [[nodiscard]] const Vec& squares() const { return squares_; }

  /// User units per unit of the sampler's column.
  [[nodiscard]] double scale(int j) const { return factor_[j] > 0 ? reach_[j] / factor_[j] : 1; }

  /// What was projected out of the sampler's column, in the covariates' basis.
  [[nodiscard]] Vec coordinates(int j) const;

  [[nodiscard]] Vec column(int j) const;

  /// X[:, columns]' U, for U orthogonal to the covariates.
  void cross(Indices columns, const ConstMatRef& residuals, MatRef out) const;

  /// The same, faster where single precision can be used. For residuals that are computed afresh.
  void quick_cross(Indices columns, const ConstMatRef& residuals, MatRef out) const;

  /// X[:, a]' X[:, b].
  void gram(Indices a, Indices b, MatRef out) const;

  /// Calls task(first, columns) for runs of `columns`, in parallel.
  static void each_run(Indices columns, Workers& workers,
                       const std::function<void(int, Indices)>& task);

 private:
  /// Calls visit(first_row, z) for consecutive runs of rows.
  template <typename Visit>
  void each_tile(Indices columns, Visit visit) const;
  void read(Indices columns, Index first, MatRef out) const;
  bool find_ranges(Indices columns);
  void find_spreads(Indices columns, bool standardize, Ternary* packed);

  const Columns& table_;
  const Samples& samples_;
  const Covariates& covariates_;
  const Mat& basis_;
  bool weighted_ = false;
  Vec middle_;
  Vec reach_;
  Vec factor_;
  Vec squares_;
  Mat projected_;  ///< Q'z, a column per predictor.
  std::optional<Ternary> ternary_;
};

}  // namespace bsur
