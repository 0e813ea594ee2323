#include "covariance/junction_tree.hpp"

namespace bsur {

void JunctionTree::build(const Graph& graph) {
  const int nodes = graph.nodes();
  cliques_.clear();
  members_.clear();
  order_.clear();
  home_.assign(nodes, -1);
  neighbours_.resize(nodes);
  earlier_.resize(nodes);
  waiting_.resize(nodes + 1);
  for (int node = 0; node < nodes; ++node) {
    graph.neighbours(node, neighbours_[node]);
    earlier_[node].clear();
    waiting_[node].clear();
  }
  for (int node = nodes - 1; node >= 0; --node) waiting_[0].push_back(node);

  for (int most = 0; length(order_) < nodes;) {
    while (waiting_[most].empty()) --most;
    const int node = waiting_[most].back();
    waiting_[most].pop_back();
    if (home_[node] >= 0) continue;  // Left behind when the node moved up.
    const std::vector<int>& parents = earlier_[node];
    if (cliques_.empty() || length(parents) != cliques_.back().size) {
      cliques_.push_back({length(members_), length(parents), length(parents),
                          parents.empty() ? -1 : home_[parents.back()]});
      members_.insert(members_.end(), parents.begin(), parents.end());
    }
    members_.push_back(node);
    ++cliques_.back().size;
    home_[node] = length(cliques_) - 1;
    order_.push_back(node);
    for (const int next : neighbours_[node]) {
      if (home_[next] >= 0) continue;
      earlier_[next].push_back(node);
      waiting_[length(earlier_[next])].push_back(next);
      most = std::max(most, length(earlier_[next]));
    }
  }
}

int JunctionTree::chordless_node(const Graph& graph) const {
  for (const int node : order_) {
    const std::vector<int>& parents = earlier_[node];
    for (int i = 0; i + 1 < length(parents); ++i) {
      if (!graph.has(parents[i], parents.back())) return node;
    }
  }
  return -1;
}

}  // namespace bsur
