// Moves a predictor's effects, all together, to a correlated predictor that has none.
#pragma once

#include "moves/cell_set.hpp"
#include "moves/tally.hpp"

namespace bsur {

class RowRelocation {
 public:
  explicit RowRelocation(int capacity)
      : linear_(padded(capacity), 0),
        log_weights_(Vec::Zero(padded(capacity))),
        weights_(padded(capacity)) {}

  /// Redraws the position, within its group, of each row with several effects.
  void update(BlockState& state, const Context& context, BlockTally& tally);

 private:
  void find_linear_terms(const BlockState& state, int place, const Context& context);
  void weigh_rows(const Block& block, int place, const Context& context);
  void relocate(BlockState& state, int place, const Context& context, BlockTally& tally);

  CellSet row_;
  Mat linear_;  ///< Rows of the group x cells: the linear terms, were the cells there.
  Mat whitened_;
  Vec log_weights_;
  Buffer<float> weights_;
  std::vector<int> movers_;
  std::vector<int> responses_;
  Combination sum_;
};

}  // namespace bsur
