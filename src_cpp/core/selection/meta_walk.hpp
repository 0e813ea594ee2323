// The full Bayes treatment of the meta-covariates' theta: one chain's value, and its updates.
#pragma once

#include <functional>

#include "selection/meta_design.hpp"
#include "selection/prior.hpp"

namespace bsur {

/// How many cells are included, for each entry of the design's tables.
class CellCounts {
 public:
  CellCounts(const MetaDesign& design, const SelectionPrior& cells);

  /// For probabilities in the columns from `first` on. They are clipped at 1.
  [[nodiscard]] double log_likelihood(const CellTable& probability, int first = 0) const;

  [[nodiscard]] double included() const { return included_.sum(); }
  [[nodiscard]] double included(int column) const { return included_.col(column).sum(); }

 private:
  CellTable included_;
  double trials_;
};

class ThetaWalk {
 public:
  /// Chains start apart.
  ThetaWalk(std::shared_ptr<const MetaDesign> design, Random& random);

  [[nodiscard]] const Vec& theta() const { return theta_; }

  /// Whether this iteration should update theta, which costs a pass over so many entries.
  bool due(Index entries) { return ++age_ % std::min<Index>(1 + (entries / 2000), 16) == 0; }

  /// Redraws the slopes and the intercepts' common level, given the log likelihood as a function
  /// of all probabilities.
  void update_shared(const CellCounts& counts,
                     const std::function<double(const CellTable&)>& log_likelihood, Random& random);

  /// Redraws each response's own intercept, if it has one. `factors` multiply the rows'
  /// probabilities.
  void update_intercepts(const CellCounts& counts, const Eigen::ArrayXd& factors, Random& random);

  void read(Readings& out) const;

  void transfer(Archive& io) { io(theta_, directions_, age_); }

 private:
  /// A slice step along `direction`. `information` is a guess at the likelihood's curvature.
  double slide(const Vec& direction, double information,
               const std::function<double(double)>& log_likelihood, Random& random);

  std::shared_ptr<const MetaDesign> design_;
  Vec theta_;
  Mat directions_;  ///< In columns, about uncorrelated in the posterior.
  std::vector<std::string> names_;
  Index age_ = 0;
};

}  // namespace bsur
