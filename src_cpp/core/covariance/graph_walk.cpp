#include "covariance/graph_walk.hpp"

namespace bsur {

std::optional<double> GraphWalk::gain(int a, int b) {
  graph_.common(a, b, shared_);
  if (!graph_.can_toggle(a, b, shared_)) return std::nullopt;
  const auto [fit, penalty] = score_(a, b, shared_);
  return (evidence_ * fit) + penalty;
}

double GraphWalk::prior_log_odds(Index other_edges) {
  if (std::exchange(odds_edges_, other_edges) != other_edges) {
    const auto absent = static_cast<double>(pair_count(graph_.nodes()) - 1 - other_edges);
    odds_ = std::log((eta_.first + static_cast<double>(other_edges)) / (eta_.second + absent));
  }
  return odds_;
}

double GraphWalk::update_pair(int a, int b) {
  const bool present = graph_.has(a, b);
  const std::optional<double> likelihood = gain(a, b);
  if (!likelihood) return present ? 1 : 0;
  const double log_odds = *likelihood + prior_log_odds(graph_.edges() - (present ? 1 : 0));
  const double probability = expit(log_odds);
  if ((random_.uniform() < probability) != present) graph_.toggle(a, b);
  return probability;
}

/// Two decomposable graphs that differ in two edges are linked through one of the graphs between.
bool GraphWalk::toggle_both(Edge first, Edge second, double log_proposal_ratio) {
  const auto change = [&](Edge pair) -> std::optional<double> {
    const std::optional<double> likelihood = gain(pair.first, pair.second);
    if (!likelihood) return std::nullopt;
    return graph_.has(pair.first, pair.second) ? -*likelihood - prior_log_odds(graph_.edges() - 1)
                                               : *likelihood + prior_log_odds(graph_.edges());
  };
  for (int order = 0; order < 2; ++order, std::swap(first, second)) {
    const std::optional<double> start = change(first);
    if (!start) continue;
    graph_.toggle(first.first, first.second);
    const std::optional<double> end = change(second);
    if (end && random_.accept(*start + *end + log_proposal_ratio)) {
      graph_.toggle(second.first, second.second);
      return true;
    }
    graph_.toggle(first.first, first.second);
    if (end) break;
  }
  return false;
}

double GraphWalk::log_options(int a, int b) {
  const std::optional<double> likelihood = gain(a, b);
  if (!likelihood) return 0;
  const double log_odds = *likelihood + prior_log_odds(graph_.edges());
  return std::max(log_odds, 0.0) + std::log1p(std::exp(-std::abs(log_odds)));
}

/// Each edge is offered in turn at its odds given the earlier ones. A graph's posterior over the
/// chance of growing it is then the product of 1 + odds along the way (Rosenbluth's weight).
void GraphWalk::regrow(int node, std::vector<int>& candidates) {
  random_.shuffle(candidates);
  const auto toggle_all = [&](Indices others) {
    for (const int other : others) graph_.toggle(node, other);
  };
  choices_.clear();
  for (int i = length(candidates) - 1; i >= 0; --i) {
    const int other = candidates[i];
    if (!graph_.has(node, other)) continue;
    graph_.common(node, other, shared_);
    if (!graph_.can_toggle(node, other, shared_)) {  // This order could not have grown the graph.
      toggle_all(choices_);
      return;
    }
    graph_.toggle(node, other);
    choices_.push_back(other);
  }
  double log_ratio = 0;
  grown_.clear();
  for (const int other : candidates) {
    const double options = log_options(node, other);
    log_ratio += options;
    if (random_.uniform() < std::exp(-options)) continue;
    graph_.toggle(node, other);
    grown_.push_back(other);
  }
  toggle_all(grown_);
  for (const int other : candidates) {
    log_ratio -= log_options(node, other);
    if (std::find(choices_.begin(), choices_.end(), other) != choices_.end())
      graph_.toggle(node, other);
  }
  if (!random_.accept(log_ratio)) return;
  toggle_all(choices_);
  toggle_all(grown_);
}

/// A node that is joined to one end of the pivot moves its edge to the other end.
void GraphWalk::swing(Edge pivot) {
  const auto [a, b] = pivot;
  graph_.select(a, b, std::bit_xor<>(), choices_);
  const int node = choices_[random_.below(length(choices_))];
  if (node == a || node == b) return;
  const Edge out = std::minmax(node, graph_.has(node, a) ? a : b);
  const Edge in = std::minmax(node, graph_.has(node, a) ? b : a);
  if (toggle_both(out, in)) *std::find(edges_.begin(), edges_.end(), out) = in;
}

/// The chord of a four-cycle gives way to the other diagonal.
void GraphWalk::flip_chord(Edge& chord) {
  graph_.common(chord.first, chord.second, choices_);
  const int before = length(choices_);
  if (before < 2) return;
  const int c = choices_[random_.below(before)];
  const int d = choices_[random_.below(before)];
  if (c == d || graph_.has(c, d)) return;
  graph_.common(c, d, choices_);
  const double log_ratio = 2 * std::log(static_cast<double>(before) / length(choices_));
  if (toggle_both(chord, std::minmax(c, d), log_ratio)) chord = std::minmax(c, d);
}

void GraphWalk::exchange_edges(int count) {
  edges_.clear();
  for (int a = 0; a < graph_.nodes(); ++a) {
    graph_.neighbours(a, choices_);
    for (const int b : choices_) {
      if (a < b) edges_.emplace_back(a, b);
    }
  }
  for (int i = 0; i < count && !edges_.empty(); ++i) {
    Edge& edge = edges_[random_.below(length(edges_))];
    if (random_.uniform() < 0.5) {
      swing(edge);
    } else {
      flip_chord(edge);
    }
  }
}

}  // namespace bsur
