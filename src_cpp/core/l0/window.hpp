// The predictors in view at one time: some candidates, then the rest of the current model.
//
// Memory depends on the window and not on p, and a column of X'X is fetched when first needed.
#pragma once

#include "data/problem.hpp"

namespace bsur::l0 {

class Window {
 public:
  /// The problem must outlive the window.
  explicit Window(const Problem& problem) : problem_(problem) {}

  /// Returns the places of `support`. Candidates keep their order, from place 0.
  std::vector<int> open(Indices candidates, Indices support);

  /// Makes these columns of `block()` readable. Many at once cost far less than one by one.
  void fetch(Indices places);

  [[nodiscard]] int size() const { return length(predictors_); }
  [[nodiscard]] int candidates() const { return candidates_; }
  [[nodiscard]] Indices predictors() const { return predictors_; }
  [[nodiscard]] Block block() const;

  /// X'y for y of unit norm, so that sums of squares are shares of its variance. Padded.
  [[nodiscard]] const Vec& cross() const { return cross_; }

  /// The diagonal of X'X. Padded.
  [[nodiscard]] const Vec& squares() const { return squares_; }

 private:
  const Problem& problem_;
  std::vector<int> predictors_;
  int candidates_ = 0;
  Vec cross_;
  Vec squares_;
  Mat gram_;
  std::vector<bool> fetched_;
};

/// Cuts `predictors` into runs of at most `width`.
std::vector<Indices> runs_of(Indices predictors, int width);

}  // namespace bsur::l0
