// The prepared data of a binomial or Poisson fit, which all chains share and none changes.
#pragma once

#include "data/panel.hpp"
#include "glm/outcome.hpp"

namespace bsur {

/// The columns are the predictors, then the terms that are always in. They are cut into parts, each
/// of which holds the wide predictors, a run of the others, and the terms, in that order.
class GlmProblem {
 public:
  GlmProblem(const Tables& tables, const Likelihood& likelihood, const Model& model, int block_size,
             Workers& workers);

  [[nodiscard]] int p() const { return length(scales); }
  [[nodiscard]] int terms() const { return static_cast<int>(columns.cols()) - p(); }
  [[nodiscard]] int parts() const { return length(runs_); }

  /// The columns of a part.
  [[nodiscard]] std::vector<int> members(int part) const;

  /// Whether a column is in a part.
  [[nodiscard]] bool holds(int part, int column) const {
    return column < wide_ || column >= p() ||
           (column >= runs_[part].begin && column < runs_[part].end());
  }

  /// columns(members)' right.
  [[nodiscard]] Mat cross(int part, const Mat& right) const;

  Outcome outcome;
  Mat columns;
  Vec scales;  ///< User units per unit of each predictor's column.

 private:
  [[nodiscard]] std::array<Range, 3> pieces(int part) const {
    return {Range{0, wide_}, runs_[part], Range{p(), terms()}};
  }

  int wide_;
  std::vector<Range> runs_;
};

}  // namespace bsur
