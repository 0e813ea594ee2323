// The covariance seam: a prior that draws the residual precision, and its graph, from U'U.
#pragma once

#include <memory>

#include "bsur/model.hpp"
#include "covariance/graph.hpp"
#include "covariance/precision.hpp"
#include "data/residuals.hpp"
#include "numeric/estimator.hpp"
#include "numeric/monitor.hpp"

namespace bsur {

/// How much work the graph gets in one iteration.
struct GraphEffort {
  std::vector<Edge> unsettled;  ///< Pairs that are redrawn `sweeps` times.
  int sweeps = 0;
  int exchanges = 0;  ///< Per sweep.
  int period = 1;     ///< All pairs are redrawn once in this many iterations.

  void transfer(Archive& io) { io(unsettled, sweeps, exchanges, period); }
};

/// Sums of each pair's probability of being joined. A pair without visits counts as it stands.
struct EdgeTally {
  Vec sum;
  Vec visits;
};

/// One chain's covariance. U'U may change between any two calls.
class CovarianceState {
 public:
  CovarianceState() = default;
  CovarianceState(const CovarianceState&) = delete;
  CovarianceState& operator=(const CovarianceState&) = delete;
  virtual ~CovarianceState() = default;

  /// Called once, early in warm-up, before the first update of the graph.
  virtual void anneal(const ResidualProducts& /*products*/, Random& /*random*/) {}

  /// Always followed by `update_precision` with the same products.
  virtual void update_graph(const ResidualProducts& products, const GraphEffort& effort,
                            bool all_pairs, Random& random, EdgeTally& tally) = 0;
  virtual void update_precision(const ResidualProducts& products, Random& random) = 0;

  /// log p(U | graph), up to a constant, with the precision integrated out, if the prior
  /// `has_marginal`.
  virtual double log_marginal(const ResidualProducts& /*products*/) { return 0; }

  /// The same object at every call.
  [[nodiscard]] virtual const Precision& precision() const = 0;
  [[nodiscard]] virtual bool has_edge(int a, int b) const = 0;
  virtual void read(Readings& out) const = 0;
  virtual void transfer(Archive& io) = 0;
};

/// The prior, checked and with its defaults filled in. All chains share it.
class CovariancePrior {
 public:
  CovariancePrior() = default;
  CovariancePrior(const CovariancePrior&) = delete;
  CovariancePrior& operator=(const CovariancePrior&) = delete;
  virtual ~CovariancePrior() = default;

  /// `samples` is the number of independent rows behind U'U, and `variances` sets the start.
  [[nodiscard]] virtual std::unique_ptr<CovarianceState> start(double samples, const Vec& variances,
                                                               Random& random) const = 0;

  /// Whether `update_graph` heeds its effort, which warm-up then plans.
  [[nodiscard]] virtual bool heeds_effort() const = 0;

  /// Nominal seconds for both updates on a graph of this many edges, apart from the planned effort.
  [[nodiscard]] virtual double seconds(double edges) const = 0;

  [[nodiscard]] virtual bool has_marginal() const { return false; }

  virtual Estimator* estimator() { return nullptr; }
};

std::unique_ptr<CovariancePrior> make_prior(const Covariance& spec, const Columns& responses);

}  // namespace bsur
