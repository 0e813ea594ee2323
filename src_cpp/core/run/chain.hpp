// One Markov chain: its state, and the order of the moves.
#pragma once

#include "run/plan.hpp"
#include "run/record.hpp"

namespace bsur {

/// What all chains are to do next.
struct Round {
  const Problem& problem;
  const Plan& plan;
  const Panel& panel;  ///< Made from plan.panel.
  int stage;
  int chains;
  Index iterations;
  const Workers& workers;
};

class Chain {
 public:
  Chain(const Problem& problem, const Model& model, const WishartPrior& wishart,
        std::unique_ptr<SelectionPrior> prior, Random random, int index);

  /// Runs the round, or as much of it as comes before a stop. A new stage starts a new record.
  void advance(const Round& round);

  /// Nothing, until an iteration has been completed.
  [[nodiscard]] const std::optional<Record>& record() const { return record_; }

  /// The scalars that the diagnostics follow.
  [[nodiscard]] Readings readings() const;

 private:
  class Pass;

  Random random_;
  std::unique_ptr<SelectionPrior> prior_;
  Slab slab_;
  Decomposable covariance_;
  Effects effects_;
  Index age_ = 0;      ///< Iterations since the start.
  Index graph_start_;  ///< Until then the responses are treated as independent.
  std::optional<Record> record_;
};

}  // namespace bsur
