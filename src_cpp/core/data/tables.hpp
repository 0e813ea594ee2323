// The caller's data, with shapes and options checked against each other.
#pragma once

#include "data/columns.hpp"

namespace bsur {

/// The rows. Each is multiplied by the root of its weight, which gives all the same covariance.
struct Samples {
  Vec roots;
  bool weighted = false;
  double count = 0;  ///< The number of samples that the rows stand for.
  std::vector<std::string> names;

  [[nodiscard]] Index rows() const { return roots.size(); }
  [[nodiscard]] std::string describe(Index row) const;

  /// Refuses an infinity or NaN in `values`, which holds the rows of a column from `first` on.
  void require_finite(const Columns& table, int column, Index first,
                      const Eigen::Ref<const Vec>& values) const;
};

/// A "term" is the intercept, which is term 0, or a covariate.
struct Tables {
  explicit Tables(Data data);

  Columns predictors;
  Columns responses;
  Columns covariates;
  Samples samples;

  Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic> includes;  ///< Terms x responses.
  Mat restrictions;
  Vec restriction_values;
  std::vector<int> common;    ///< Terms that every equation has, free of restrictions.
  std::vector<int> specific;  ///< The others.
  std::vector<RandomEffect> random_effects;
};

}  // namespace bsur
