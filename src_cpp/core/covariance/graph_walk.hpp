// Moves over decomposable graphs, with the covariance and the edge probability integrated out.
#pragma once

#include "bsur/model.hpp"
#include "covariance/edge_score.hpp"

namespace bsur {

class GraphWalk {
 public:
  /// `evidence` below 1 discounts the fit of every edge, for warm-up. At 1 the target is the
  /// posterior.
  GraphWalk(Graph& graph, EdgeScore& score, Hyperparameters eta, Random& random,
            double evidence = 1)
      : graph_(graph), score_(score), eta_(eta), random_(random), evidence_(evidence) {}

  /// Redraws one pair, and returns the probability with which it was joined.
  double update_pair(int a, int b);

  /// Proposes this many times to exchange an edge for another nearby, which passes over a poor
  /// graph between two good ones.
  void exchange_edges(int count);

  /// Proposes to toggle both pairs at once.
  bool toggle_both(Edge first, Edge second, double log_proposal_ratio = 0);

  /// Proposes to drop a node's edges to the candidates and grow new ones, so that it can move from
  /// one clique to another. The candidates must not depend on the graph. They are shuffled.
  void regrow(int node, std::vector<int>& candidates);

 private:
  /// The log likelihood ratio of adding a-b, or nothing if the pair cannot be toggled.
  std::optional<double> gain(int a, int b);
  double prior_log_odds(Index other_edges);
  /// The log of 1 + the odds of adding an absent edge; 0 if it cannot be added.
  double log_options(int a, int b);
  void swing(Edge pivot);
  void flip_chord(Edge& chord);

  Graph& graph_;
  EdgeScore& score_;
  Hyperparameters eta_;
  Random& random_;
  double evidence_;
  Index odds_edges_ = -1;
  double odds_ = 0;
  std::vector<Edge> edges_;
  std::vector<int> shared_;
  std::vector<int> choices_;
  std::vector<int> grown_;
};

}  // namespace bsur
