// The data seam: one chain's effects in a panel, and the scores X'U that they leave.
#pragma once

#include <memory>

#include "data/problem.hpp"

namespace bsur {

/// A non-zero coefficient, or a change to one.
struct Effect {
  int row = 0;  ///< A predictor, or its place in a panel or block.
  int response = 0;
  int component = 0;  ///< Of the slab.
  double value = 0;

  void transfer(auto& io) { io(row, response, component, value); }
};

using Effects = std::vector<Effect>;

/// U'U, held as half + half' so that a changed coefficient touches one column.
struct ResidualProducts {
  Mat half;
  double operator()(int a, int b) const { return half(a, b) + half(b, a); }
};

class Residuals {
 public:
  /// Rows of `effects` are places in the panel.
  Residuals(const Panel& panel, const Effects& effects);
  Residuals(const Residuals&) = delete;
  Residuals& operator=(const Residuals&) = delete;
  virtual ~Residuals() = default;

  [[nodiscard]] const Panel& panel() const { return panel_; }

  /// The effects of one block, with rows that are places in that block.
  Effects& effects_in(int block) { return blocks_[block]; }

  /// Appends all effects, with rows that are predictors.
  void list(Effects& out) const;

  /// X'U for a block, into padded(size) rows of `out`.
  virtual void load(int block, Mat& out) = 0;

  /// Takes note of changes made to `effects_in(block)`.
  virtual void changed(int /*block*/, const Effects& /*changes*/) {}

 protected:
  const Panel& panel_;
  std::vector<Effects> blocks_;
};

/// Residuals over all predictors, from which those of a smaller panel are derived.
class AllResiduals : public Residuals {
 public:
  using Residuals::Residuals;

  /// X'U for any predictors.
  [[nodiscard]] virtual Mat scores(Indices predictors) const = 0;
  [[nodiscard]] virtual Mat products() const = 0;

  /// Lends the effects of `inner`'s predictors to new residuals that treat all others as fixed.
  std::unique_ptr<Residuals> lend(const Panel& inner);

  /// Takes those effects back, with their new values.
  void reclaim(const Residuals& inner);

 private:
  virtual void shift(const Effects& /*changes*/) {}

  Effects lent_;
};

/// Keeps U itself and reads X block by block.
class RowResiduals final : public AllResiduals {
 public:
  RowResiduals(const Problem& problem, const Effects& effects, Mat responses);

  void load(int index, Mat& out) override;
  void changed(int block, const Effects& changes) override;
  [[nodiscard]] Mat scores(Indices predictors) const override;
  [[nodiscard]] Mat products() const override;

  /// For moves that change U themselves, and then `assign` the effects that match it.
  Mat& values() { return values_; }
  void assign(const Effects& effects);

 private:
  void shift(const Effects& changes) override;

  const Design& design_;
  Mat values_;
};

/// Works from X'X and X'Y, so that nothing depends on the number of samples.
std::unique_ptr<AllResiduals> gram_residuals(const Problem& problem, const Effects& effects);

}  // namespace bsur
