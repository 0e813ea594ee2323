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

/// Two decomposable graphs that differ so are linked through their intersection or their union.
bool GraphWalk::try_exchange(Edge out, Edge in, double log_proposal_ratio) {
  for (const bool remove_first : {true, false}) {
    const auto [a, b] = remove_first ? out : in;
    const auto [c, d] = remove_first ? in : out;
    const std::optional<double> first = gain(a, b);
    if (!first) continue;
    graph_.toggle(a, b);
    const std::optional<double> second = gain(c, d);
    if (second) {
      const double change = remove_first ? *second - *first : *first - *second;
      if (random_.accept(change + log_proposal_ratio)) {
        graph_.toggle(c, d);
        return true;
      }
    }
    graph_.toggle(a, b);
    if (second) break;
  }
  return false;
}

/// A node that is joined to one end of the pivot moves its edge to the other end.
void GraphWalk::swing(Edge pivot) {
  const auto [a, b] = pivot;
  graph_.select(a, b, std::bit_xor<>(), choices_);
  const int node = choices_[random_.below(length(choices_))];
  if (node == a || node == b) return;
  const Edge out = std::minmax(node, graph_.has(node, a) ? a : b);
  const Edge in = std::minmax(node, graph_.has(node, a) ? b : a);
  if (try_exchange(out, in, 0)) *std::find(edges_.begin(), edges_.end(), out) = in;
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
  if (try_exchange(chord, std::minmax(c, d), log_ratio)) chord = std::minmax(c, d);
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
