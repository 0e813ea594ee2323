// The block that the moves are working on: its coefficients, and the scores X'U that match them.
#pragma once

#include "covariance/precision.hpp"
#include "selection/prior.hpp"
#include "selection/slab.hpp"

namespace bsur {

/// The rest of the model, as a coefficient move needs it.
struct Context {
  const Precision& precision;
  const Slab& slab;
  SelectionPrior& prior;
  Random& random;
};

class BlockState {
 public:
  BlockState(int capacity, int responses);

  void open(Residuals& residuals, int index);

  /// Writes the effects back, and brings the residuals and U'U up to date.
  void close(Residuals& residuals, ResidualProducts& products);

  /// The same, but the block stays open.
  void commit(Residuals& residuals, ResidualProducts& products);

  /// Replaces all effects in the block.
  void restore(const Effects& effects);

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const Block& block() const { return block_; }
  [[nodiscard]] const Mat& scores() const { return scores_; }

  /// The effects on a response, with rows that are places in the block.
  [[nodiscard]] const Effects& effects(int response) const { return effects_[response]; }

  /// Replaces all effects on a response.
  void set_column(int response, const Effects& effects);

  /// The effect in a cell; its value is 0 if there is none.
  [[nodiscard]] Effect effect(int place, int response) const;

  /// Changes one cell: `value` 0 removes the effect.
  void set_cell(const Effect& effect);

  /// Starts a sum for the gradient of the log likelihood in a response's coefficients, X'U Omega.
  void begin_gradient(const Precision& precision, int response, int first, Combination& sum) const {
    sum.clear();
    for (const int l : precision.support(response)) {
      sum.add(&scores_(first, l), precision(l, response));
    }
  }

 private:
  Block block_;
  int index_ = 0;
  Mat scores_;
  std::vector<Effects> effects_;

  Combination sum_;
  Effects changes_;
  Mat opening_scores_;
  Mat mean_scores_;  ///< Responses x places.
  std::vector<int> has_mean_;
};

}  // namespace bsur
