// All that lasts from one call of `run` to the next, and the prepared data that do not.
#pragma once

#include "run/chain.hpp"
#include "run/options.hpp"
#include "run/planner.hpp"

namespace bsur {

struct RunState {
  RunState(Data data, Model given, const Settings& how);

  [[nodiscard]] std::vector<Estimator*> estimators() const;

  /// What a chain needs to know of the others.
  void transfer_shared(Archive& io);
  void transfer(Archive& io);

  Tables tables;
  Model model;
  Settings settings;
  bool streamed;
  std::unique_ptr<CovariancePrior> covariance;
  Planner planner;
  std::vector<Random> randoms;  ///< This and the next pass to the chains when those are made.
  SelectionPriors priors;
  std::vector<Chain> chains;
  Plan plan;
  Vec fingerprint;  ///< Of the data, which the caller could change between calls.
  double tolerance = default_tolerance;
  int stage = 0;
  bool warm = false;
  Index tune = 0;
  Index window = 0;  ///< The length of the last window of warm-up.
};

/// The data as the moves read them.
class Workspace {
 public:
  /// Starts the chains, unless they have been started.
  Workspace(RunState& state, Workers& workers);

  /// Writes the data's fingerprint, or tells whether the written one is the same but for rounding.
  bool has_same_data(Archive& io) const;

  /// To be called before chains run, and whenever the state's plan has changed.
  void follow_plan(Workers& workers);

  void advance(int chain, Index iterations, const Workers& workers) const;

  Problem problem;
  LatentModel latent;

 private:
  RunState& state_;
  std::optional<Panel> panel_;
};

}  // namespace bsur
