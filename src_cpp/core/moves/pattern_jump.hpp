// Redraws at once a predictor's cells in several correlated responses.
//
// An effect that such responses share is invisible to each one given the others, so it cannot enter
// cell by cell. The proposal starts with all the cells in, where the shared effect shows, and then
// decides them in turn. It does not depend on their present pattern. The effects of correlated
// predictors on the same responses are integrated out too, since they must make room.
#pragma once

#include "moves/cell_set.hpp"

namespace bsur {

/// What warm-up learned about the residuals, to aim the move.
struct JumpPlan {
  static constexpr int most_cells = 24;

  /// For each response: itself, then the responses most correlated with it. Empty if none is close.
  std::vector<std::vector<int>> partners;
  Vec variances;
  Mat precision_root;  ///< Upper triangular, with about the mean precision as root root'.
  std::vector<std::pair<int, int>>
      pairs;  ///< Responses with a strong partial correlation, in order.

  void transfer(auto& io) { io(partners, variances, precision_root, pairs); }
};

class PatternJump {
 public:
  /// From this many tries on, it pays to integrate out the correlated predictors' effects.
  static constexpr int tries_per_set = 4;

  /// Tries this many times around one of the `leads`, which must not depend on the state. `tilt` is
  /// added to the log odds of each cell. It is reversible, and returns whether anything changed.
  bool update(BlockState& state, int place, const JumpPlan& plan, Indices leads, int tries,
              double tilt, const Context& context);

  /// Tries once, around a response with a large marginal z-score.
  void scout(BlockState& state, int place, const JumpPlan& plan, const Context& context);

 private:
  using Pattern = std::uint32_t;
  static constexpr int most = JumpPlan::most_cells;
  /// Column `size` holds the mean and the columns before it the covariance.
  using Posterior = Eigen::Matrix<double, most, most + 1>;

  void gather_bystanders(const BlockState& state, int place, Indices responses);
  void find_guide(int predictor, const Context& context);
  void find_posterior(const Block& block, const Context& context);
  double decide(Pattern& pattern, Random* random) const;
  void settle(BlockState& state, Pattern pattern, const Context& context);

  CellSet set_;  ///< The bystanders, then the `size_` cells that are decided.
  int size_ = 0;
  Posterior all_in_;                  ///< In units of the prior's standard deviation.
  std::array<double, most> guide_{};  ///< Stand-ins for the prior's log odds.
  double log_entry_share_ = 0;
  double log_empty_ = 0;  ///< The log marginal likelihood with no cell in, less that with all in.
  std::vector<int> signals_;
  std::vector<Cell> cells_;
  std::vector<Cell> flips_;
};

}  // namespace bsur
