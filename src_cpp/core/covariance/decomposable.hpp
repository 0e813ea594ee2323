// The hyper-inverse Wishart prior, on a fixed or a learned decomposable graph.
#pragma once

#include "covariance/graph_walk.hpp"
#include "covariance/junction_tree.hpp"
#include "covariance/prior.hpp"

namespace bsur {

struct WishartPrior final : CovariancePrior {
  WishartPrior(const Covariance& spec, const Columns& responses);

  [[nodiscard]] std::unique_ptr<CovarianceState> start(double samples, const Vec& variances,
                                                       Random& random) const override;
  [[nodiscard]] bool heeds_effort() const override { return learned; }
  [[nodiscard]] bool has_marginal() const override { return true; }
  [[nodiscard]] double seconds(double edges) const override {
    return 1e-9 * (1000 + (300 * graph.nodes()) + (edges * (60 + (edges / graph.nodes()))));
  }

  bool learned;
  bool shared_tau;
  double delta;  ///< nu - s + 1
  Hyperparameters tau;
  Hyperparameters eta;
  Graph graph;  ///< The fixed graph, or an empty one.
};

class Decomposable final : public CovarianceState {
 public:
  Decomposable(const WishartPrior& prior, double samples, const Vec& variances, Random& random);

  /// Lets a learned graph take shape as the data's weight rises: strong edges come first.
  void anneal(const ResidualProducts& products, Random& random) override;

  void update_graph(const ResidualProducts& products, const GraphEffort& effort, bool all_pairs,
                    Random& random, EdgeTally& tally) override;

  /// Draws the precision given the graph, then tau.
  void update_precision(const ResidualProducts& products, Random& random) override;

  double log_marginal(const ResidualProducts& products) override;

  [[nodiscard]] const Precision& precision() const override { return precision_; }
  [[nodiscard]] bool has_edge(int a, int b) const override { return graph_.has(a, b); }
  void read(Readings& out) const override;

  void transfer(Archive& io) override {
    io(graph_, tau_, eta_, precision_, closest_, updates_);
    if (io.reading()) tree_.build(graph_);
  }

 private:
  void update_tau(Random& random);
  void leap(const ResidualProducts& products, const GraphEffort& effort, GraphWalk& walk,
            Random& random);

  const WishartPrior& prior_;
  double samples_;
  Graph graph_;
  Vec tau_;
  double eta_ = 0.5;
  Precision precision_;

  JunctionTree tree_;
  EdgeScore score_;
  /// By response: the most correlated others, once asked for. They are fixed early in warm-up.
  std::vector<std::vector<int>> closest_;
  std::uint64_t updates_ = 0;
  std::vector<int> candidates_;
  Square factor_;
  Square vectors_;
};

}  // namespace bsur
