// The selection loop, on one line of cells: a response's column of a block, or a predictor's row.
//
// Either is a regression given everything else. For a column the Gram matrix is X'X, weighted by
// the response's precision; for a row it is the precision, weighted by the predictor's x'x.
#pragma once

#include "moves/block_state.hpp"
#include "moves/regression.hpp"
#include "moves/tally.hpp"

namespace bsur {

class Line {
 public:
  explicit Line(int capacity);

  /// Effects relocate, every cell is redrawn, and then the coefficients are.
  void update_column(BlockState& state, int response, const Context& context, BlockTally& tally);

  /// The same for a column with a Gram matrix of its own and these scores. Returns its new effects.
  const Effects& update_alone(const Block& block, int response, const Effects& effects,
                              const Vec& scores, const Context& context);

  /// A proposal for a likelihood that is only nearly normal: in a block whose order is reversed
  /// half of the time, it is reversible for the normal one. Only the first `free` cells, which form
  /// one group, can enter or leave, and effects keep their components.
  const Effects& propose(const Block& block, int free, const Effects& effects, const Vec& scores,
                         const Context& context);

  /// Redraws the row's cells and the prior's parameters for it `sweeps` times, then its
  /// coefficients.
  void update_row(BlockState& state, int place, int sweeps, const Context& context);

 private:
  void begin(const Block& line, double weight, const Effects& effects, const Context& context);
  void select_column(const Block& block, int response, const Effects& effects,
                     const Context& context, double* estimates);
  void fetch_odds(const Context& context);
  void add(int place, int component, const Context& context);
  void remove(int place);
  void relocate(int place, const Context& context, double* estimates);
  void relocate_any(int free, const Context& context);
  void sweep(int size, const Context& context, double* estimates);
  [[nodiscard]] int entry_component(int place, const Context& context) const;
  [[nodiscard]] double probability_in(int place, const Context& context) const;
  bool try_toggle(int place, const Context& context);
  void draw_values(const Context& context);
  void draw(const Context& context);

  [[nodiscard]] Cell cell(int place) const {
    return along_row_ ? Cell{fixed_, place} : Cell{block_.predictors[place], fixed_};
  }

  Block block_;
  bool along_row_ = false;
  int fixed_ = 0;  ///< The predictor of a row, or the response of a column.
  Regression regression_;
  std::vector<int> slot_;       ///< By place; -1 for an excluded cell.
  std::vector<int> component_;  ///< By place.
  std::vector<int> wide_;       ///< The places whose effects have the wide component.
  Buffer<float> log_odds_;

  Combination sum_;
  std::vector<int> movers_;
  Effects drawn_;  ///< With rows that are places along the line.
  Vec scores_;
  Vec informations_;
  Vec values_;
  Vec unused_estimates_;
  Buffer<float> weights_;
  Buffer<float> probabilities_;
};

}  // namespace bsur
