// One Markov chain: its state, and the order of the moves.
#pragma once

#include "latent/model.hpp"
#include "run/plan.hpp"
#include "run/record.hpp"

namespace bsur {

/// What all chains are to do next.
struct Round {
  const Problem& problem;
  const LatentModel& latent;
  const Plan& plan;
  const Panel& panel;  ///< Made from plan.panel.
  int stage;
  int chains;
  Index iterations;
  const Workers& workers;
};

struct Chain {
  Chain(const Problem& problem, const LatentModel& latent_model, const Model& model,
        const CovariancePrior& covariance_prior, std::unique_ptr<SelectionPrior> selection,
        Random stream, int index);

  /// Runs the round, or as much of it as comes before a stop. A new stage starts a new record.
  void advance(const Round& round);

  /// The scalars that the diagnostics follow.
  [[nodiscard]] Readings readings(const LatentModel& latent_model) const;

  void transfer(Archive& io) {
    io(random, *prior, slab, *covariance, effects, latent, age, record);
  }

  Random random;
  std::unique_ptr<SelectionPrior> prior;
  Slab slab;
  std::unique_ptr<CovarianceState> covariance;
  Effects effects;
  LatentState latent;
  Index age = 0;                 ///< Iterations since the start.
  Index graph_start;             ///< Until then the responses are treated as independent.
  std::optional<Record> record;  ///< Nothing, until an iteration has been completed.
};

}  // namespace bsur
