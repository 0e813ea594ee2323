// Redraws all edges of one response, given the precision among the others.
#pragma once

#include "covariance/prior.hpp"
#include "network/likeness.hpp"
#include "network/partials.hpp"

namespace bsur {

/// With d the response's root, its edges have the values v = d * (partial correlations), and
/// d^2 = rest + v'Cv, where C is the inverse of I - correlations among the others. The matrix is
/// positive definite for any v and any positive rest, and the likelihood is
///
///     rest^(n/2) exp(c'v - scatter (rest + v'Cv) / 2),     c_l = root_l (U'U)_lk.
///
/// But for the slab's dependence on d this is a spike-and-slab regression (Wang 2015). Each edge is
/// proposed from that regression, with d as it is without the edge, and a Metropolis-Hastings test
/// corrects for the difference. A pair costs a few operations unless it is or becomes an edge.
class ColumnMove {
 public:
  ColumnMove(Partials& state, const PairRegressions& regressions, const ResidualProducts& products,
             const Likeness& likeness, Random& random)
      : state_(state),
        regressions_(regressions),
        products_(products),
        likeness_(likeness),
        random_(random) {}

  /// Tallies the pairs with earlier responses, unless `tally` is null.
  void update(int response, EdgeTally* tally);

 private:
  /// The column without one edge.
  struct Base {
    EdgeSums sums;
    double diagonal;  ///< d^2
    double tilt;      ///< The derivative in d^2 of the log prior, as far as proposals follow it.
  };

  void open();
  void scan(EdgeTally* tally);
  void update_rest();
  void close();

  [[nodiscard]] Base base(const EdgeSums& sums, double diagonal) const;

  /// Decides on a pair for which an edge was or was not proposed; if `join` is empty, it proposes.
  /// Returns an unbiased estimate of the probability that the pair ends up joined.
  double update_pair(int l, std::optional<bool> join);

  /// Redraws the edges to two correlated responses, given that there is at least one. An edge can
  /// so pass from one to the other, or be shared out between them.
  void exchange(int a, int b);

  Partials& state_;
  const PairRegressions& regressions_;
  const ResidualProducts& products_;
  const Likeness& likeness_;
  Random& random_;

  int k_ = 0;
  double scatter_ = 0;
  double rest_ = 0;
  Base whole_{};
  PairPriors priors_;
  Vec values_;  ///< v
  Vec fitted_;  ///< Cv
  Vec cross_;   ///< c
};

}  // namespace bsur
