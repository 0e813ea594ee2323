// The search for the model of lowest score.
#pragma once

#include "l0/subset.hpp"
#include "numeric/workers.hpp"

namespace bsur::l0 {

class Search {
 public:
  /// `width` is the most candidates in a window. The references must outlive the search.
  Search(Window& window, const Criterion& criterion, int width, const Workers& workers)
      : subset_(window, criterion), width_(width), workers_(workers) {}

  /// The best of all models. Of tied ones, the first in dictionary order.
  std::vector<int> enumerate();

  /// Iterated local search from `support`. No addition, removal or exchange of one predictor
  /// improves on the result.
  std::vector<int> improve(std::vector<int> support, Random& random);

  /// In order, `support` and the `width` predictors that come closest to improving it.
  std::vector<int> shortlist(Indices support);

 private:
  [[nodiscard]] int predictors() const { return length(subset_.criterion().penalties); }
  void explore(Random& random);

  Subset subset_;
  int width_;
  const Workers& workers_;
};

}  // namespace bsur::l0
