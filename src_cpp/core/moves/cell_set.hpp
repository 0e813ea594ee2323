// A few cells of a block, in any rows and responses, whose values a move integrates over.
#pragma once

#include "moves/block_state.hpp"

namespace bsur {

class CellSet {
 public:
  Effects cells;
  Buffer<double> linear;  ///< Each cell's term in the log likelihood, with all of them at 0.

  /// Sets `linear` from the block's scores, for cells that hold their present values.
  void find_linear_terms(const BlockState& state, const Context& context) {
    linear.clear();
    for (const Effect& cell : cells) {
      double sum = 0;
      for (const int l : context.precision.support(cell.response)) {
        sum += state.scores()(cell.row, l) * context.precision(l, cell.response);
      }
      for (const Effect& other : cells)
        sum += other.value * link(state.block(), other, cell, context);
      linear.push_back(sum);
    }
  }

  /// The Cholesky factor of the cells' posterior precision.
  Eigen::Map<Mat> factor(const Block& block, const Context& context) {
    auto precision = factor_.sized(length(cells));
    for (int j = 0; j < length(cells); ++j) {
      for (int i = j; i < length(cells); ++i) {
        precision(i, j) = link(block, cells[i], cells[j], context);
      }
      precision(j, j) += 1 / context.slab.variance(cells[j].component);
    }
    cholesky(precision);
    return precision;
  }

  /// Factorises, and solves for the whitened linear terms.
  Eigen::Map<Mat> integrate(const Block& block, const Context& context) {
    auto lower = factor(block, context);
    whitened_ = linear;
    solve_lower(lower, whitened_.data());
    return lower;
  }

  [[nodiscard]] const Buffer<double>& whitened() const { return whitened_; }

  /// Draws the cells from the posterior of the last `integrate`.
  void draw(BlockState& state, const Context& context) {
    for (double& value : whitened_) value += context.random.normal();
    solve_upper(factor_.sized(length(cells)), whitened_.data(), length(cells));
    for (int i = 0; i < length(cells); ++i) {
      state.set_cell({cells[i].row, cells[i].response, cells[i].component, whitened_[i]});
    }
  }

 private:
  static double link(const Block& block, const Effect& a, const Effect& b, const Context& context) {
    return block.gram_column(b.row)[a.row] * context.precision(a.response, b.response);
  }

  Square factor_;
  Buffer<double> whitened_;
};

}  // namespace bsur
