// The cliques of a decomposable graph, in an order with the running intersection property.
#pragma once

#include "covariance/graph.hpp"

namespace bsur {

class JunctionTree {
 public:
  struct Clique {
    int begin;  ///< In the list of members.
    int size;
    int separator;  ///< The first this many members are shared with the parent.
    int parent;     ///< An earlier clique, or -1 for the first of a connected component.
  };

  /// Rebuilds the tree by maximum cardinality search, in time linear in nodes and edges. For a
  /// graph that is not decomposable the tree is meaningless: see `chordless_node`.
  void build(const Graph& graph);

  [[nodiscard]] const std::vector<Clique>& cliques() const { return cliques_; }

  /// Taken over all cliques, the members after the separators form a perfect ordering, and a
  /// member's earlier neighbours are the members before it.
  [[nodiscard]] Indices members(const Clique& clique) const {
    return Indices(members_).subspan(clique.begin, clique.size);
  }

  [[nodiscard]] const std::vector<std::vector<int>>& neighbours() const { return neighbours_; }

  /// A node on a chordless cycle of four or more, or -1 if the graph just built is decomposable.
  [[nodiscard]] int chordless_node(const Graph& graph) const;

 private:
  std::vector<Clique> cliques_;
  std::vector<int> members_;
  std::vector<std::vector<int>> neighbours_;
  std::vector<std::vector<int>> earlier_;  ///< Each node's neighbours that the search met first.
  std::vector<std::vector<int>> waiting_;  ///< Nodes by their number of earlier neighbours.
  std::vector<int> home_;                  ///< The clique that brought each node in.
  std::vector<int> order_;
};

}  // namespace bsur
