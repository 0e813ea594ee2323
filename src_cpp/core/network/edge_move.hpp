// Redraws strong edges together with the diagonal entries of both their ends.
#pragma once

#include "network/partials.hpp"

namespace bsur {

/// Between responses that are nearly collinear, those three entries are so tightly coupled that
/// moves on one column barely shift them. Given all others, the likelihood makes their Schur
/// complement Wishart, which serves as the proposal. The graph stays as it is.
class EdgeMove {
 public:
  EdgeMove(Partials& state, const PairRegressions& regressions, const ResidualProducts& products,
           Random& random)
      : state_(state), regressions_(regressions), products_(products), random_(random) {}

  /// Visits the edges of a response that have a large partial correlation, and about one of those
  /// with a large correlation in U'U. While `climbing`, the latter's long steps up are not refused.
  void update(int response, bool climbing);

 private:
  /// Refuses partial correlations that are not above `least` in size.
  void redraw(int a, int b, double least, bool climbing);

  /// Over the edges of `end`, but for that to `other`. Leaves the priors of `end` in `priors_`.
  EdgeSums other_edges(int end, int other);

  Partials& state_;
  const PairRegressions& regressions_;
  const ResidualProducts& products_;
  Random& random_;
  PairPriors priors_;
  std::vector<int> close_;
  std::array<Vec, 2> columns_;
};

}  // namespace bsur
