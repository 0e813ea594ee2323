#include "run/planner.hpp"

namespace bsur {
namespace {

/// Gaps get a third of the time. Other latent terms tend to be what mixes slowest, and get two.
void choose_latent_effort(const Problem& problem, const LatentModel& latent, const Costs& costs,
                          Plan& plan) {
  double cost = costs.latent(plan);
  const auto n = static_cast<double>(problem.design.samples());
  std::vector<GapEffort>& efforts = plan.latent.gaps;
  for (int k = 0; k < problem.s(); ++k) {
    const double gaps = length(problem.responses.gaps[k]);
    if (gaps < 0.3 * n) continue;
    GapEffort effort{
        k, static_cast<int>(8 * gaps / (n - gaps)), {.unsettled = {}, .sweeps = 1, .exchanges = 2}};
    for (int l = 0; l < problem.s(); ++l) {
      if (l != k) effort.graph.unsettled.emplace_back(std::min(k, l), std::max(k, l));
    }
    efforts.push_back(std::move(effort));
  }
  const double allowed = (cost + plan.cost) / std::max(length(efforts), 1);
  for (GapEffort& effort : efforts) {
    const double start = 1e-10 * n * problem.s() * (10 + problem.s());
    const double step = costs.precision() + costs.graph_sweep(effort.graph);
    effort.steps = std::min(effort.steps, static_cast<int>((allowed - start) / step));
    if (effort.steps > 1) cost += start + (effort.steps * step);
  }
  std::erase_if(efforts, [](const GapEffort& effort) { return effort.steps <= 1; });
  const bool gaps_only =
      latent.specific.size() == 0 &&
      std::ranges::all_of(latent.uses, [](const Use& use) { return use.kind == Use::gaps; });
  plan.latent.period =
      static_cast<int>(std::clamp((gaps_only ? 2 : 0.5) * cost / plan.cost, 1.0, 32.0));
  plan.cost += cost / plan.latent.period;
}

}  // namespace

Plan Planner::first(const Problem& problem, const LatentModel& latent) const {
  Plan plan;
  if (covariance_.heeds_effort())
    plan.graph = {.unsettled = {}, .sweeps = 1, .exchanges = 2 * problem.s(), .period = 1};
  const Costs costs(problem, latent, covariance_, problem.s(), problem.s());
  plan.cost = costs.coefficients(plan) + (covariance_.heeds_effort() ? costs.graph(plan.graph) : 0);
  if (!latent.empty()) plan.cost += costs.latent(plan);
  return plan;
}

Plan Planner::next(const Problem& problem, const LatentModel& latent, const Plan& last,
                   const Review& review, Workers& workers) {
  const Costs costs(problem, latent, covariance_, review.inclusion.mean.sum(),
                    review.edges.mean.sum());
  Plan plan;
  if (problem.p() > 0) {
    weigh_predictors(problem, review, workers);
    const Mat gram = choose_panel(problem, costs, workers, plan);
    rows_.plan(problem, costs, review, gram, plan);
  }
  plan.cost += costs.coefficients(plan);
  if (covariance_.heeds_effort()) choose_graph_effort(problem, costs, last, review, plan);
  if (!latent.empty()) choose_latent_effort(problem, latent, costs, plan);
  return plan;
}

void Planner::weigh_predictors(const Problem& problem, const Review& review, Workers& workers) {
  const int p = problem.p();
  const int s = problem.s();
  const auto pip = review.inclusion.mean.reshaped(p, s).array().max(0.0);
  const auto capped = pip.min(0.3);
  const Vec measured = review.inclusion.error_variance.reshaped(p, s).rowwise().sum().array() *
                       review.total(&Record::visits).array();
  Vec fresh = capped.square().rowwise().sum();
  if (measured.allFinite()) fresh += 0.5 * measured;

  // A close proxy in another block could never take over an effect, so it would never look
  // uncertain.
  std::vector<int> strong = ranking(pip.rowwise().maxCoeff());
  const auto weak = [&](int j) { return pip.row(j).maxCoeff() < 0.2; };
  strong.erase(std::find_if(strong.begin(), strong.end(), weak), strong.end());
  if (length(strong) > largest_panel / 2) strong.resize(largest_panel / 2);
  searched_.resize(p);
  std::erase_if(strong, [&](int j) { return searched_[j] != 0; });
  const Vec& squares = problem.design.squares();
  std::vector<std::vector<int>> leaders(p);
  Design::each_run(problem.everything.predictors(), workers, [&](int, Indices run) {
    Mat gram(run.size(), strong.size());
    problem.gram(run, strong, gram);
    for (int b = 0; b < length(strong); ++b) {
      for (int a = 0; a < length(run); ++a) {
        const bool close = gram(a, b) * gram(a, b) > 0.7 * squares[run[a]] * squares[strong[b]];
        if (close && run[a] / block_size_ != strong[b] / block_size_) {
          leaders[run[a]].push_back(strong[b]);
        }
      }
    }
  });
  for (const int j : strong) searched_[j] = 1;
  for (int j = 0; j < p; ++j) {
    for (const int leader : leaders[j]) proxies_.emplace_back(leader, j);
  }
  const Vec own = fresh;
  for (const auto& [leader, j] : proxies_) fresh[j] = std::max(fresh[j], own[leader] / 4);
  remember(uncertainty_, fresh);
}

/// Minimises variance x cost over the size of the panel and the period of the full sweeps.
Mat Planner::choose_panel(const Problem& problem, const Costs& costs, Workers& workers,
                          Plan& plan) const {
  const int p = problem.p();
  std::vector<int> order = ranking(uncertainty_);
  const double total = uncertainty_.sum() + 1e-9;
  int best_size = 0;
  double best = std::numeric_limits<double>::infinity();
  double inside = 0;
  for (int size = 1; size <= std::min(p, largest_panel); ++size) {
    inside += uncertainty_[order[size - 1]];
    if (size < p && (panel_size_ ? size != *panel_size_ : size % lanes != 0)) continue;
    if (panel_size_ && size > *panel_size_) break;
    const double each = costs.rest() + costs.panel(size);
    const double outside = (std::max(total - inside, 0.0) + 1e-9);
    const double ideal = std::sqrt(inside * costs.everything() / (outside * each));
    const double longest = 4 + (2 * costs.everything() / each);
    const int period =
        size == p ? 0 : static_cast<int>(std::lround(std::clamp(ideal, 1.0, longest)));
    const double product =
        size == p ? total * each
                  : (inside + (outside * period)) * (each + (costs.everything() / period));
    // A row can have a mode that warm-up has not seen, so a panel of all rows gets the benefit of
    // doubt.
    if (product < (size == p ? 1.5 : 1) * best) {
      best = product;
      best_size = size;
      plan.period = period;
    }
  }
  order.resize(best_size);
  std::sort(order.begin(), order.end());
  const double chance = 4.5 / std::sqrt(problem.responses.freedom);
  Mat gram = problem.gram(order, workers);
  plan.panel = arrange(gram, std::clamp(chance, 0.3, 0.9), block_size_);
  gram = Mat(gram(plan.panel.predictors, plan.panel.predictors));
  for (int& place : plan.panel.predictors) place = order[place];
  return gram;
}

void Planner::choose_graph_effort(const Problem& problem, const Costs& costs, const Plan& last,
                                  const Review& review, Plan& plan) {
  const Eigen::ArrayXd& mean = review.edges.mean;
  remember(pair_uncertainty_, mean * (1 - mean));
  GraphEffort& effort = plan.graph;
  for (int b = 0; b < problem.s(); ++b) {
    for (int a = 0; a < b; ++a) {
      if (pair_uncertainty_[pair_index(a, b)] > 0.01) effort.unsettled.emplace_back(a, b);
    }
  }
  // Pairs that hold back convergence are listed again, up to as many entries as there were.
  const double spread = review.edges.error_variance.square().sum();
  const double entries = length(effort.unsettled);
  for (int b = 0; b < problem.s() && std::isfinite(spread) && spread > 0; ++b) {
    for (int a = 0; a < b; ++a) {
      const double share = std::pow(review.edges.error_variance[pair_index(a, b)], 2) / spread;
      effort.unsettled.insert(effort.unsettled.end(),
                              static_cast<int>(std::min(entries * share, entries / 30)), {a, b});
    }
  }
  effort.exchanges = 1 + static_cast<int>(0.25 * length(effort.unsettled));

  // The graph's share of the time grows while edges are less precise than inclusions.
  const double lag = std::pow(review.edge_error / (review.inclusion_error + 1e-6), 2);
  if (!last.panel.predictors.empty() || problem.p() == 0) {
    share_ = std::clamp(share_ * (lag >= 0 ? std::clamp(lag, 0.25, 4.0) : 1), 0.05, 8.0);
  }
  const double allowed = share_ * plan.cost;
  effort.period = static_cast<int>(std::clamp(2 * costs.all_pairs() / allowed, 1.0, 64.0));
  effort.sweeps = static_cast<int>(std::clamp(allowed / costs.graph_sweep(effort), 1.0, 1e4));
  if (effort.unsettled.empty()) effort.sweeps = 1;
  plan.cost += costs.graph(effort);
}

}  // namespace bsur
