// An undirected graph in bit sets, with the local tests that keep it decomposable.
#pragma once

#include <bit>
#include <cstdint>

#include "numeric/linalg.hpp"

namespace bsur {

using Edge = std::pair<int, int>;

/// The place of the pair a < b among all pairs.
constexpr Index pair_index(int a, int b) { return (Index{b} * (b - 1) / 2) + a; }
constexpr Index pair_count(int nodes) { return pair_index(0, nodes); }

class Graph {
 public:
  using Word = std::uint64_t;

  explicit Graph(int nodes);

  [[nodiscard]] int nodes() const { return nodes_; }
  [[nodiscard]] Index edges() const { return edges_; }
  [[nodiscard]] bool has(int a, int b) const { return ((row(a)[b / 64] >> (b % 64)) & 1) != 0; }
  void toggle(int a, int b);

  /// Lists, in order, the nodes picked by combine(word of a's neighbours, word of b's).
  template <typename Combine>
  void select(int a, int b, Combine combine, std::vector<int>& out) const {
    out.clear();
    for (int w = 0; w < words_; ++w) {
      for (Word left = combine(row(a)[w], row(b)[w]); left != 0; left &= left - 1) {
        out.push_back((64 * w) + std::countr_zero(left));
      }
    }
  }
  void common(int a, int b, std::vector<int>& out) const { select(a, b, std::bit_and<>(), out); }
  void neighbours(int a, std::vector<int>& out) const { common(a, a, out); }

  /// Whether a decomposable graph stays so when a-b is toggled. `shared` lists their common
  /// neighbours. An edge can go if those are a clique, and come if they separate a from b.
  bool can_toggle(int a, int b, Indices shared);

  void transfer(auto& io) { io(edges_, bits_, component_, labels_); }

 private:
  [[nodiscard]] const Word* row(int a) const { return &bits_[Index{a} * words_]; }
  [[nodiscard]] bool is_clique(int a, int b, Indices shared) const;
  bool reaches(int a, int b);
  void label(int node, Index component);
  bool connected(int a, int b);

  int nodes_;
  int words_;
  Index edges_ = 0;
  std::vector<Word> bits_;
  std::vector<Index> component_;  ///< Empty until it is first needed.
  Index labels_ = 0;
  std::vector<Word> open_;  ///< Nodes that a search may still enter.
  std::vector<int> found_;  ///< Nodes that it has entered.
};

}  // namespace bsur
