// Moves within one response: effects relocate, every cell is redrawn, then the coefficients are.
#pragma once

#include "moves/block_state.hpp"
#include "moves/regression.hpp"
#include "moves/tally.hpp"

namespace bsur {

class ColumnMoves {
 public:
  explicit ColumnMoves(int capacity);

  void update(BlockState& state, int response, const Context& context, BlockTally& tally);

 private:
  void begin(const BlockState& state, const Context& context);
  void fetch_odds(const Context& context);
  void add(int place, int component, const Context& context);
  void remove(int place);
  void relocate(int place, const Context& context, double* estimates);
  void sweep(const Context& context, double* estimates);
  double probability_of_staying(int place, const Context& context) const;
  bool try_toggle(int place, const Context& context);
  void finish(BlockState& state, const Context& context, BlockTally& tally);

  [[nodiscard]] Cell cell(int place) const { return {block_.predictors[place], response_}; }

  Block block_;
  int response_ = 0;
  Regression regression_;
  std::vector<int> slot_;       ///< By place; -1 for an excluded predictor.
  std::vector<int> component_;  ///< By place.
  std::vector<float> log_odds_;

  Combination sum_;
  std::vector<int> movers_;
  Effects drawn_;
  Vec scores_;
  Vec informations_;
  Vec values_;
  std::vector<float> weights_;
  std::vector<float> probabilities_;
};

}  // namespace bsur
