#include "covariance/graph.hpp"

namespace bsur {

Graph::Graph(int nodes)
    : nodes_(nodes), words_((nodes + 63) / 64), bits_(Index{nodes} * words_), open_(words_) {}

void Graph::toggle(int a, int b) {
  const auto flip = [&] {
    bits_[(Index{a} * words_) + (b / 64)] ^= Word{1} << (b % 64);
    bits_[(Index{b} * words_) + (a / 64)] ^= Word{1} << (a % 64);
  };
  const bool adding = !has(a, b);
  edges_ += adding ? 1 : -1;
  if (!adding) flip();
  Word shared = 0;
  for (int w = 0; w < words_; ++w) shared |= row(a)[w] & row(b)[w];
  if (shared == 0 && !component_.empty()) {
    // One side gets a new label. That of the node with fewer neighbours tends to be the smaller.
    int excess = 0;
    for (int w = 0; w < words_; ++w) excess += std::popcount(row(a)[w]) - std::popcount(row(b)[w]);
    if (excess > 0) std::swap(a, b);
    label(a, adding ? component_[b] : labels_++);
  }
  if (adding) flip();
}

void Graph::label(int node, Index component) {
  std::fill(open_.begin(), open_.end(), ~Word{0});
  reaches(node, -1);
  for (const int found : found_) component_[found] = component;
}

bool Graph::can_toggle(int a, int b, Indices shared) {
  if (has(a, b)) return is_clique(a, b, shared);
  if (shared.empty()) return !connected(a, b);
  // On a shortest path that avoids the common neighbours, chords join every node to all of them.
  for (int w = 0; w < words_; ++w) {
    open_[w] = ~Word{0};
    for (const int c : shared) open_[w] &= row(c)[w];
  }
  return !reaches(a, b);
}

bool Graph::is_clique(int a, int b, Indices shared) const {
  for (const int c : shared) {
    int adjacent = 0;
    for (int w = 0; w < words_; ++w) adjacent += std::popcount(row(a)[w] & row(b)[w] & row(c)[w]);
    if (adjacent != length(shared) - 1) return false;
  }
  return true;
}

/// Searches from a through the open nodes, until it meets b.
bool Graph::reaches(int a, int b) {
  found_.assign(1, a);
  open_[a / 64] &= ~(Word{1} << (a % 64));
  for (std::size_t next = 0; next < found_.size(); ++next) {
    const int node = found_[next];
    if (b >= 0 && has(node, b)) return true;
    for (int w = 0; w < words_; ++w) {
      Word entered = row(node)[w] & open_[w];
      open_[w] &= ~entered;
      for (; entered != 0; entered &= entered - 1) {
        found_.push_back((64 * w) + std::countr_zero(entered));
      }
    }
  }
  return false;
}

bool Graph::connected(int a, int b) {
  if (component_.empty()) {
    component_.assign(nodes_, -1);
    for (int root = 0; root < nodes_; ++root) {
      if (component_[root] < 0) label(root, labels_++);
    }
  }
  return component_[a] == component_[b];
}

}  // namespace bsur
