// The core's own kernels against Eigen's and against plain sums.
#include "check.hpp"
#include "covariance/junction_tree.hpp"
#include "covariance/precision.hpp"
#include "data/ternary.hpp"
#include "run/batches.hpp"

namespace {

using namespace bsur;

Mat normals(Index rows, Index cols, Random& random) {
  Mat values(rows, cols);
  for (double& value : values.reshaped()) value = random.normal();
  return values;
}

/// Proposes this many random edges, and adds those that keep the graph decomposable.
Graph random_graph(int nodes, int proposals, Random& random) {
  Graph graph(nodes);
  std::vector<int> shared;
  for (int i = 0; i < proposals; ++i) {
    const int a = random.below(nodes);
    const int b = random.below(nodes);
    graph.common(a, b, shared);
    if (a != b && !graph.has(a, b) && graph.can_toggle(a, b, shared)) graph.toggle(a, b);
  }
  return graph;
}

void fill(Precision& precision, const Graph& graph, Random& random) {
  JunctionTree tree;
  tree.build(graph);
  precision.restart(tree.neighbours());
  for (const JunctionTree::Clique& clique : tree.cliques()) {
    Mat vectors = 0.2 * normals(clique.size, clique.size, random);
    for (int m = 0; m < clique.size; ++m) {
      vectors.col(m).tail(clique.size - m).setZero();
      vectors(m, m) = 1 + random.uniform();
    }
    precision.add(tree.members(clique), vectors.rightCols(clique.size - clique.separator));
  }
}

Mat dense(const Precision& precision) {
  return Mat::NullaryExpr(precision.size(), precision.size(), [&](Index a, Index b) {
    return precision(static_cast<int>(a), static_cast<int>(b));
  });
}

void precision_follows_its_graph_and_inverts() {
  Random random(1, 0);
  for (const int s : {1, 5, 16, 35}) {
    Precision precision(Vec::Ones(s));
    Mat covariance;
    for (const int proposals : {100 * s * s, 0, s, 10 * s}) {  // The first graph is complete.
      const Graph graph = random_graph(s, proposals, random);
      fill(precision, graph, random);
      for (int a = 0; a < s; ++a) {
        for (int b = 0; b < s; ++b) CHECK((precision(a, b) != 0) == (a == b || graph.has(a, b)));
      }
      precision.invert(covariance);
      CHECK(covariance.topRows(s).isApprox(dense(precision).llt().solve(Mat::Identity(s, s))));
    }
  }
}

void noise_has_the_inverse_as_its_covariance() {
  constexpr int s = 6;
  constexpr int count = 20'000;
  Random random(2, 0);
  Precision precision(Vec::Ones(s));
  fill(precision, random_graph(s, 20, random), random);
  Mat draws(s, count);
  for (int i = 0; i < count; ++i) draws.col(i) = precision.noise(random);
  const Mat covariance = draws * draws.transpose() / count;
  CHECK((covariance * dense(precision) - Mat::Identity(s, s)).cwiseAbs().maxCoeff() < 0.06);
}

void cholesky_solves_at_every_size() {
  Random random(3, 0);
  Square storage;
  for (const int size : {60, 1, 7, 48, 49}) {
    const Mat root = normals(size, size + 5, random);
    const Mat matrix = root * root.transpose();
    const Mat right = normals(size, 1, random);
    auto factor = storage.sized(size);
    factor = matrix;
    cholesky(factor);
    Mat solution = right;
    solve_lower(factor, solution.data());
    solve_upper(factor, solution.data(), size);
    CHECK((matrix * solution).isApprox(right, 1e-9));
  }
}

void ternary_columns_keep_their_values_and_products() {
  Random random(4, 0);
  for (const std::size_t rows : {1, 63, 64, 65, 200, 1100}) {
    Mat values(rows, 2);
    for (double& value : values.reshaped()) value = random.below(3) - 1;
    Ternary packed(values.rows(), 2);
    Mat back(rows, 2);
    for (int j = 0; j < 2; ++j) packed.write(j, 0, {&values(0, j), rows});
    for (int j = 0; j < 2; ++j) packed.read(j, 0, {&back(0, j), rows});
    CHECK(back == values);
    CHECK(packed.dot(0, 1) == values.col(0).dot(values.col(1)));
    std::vector<int> columns(rows == 200 ? 1003 : 7);  // Past a slab's columns, or its rows.
    for (int& column : columns) column = random.below(2);
    for (const int count : {1, 9, 20, 43}) {
      const Mat other = normals(values.rows(), count, random);
      Mat products(length(columns), count);
      packed.cross(columns, other, products);
      const Mat expected = Mat(values(Eigen::all, columns)).transpose() * other;
      CHECK((products - expected).cwiseAbs().maxCoeff() < 1e-3);
    }
  }
}

/// Many independent standard normal quantities, in rounds of unequal length.
void batches_pool_to_the_mean_and_its_error() {
  constexpr int quantities = 2000;
  Random random(5, 0);
  std::vector<Batches<double>> chains(3);
  std::vector<const Batches<double>*> all;
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(quantities);
  double total = 0;
  for (Batches<double>& chain : chains) {
    for (int round = 0; round < 37; ++round) {
      const double weight = 1 + random.below(20);
      const Eigen::ArrayXd mean = normals(quantities, 1, random) / std::sqrt(weight);
      chain.add(weight, mean);
      sum += weight * mean;
      total += weight;
    }
    CHECK(length(chain.list()) <= Batches<double>::most);
    all.push_back(&chain);
  }
  const Pooled pooled = pool(all);
  CHECK(pooled.iterations == total);
  CHECK(pooled.mean.isApprox(sum / total));
  CHECK(std::abs((pooled.error_variance.mean() * total) - 1) < 0.06);
}

void chains_stuck_apart_are_noticed() {
  std::array<Batches<double>, 2> chains;
  for (int round = 0; round < 8; ++round) {
    for (int c = 0; c < 2; ++c) chains[c].add(1000, Eigen::ArrayXd::Constant(1, c));
  }
  const Pooled pooled = pool<double>({&chains[0], &chains[1]});
  const Eigen::ArrayXd variance = Eigen::ArrayXd::Constant(1, 0.25);
  CHECK(pooled.rhat(variance, 1e-3)[0] > 2);
  CHECK(pooled.ess(variance)[0] < 4);
}

}  // namespace

int main() {
  precision_follows_its_graph_and_inverts();
  noise_has_the_inverse_as_its_covariance();
  cholesky_solves_at_every_size();
  ternary_columns_keep_their_values_and_products();
  batches_pool_to_the_mean_and_its_error();
  chains_stuck_apart_are_noticed();
  return failures == 0 ? 0 : 1;
}
