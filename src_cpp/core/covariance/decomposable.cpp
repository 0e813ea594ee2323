#include "covariance/decomposable.hpp"

#include "numeric/require.hpp"

namespace bsur {

// Under Beta(0.1, 1) the odds of an edge grow without bound as the graph fills, which makes the
// complete graph a second mode. The default caps them at 4 and leaves sparse graphs as they are.
WishartPrior::WishartPrior(const Covariance& spec, const Columns& responses)
    : learned(spec.graph == GraphKind::learned && responses.cols() > 1),
      shared_tau(spec.tau.has_value()),
      delta(spec.nu.value_or(responses.cols() + 2) - responses.cols() + 1),
      tau(positive("tau", spec.tau, {0.1, 0.1})),
      eta(positive("eta", spec.eta,
                   {0.1, 1 + (static_cast<double>(pair_count(responses.cols())) / 4)})),
      graph(responses.cols()) {
  const int s = responses.cols();
  require(delta > 1e-6 && delta < 1e12, "nu must be a finite number above ", s - 1,
          " (the number of responses less one), not ", delta + s - 1);
  for (int b = 0; b < s && spec.graph == GraphKind::complete; ++b) {
    for (int a = 0; a < b; ++a) graph.toggle(a, b);
  }
  if (spec.graph != GraphKind::fixed) return;
  for (const auto& [a, b] : spec.edges) {
    require(a != b && std::min(a, b) >= 0 && std::max(a, b) < s, "the graph's edge (", a, ", ", b,
            ") does not join two responses");
    if (!graph.has(a, b)) graph.toggle(a, b);
  }
  JunctionTree tree;
  tree.build(graph);
  if (const int node = tree.chordless_node(graph); node >= 0) {
    throw InputError(message("the fixed graph is not decomposable: ", responses.describe(node),
                             " lies on a cycle of four or more responses that has no chord"));
  }
}

std::unique_ptr<CovarianceState> WishartPrior::start(double samples, const Vec& variances,
                                                     Random& random) const {
  return std::make_unique<Decomposable>(*this, samples, variances, random);
}

Decomposable::Decomposable(const WishartPrior& prior, double samples, const Vec& variances,
                           Random& random)
    : prior_(prior),
      samples_(samples),
      graph_(prior.graph),
      tau_((prior.shared_tau ? Vec::Constant(variances.size(), variances.mean()) : variances) *
           std::exp(random.normal())),
      precision_(variances.cwiseInverse()),
      score_(prior.learned ? graph_.nodes() : 0, prior.delta, samples) {
  tree_.build(graph_);
}

void Decomposable::anneal(const ResidualProducts& products, Random& random) {
  if (!prior_.learned) return;
  graph_ = prior_.graph;
  score_.use({&products, &tau_});
  const int s = graph_.nodes();
  std::vector<int> order = sequence(s);
  constexpr int steps = 20;
  for (int step = 0; step <= steps; ++step) {
    const double evidence = std::pow(std::min(1.0, 5 / samples_), 1 - (step / double{steps}));
    GraphWalk walk(graph_, score_, prior_.eta, random, evidence);
    random.shuffle(order);
    for (int b = 0; b < s; ++b) {
      for (int a = 0; a < b; ++a) walk.update_pair(order[a], order[b]);
    }
    walk.exchange_edges(40 * s);
  }
  tree_.build(graph_);
}

/// Moves of several edges around unsettled pairs. Close responses tend to share their neighbours.
void Decomposable::leap(const ResidualProducts& products, const GraphEffort& effort,
                        GraphWalk& walk, Random& random) {
  constexpr int most_candidates = 24;
  for (int i = 0; i < effort.exchanges; ++i) {
    auto [a, b] = effort.unsettled[random.below(length(effort.unsettled))];
    if (random.uniform() < 0.5) std::swap(a, b);
    std::vector<int>& others = closest_[a];
    if (others.empty()) {
      Vec strength(graph_.nodes());
      for (int l = 0; l < graph_.nodes(); ++l) {
        strength[l] = products(a, l) * products(a, l) / (std::max(products(l, l), 0.0) + tau_[l]);
        if (l != a) others.push_back(l);
      }
      const int count = std::min(length(others), most_candidates);
      std::partial_sort(others.begin(), others.begin() + count, others.end(),
                        [&](int k, int l) { return strength[k] > strength[l]; });
      others.resize(count);
    }
    if (random.uniform() < 0.05) walk.regrow(a, candidates_ = others);
    const int twin = others[random.below(std::min(length(others), 2))];
    if (twin != b && random.uniform() < 0.5) walk.toggle_both({a, b}, {twin, b});
  }
}

void Decomposable::update_graph(const ResidualProducts& products, const GraphEffort& effort,
                                bool all_pairs, Random& random, EdgeTally& tally) {
  if (!prior_.learned) return;
  score_.use({&products, &tau_});
  GraphWalk walk(graph_, score_, prior_.eta, random);
  ++updates_;
  if (updates_ <= 32 && std::has_single_bit(updates_)) closest_.assign(graph_.nodes(), {});
  const auto visit = [&](int a, int b) {
    tally.sum[pair_index(a, b)] += walk.update_pair(a, b);
    tally.visits[pair_index(a, b)] += 1;
  };
  for (int b = 0; all_pairs && b < graph_.nodes(); ++b) {
    for (int a = 0; a < b; ++a) visit(a, b);
  }
  for (int sweep = 0; sweep < effort.sweeps; ++sweep) {
    walk.exchange_edges(effort.exchanges);
    if (!effort.unsettled.empty()) leap(products, effort, walk, random);
    for (const auto& [a, b] : effort.unsettled) visit(a, b);
  }
  const auto edges = static_cast<double>(graph_.edges());
  eta_ = random.beta(prior_.eta.first + edges,
                     prior_.eta.second + (static_cast<double>(pair_count(graph_.nodes())) - edges));
  tree_.build(graph_);
}

/// With L the Cholesky factor of D on a clique, the member with m earlier neighbours gets the
/// vector
/// (-rho, 1) / sigma = solve(L', (m normal draws, a chi draw on delta + m + n degrees of freedom)).
void Decomposable::update_precision(const ResidualProducts& products, Random& random) {
  const Scatter scatter{&products, &tau_};
  precision_.restart(tree_.neighbours());
  for (const JunctionTree::Clique& clique : tree_.cliques()) {
    const Indices members = tree_.members(clique);
    const auto factor = scatter.factor(members, factor_);
    auto vectors = vectors_.sized(clique.size);
    for (int m = clique.separator; m < clique.size; ++m) {
      for (int i = 0; i < clique.size; ++i) vectors(i, m) = i < m ? random.normal() : 0;
      vectors(m, m) = std::sqrt(2 * random.gamma((prior_.delta + m + samples_) / 2));
      solve_upper(factor, &vectors(0, m), m + 1);
    }
    precision_.add(members, vectors.rightCols(clique.size - clique.separator));
  }
  update_tau(random);
}

double Decomposable::log_marginal(const ResidualProducts& products) {
  const Scatter scatter{&products, &tau_};
  double sum = 0;
  for (const JunctionTree::Clique& clique : tree_.cliques()) {
    const auto factor = scatter.factor(tree_.members(clique), factor_);
    for (int m = 0; m < clique.size; ++m) {
      const double own = m < clique.separator ? 0 : prior_.delta + m + samples_;
      const int later = clique.size - std::max(m + 1, clique.separator);
      sum -= (own + later) * std::log(factor(m, m));
    }
  }
  return sum;
}

void Decomposable::update_tau(Random& random) {
  const int s = graph_.nodes();
  const int together = prior_.shared_tau ? s : 1;
  for (int first = 0; first < s; first += together) {
    auto [shape, rate] = prior_.tau;
    for (int k = first; k < first + together; ++k) {
      shape += (prior_.delta + length(tree_.neighbours()[k])) / 2;
      rate += precision_(k, k) / 2;
    }
    tau_.segment(first, together).setConstant(std::max(random.gamma(shape) / rate, 1e-100));
  }
}

void Decomposable::read(Readings& out) const {
  const int s = graph_.nodes();
  if (prior_.shared_tau) out.push_back({"tau", -1, tau_[0], true});
  for (int k = 0; k < s && !prior_.shared_tau; ++k) out.push_back({"tau", k, tau_[k], true});
  if (prior_.learned) {
    out.push_back({"eta", -1, eta_, true});
    out.push_back({"edges", -1, static_cast<double>(graph_.edges()), false});
  }
  for (int k = 0; k < s; ++k) {
    out.push_back({"log_residual_precision", k, std::log(precision_(k, k)), false});
  }
}

}  // namespace bsur
