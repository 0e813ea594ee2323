// Redraws a row that is empty or holds two linked responses, among all such patterns.
//
// Where residuals are strongly linked, two effects can fit well together though neither fits alone.
#pragma once

#include "moves/cell_set.hpp"

namespace bsur {

class PairToggle {
 public:
  /// `pairs` lists the pairs of responses on offer.
  void update(BlockState& state, int place, const std::vector<std::pair<int, int>>& pairs,
              const Context& context);

 private:
  void weigh(const BlockState& state, int place, const std::vector<std::pair<int, int>>& pairs,
             const Context& context);

  CellSet set_;
  std::vector<int> responses_;
  std::vector<Cell> flips_;
  Buffer<float> odds_;
  Vec scores_;
  Vec linear_;
  Vec log_weights_;  ///< By pair, then for the empty row.
  Vec log_guides_;   ///< The part of those that stands in for the prior.
  Buffer<float> weights_;
};

}  // namespace bsur
