// The chains' records taken together: estimates, their errors, and the verdict.
#pragma once

#include "bsur/result.hpp"
#include "run/record.hpp"

namespace bsur {

using Records = std::vector<const Record*>;

struct Review {
  explicit Review(Records all);

  /// The largest Monte Carlo error of a probability.
  [[nodiscard]] double error() const { return std::max(inclusion_error, edge_error); }

  /// How many times longer the chains would have to be to converge. At most 1 if they have.
  [[nodiscard]] double shortfall(double tolerance) const;

  /// The sum of one field over the records.
  template <typename Field>
  [[nodiscard]] Field total(Field Record::* field) const {
    Field sum = records.front()->*field;
    for (std::size_t i = 1; i < records.size(); ++i) sum += records[i]->*field;
    return sum;
  }

  Records records;
  Pooled inclusion;
  Pooled edges;
  double inclusion_error;
  double edge_error;
  std::vector<Trace> traces;  ///< Without names or draws.
};

/// For indicators, whose variance follows from their mean.
Eigen::ArrayXd indicator_rhat(const Pooled& pooled);
Eigen::ArrayXd indicator_ess(const Pooled& pooled);

}  // namespace bsur
