// Each block's penalty and smallest recoverable signal, and the cap on the size of a model.
#pragma once

#include "bsur/l0.hpp"
#include "l0/criterion.hpp"

namespace bsur::l0 {

class Penalties {
 public:
  /// Checks the blocks and the options.
  Penalties(Index samples, int predictors, std::vector<int> blocks, const L0Options& options);

  /// Whether `estimate` must come before `criterion`.
  [[nodiscard]] bool need_pilot() const;

  /// The standard penalty, log p + log(n) / 2, for all blocks.
  [[nodiscard]] Criterion pilot_criterion() const;
  void estimate(const Vec& inclusion);
  [[nodiscard]] Criterion criterion() const;

  [[nodiscard]] std::vector<L0Block> report(Indices support) const;

 private:
  double samples_;
  std::vector<int> labels_;
  std::optional<PenaltyRule> rule_;
  int cap_ = 0;
  std::vector<L0Block> blocks_;
};

}  // namespace bsur::l0
