// Lays the core's internals open to the Python tests: `probe COMMAND` reads numbers from standard
// input and prints lines of numbers.
#include <functional>
#include <iostream>
#include <map>
#include <string>

#include "covariance/graph_walk.hpp"
#include "covariance/junction_tree.hpp"
#include "run/chain.hpp"
#include "run/review.hpp"

namespace {

using namespace bsur;

template <typename Value = double>
Value next() {
  Value value{};
  if (!(std::cin >> value)) throw std::runtime_error("the input ended early");
  return value;
}

bool more() { return !(std::cin >> std::ws).eof(); }

/// Nodes, the number of edges, then their ends.
Graph next_graph() {
  Graph graph(next<int>());
  for (int left = next<int>(); left > 0; --left) {
    const int a = next<int>();
    graph.toggle(a, next<int>());
  }
  return graph;
}

/// A gamma draw, by slice steps on its logarithm that start afresh from 0.
double sliced_gamma(double shape, Random& random) {
  double at = 0;
  for (int i = 0; i < 30; ++i) {
    at += random.slice(2, [&](double step) { return (shape * (at + step)) - std::exp(at + step); });
  }
  return std::exp(at);
}

/// In: a distribution, the seed, the stream, a count and the parameters. Out: the draws.
void draw() {
  const auto name = next<std::string>();
  const int seed = next<int>();
  Random random(seed, next<int>());
  const int count = next<int>();
  std::vector<double> given;
  while (more()) given.push_back(next());
  const std::map<std::string, std::function<double()>> distributions{
      {"uniform", [&] { return random.uniform(); }},
      {"normal", [&] { return random.normal(); }},
      {"gamma", [&] { return random.gamma(given[0]); }},
      {"sliced_gamma", [&] { return sliced_gamma(given[0], random); }},
      {"beta", [&] { return random.beta(given[0], given[1]); }},
      {"below", [&] { return random.below(static_cast<int>(given[0])); }},
      {"accept", [&] { return random.accept(given[0]); }},
      {"categorical", [&] { return random.categorical(&given[1], length(given) - 1, given[0]); }},
      {"shuffle", [&] {
         std::array digits{1, 2, 3};
         random.shuffle(digits);
         return (100 * digits[0]) + (10 * digits[1]) + digits[2];
       }}};
  const auto& distribution = distributions.at(name);
  for (int i = 0; i < count; ++i) std::cout << distribution() << ' ';
}

void log_gammas() {
  while (more()) std::cout << log_gamma(next()) << ' ';
}

/// In: a graph, then pairs. Out: whether each could be toggled, in which case it was.
void toggle() {
  Graph graph = next_graph();
  std::vector<int> shared;
  while (more()) {
    const int a = next<int>();
    const int b = next<int>();
    graph.common(a, b, shared);
    const bool allowed = graph.can_toggle(a, b, shared);
    if (allowed) graph.toggle(a, b);
    std::cout << allowed << ' ';
  }
}

/// In: graphs. Out, for each: a line with the chordless node and the number of cliques, then a line
/// per clique with its parent, the size of its separator and its members.
void trees() {
  JunctionTree tree;
  while (more()) {
    const Graph graph = next_graph();
    tree.build(graph);
    std::cout << tree.chordless_node(graph) << ' ' << tree.cliques().size() << '\n';
    for (const JunctionTree::Clique& clique : tree.cliques()) {
      std::cout << clique.parent << ' ' << clique.separator;
      for (const int node : tree.members(clique)) std::cout << ' ' << node;
      std::cout << '\n';
    }
  }
}

/// Makes each move this many times, on nodes that are picked without looking at the graph.
void leap(GraphWalk& moves, int nodes, int doubles, int regrowths, Random& random) {
  for (int i = 0; i < doubles + regrowths; ++i) {
    std::vector<int> order = sequence(nodes);
    random.shuffle(order);
    if (i < doubles) {  // The two pairs may share a node.
      moves.toggle_both({order[0], order[1]}, {order[2], order[1 + (2 * random.below(2))]});
    } else {
      std::vector<int> candidates(order.begin() + 1, order.end() - random.below(2));
      moves.regrow(order[0], candidates);
    }
  }
}

/// In: nodes, delta, samples, eta's prior, tau, U'U, the sweeps, exchanges, double toggles and
/// regrowths in one step, then a start for each step, which is -1 to go on from the last. Out: the
/// graph after each step.
/// A graph is a number with the bit pair_index(a, b) for each edge.
void walk() {
  const int nodes = next<int>();
  const double delta = next();
  EdgeScore score(nodes, delta, next());
  const Hyperparameters eta{next(), next()};
  Vec tau(nodes);
  for (double& entry : tau) entry = next();
  ResidualProducts products{Mat(nodes, nodes)};
  for (double& entry : products.half.reshaped()) entry = next() / 2;
  score.use({&products, &tau});
  const int sweeps = next<int>();
  const int exchanges = next<int>();
  const int doubles = next<int>();
  const int regrowths = next<int>();

  Random random(1, 0);
  Graph graph(nodes);
  GraphWalk moves(graph, score, eta, random);
  const auto each_pair = [&](auto visit) {
    for (int b = 0; b < nodes; ++b) {
      for (int a = 0; a < b; ++a) visit(a, b, 1 << pair_index(a, b));
    }
  };
  while (more()) {
    const int start = next<int>();
    each_pair([&](int a, int b, int bit) {
      if (start >= 0 && graph.has(a, b) != ((start & bit) != 0)) graph.toggle(a, b);
    });
    for (int i = 0; i < sweeps; ++i) each_pair([&](int a, int b, int) { moves.update_pair(a, b); });
    if (exchanges > 0) moves.exchange_edges(exchanges);
    leap(moves, nodes, doubles, regrowths, random);
    int end = 0;
    each_pair([&](int a, int b, int bit) { end |= graph.has(a, b) ? bit : 0; });
    std::cout << end << ' ';
  }
}

/// A plan in which one kind of move does most of the work. It is aimed badly on purpose.
Plan plan_for(const std::string& move, const Problem& problem, Workers& workers) {
  const int s = problem.s();
  Plan plan;
  plan.period = 0;
  plan.panel = arrange(problem.gram(sequence(problem.p()), workers), 0, problem.p());
  plan.graph = {.unsettled = {{0, 1}, {1, 2}}, .sweeps = 1, .exchanges = 2, .period = 1};
  plan.jumps = {.partners = std::vector(s, sequence(s)),
                .variances = Vec::Ones(s),
                .precision_root = Mat::Identity(s, s),
                .pairs = {{0, 1}, {0, 2}, {1, 3}}};
  plan.scouting_period = 1;
  RowEffort effort;
  for (int k = 0; k < s && move == "flips"; ++k) effort.flips.emplace_back(k, 2.5);
  if (move != "flips") {
    effort.sweeps = move == "jumps" ? 16 : 4;
    effort.leads = sequence(s);
  }
  if (move == "marginal") effort.tilt = 0.4;
  plan.rows.assign(problem.p(), effort);
  return plan;
}

/// In: the move, the iterations, n, p and s, X and Y by column, nu, the priors of the slab, tau and
/// eta, and a hotspot or beta-Bernoulli prior. Out: the inclusion probabilities, by column.
void planned() {
  const auto move = next<std::string>();
  const int iterations = next<int>();
  const int n = next<int>();
  const int p = next<int>();
  const int s = next<int>();
  Mat values(n, p + s);
  for (double& value : values.reshaped()) value = next();
  const auto pair = [] { return Hyperparameters{next(), next()}; };
  Model model;
  model.covariance.nu = next();
  model.slab = pair();
  model.covariance.tau = pair();
  model.covariance.eta = pair();
  std::vector<Random> random{{1, 0}};
  SelectionPriors priors = next<std::string>() == "Hotspot"
                               ? make_priors(Hotspot{pair(), pair()}, p, s, random)
                               : make_priors(BetaBernoulli{next(), next()}, p, s, random);
  Data data;
  data.predictors.parts = {column_major(values.data(), n, p)};
  data.responses.parts = {column_major(&values(0, p), n, s)};
  const Tables tables(data);
  Workers workers;
  const Problem problem(tables, false, p, false, workers);
  const LatentModel latent(tables, problem, workers);
  const auto covariance = make_prior(model.covariance, tables.responses);
  const Plan plan = plan_for(move, problem, workers);
  const Panel panel(plan.panel, problem.gram(plan.panel.predictors, workers));
  Chain chain(problem, latent, model, *covariance, std::move(priors.front()), random.front(), 0);
  chain.advance({problem, latent, plan, panel, 0, 1, 50, workers});
  chain.advance({problem, latent, plan, panel, 1, 1, iterations, workers});
  std::cout << Review({&*chain.record}).inclusion.mean.transpose();
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> commands{{"draw", draw},     {"log_gamma", log_gammas},
                                                   {"toggle", toggle}, {"trees", trees},
                                                   {"walk", walk},     {"planned", planned}};
  if (count != 2) return 2;
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  std::cout.precision(17);
  commands.at(arguments[1])();
}
