// The hyper-inverse Wishart prior, on a fixed or a learned decomposable graph.
#pragma once

#include "covariance/graph_walk.hpp"
#include "covariance/junction_tree.hpp"
#include "covariance/precision.hpp"
#include "numeric/monitor.hpp"

namespace bsur {

/// The prior, checked and with its defaults filled in.
struct WishartPrior {
  WishartPrior(const Covariance& spec, const Columns& responses);

  bool learned;
  bool shared_tau;
  double delta;  ///< nu - s + 1
  Hyperparameters tau;
  Hyperparameters eta;
  Graph graph;  ///< The fixed graph, or an empty one.
};

/// How much work the graph gets in one iteration.
struct GraphEffort {
  std::vector<Edge> unsettled;  ///< Pairs that are redrawn `sweeps` times.
  int sweeps = 0;
  int exchanges = 0;  ///< Per sweep.
  int period = 1;     ///< All pairs are redrawn once in this many iterations.
};

/// Sums of each pair's probability of being joined.
struct EdgeTally {
  Vec sum;
  Vec visits;
};

class Decomposable {
 public:
  /// `samples` is the number of independent rows behind U'U, and `variances` sets the start.
  Decomposable(const WishartPrior& prior, double samples, const Vec& variances, Random& random);

  /// Lets a learned graph take shape as the data's weight rises: strong edges come first.
  void anneal(const ResidualProducts& products, Random& random);

  void update_graph(const ResidualProducts& products, const GraphEffort& effort, bool all_pairs,
                    Random& random, EdgeTally& tally);

  /// Draws the precision given the graph, then tau.
  void update_precision(const ResidualProducts& products, Random& random);

  [[nodiscard]] const Precision& precision() const { return precision_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  void read(Readings& out) const;

 private:
  void update_tau(Random& random);

  WishartPrior prior_;
  double samples_;
  Graph graph_;
  Vec tau_;
  double eta_ = 0.5;
  Precision precision_;

  JunctionTree tree_;
  EdgeScore score_;
  Square factor_;
  Square vectors_;
};

}  // namespace bsur
