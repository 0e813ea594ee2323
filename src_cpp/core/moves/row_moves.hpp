// Moves on one predictor's row, with the row's coefficients integrated out.
#pragma once

#include "moves/block_state.hpp"
#include "moves/tally.hpp"

namespace bsur {

/// What warm-up learned about the residuals, to aim the pattern move.
struct PatternPlan {
  static constexpr int largest = 7;

  /// For each response, itself and the responses most correlated with it; empty if there are none.
  std::vector<std::vector<int>> partners;
  Vec variances;
  double rate = 0;  ///< The chance that a row which shows a signal gets the move in one visit.
};

class RowMoves {
 public:
  explicit RowMoves(int capacity);

  /// Moves each row with several effects, whole, to an empty row of its group.
  void relocate(BlockState& state, const Context& context, BlockTally& tally);

  /// Redraws together the cells of correlated responses, in rows that show a signal. An effect that
  /// they share is invisible to each one given the others, so it cannot enter cell by cell.
  void redraw_patterns(BlockState& state, const PatternPlan& plan, const Context& context);

 private:
  void relocate_row(BlockState& state, int place, const Context& context, BlockTally& tally);
  void redraw_pattern(BlockState& state, int place, Indices responses, const Context& context);

  /// Takes these cells of a row as the ones to work on.
  void lift(const BlockState& state, int place, Indices responses);

  /// The linear terms of the lifted cells' log likelihood, were they in each row of `range`.
  void find_linear_terms(const BlockState& state, Range range, const Context& context);

  /// The posterior precision of the lifted cells, in a row with this sum of squares.
  Eigen::Map<Mat> posterior_precision(double squares, const Context& context);

  /// Leaves in `values_` the whitened linear terms for row `at` of the range, and returns the log
  /// marginal likelihood.
  double integrate(int at, double squares, const Context& context);

  /// Draws the lifted cells from what `integrate` left, into the row `place`.
  void put(BlockState& state, int place, const Context& context);

  Effects cells_;
  Mat linear_;  ///< Rows of a range x lifted cells.
  Mat whitened_;
  Square precision_;
  Vec values_;
  Vec log_weights_;
  std::vector<float> weights_;
  std::vector<int> movers_;
  std::vector<int> responses_;
  std::vector<Cell> flips_;
  Combination sum_;
};

}  // namespace bsur
