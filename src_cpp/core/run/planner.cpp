#include "run/planner.hpp"

#include "moves/marginal_jump.hpp"
#include "run/knob.hpp"

namespace bsur {
namespace {

/// The places of the values, largest first.
std::vector<int> ranking(const Vec& values) {
  std::vector<int> order = sequence(length(values));
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return values[a] > values[b]; });
  return order;
}

/// Old evidence fades, so that what mattered in one window is not dropped in the next.
void remember(Vec& memory, const Vec& fresh) {
  memory = memory.size() == 0 ? fresh : Vec(fresh.cwiseMax(0.3 * memory));
}

/// The latent terms get about as much time as all else.
void choose_latent_effort(const Problem& problem, const Costs& costs, Plan& plan) {
  double cost = costs.latent(plan);
  const auto n = static_cast<double>(problem.design.samples());
  std::vector<GapEffort>& efforts = plan.latent.gaps;
  for (int k = 0; k < problem.s(); ++k) {
    const double gaps = length(problem.responses.gaps[k]);
    if (gaps < 0.3 * n) continue;
    GapEffort effort{k,
                     static_cast<int>(knob("GAPS", 8) * gaps / (n - gaps)),
                     {.unsettled = {}, .sweeps = 1, .exchanges = 2}};
    for (int l = 0; l < problem.s(); ++l) {
      if (l != k) effort.graph.unsettled.emplace_back(std::min(k, l), std::max(k, l));
    }
    efforts.push_back(std::move(effort));
  }
  const double allowed = (cost + plan.cost) / std::max(length(efforts), 1);
  for (GapEffort& effort : efforts) {
    const double start = 1e-10 * n * problem.s() * (10 + problem.s());
    const double step = costs.precision() + Costs::graph_sweep(effort.graph);
    effort.steps = std::min(effort.steps, static_cast<int>((allowed - start) / step));
    if (effort.steps > 1) cost += start + (effort.steps * step);
  }
  std::erase_if(efforts, [](const GapEffort& effort) { return effort.steps <= 1; });
  plan.latent.period =
      static_cast<int>(std::clamp(knob("LATENT", 0.7) * cost / plan.cost, 1.0, 32.0));
  plan.cost += cost / plan.latent.period;
}

JumpPlan plan_jumps(const Review& review, double samples) {
  const Mat covariance = review.total(&Record::covariance) / review.total(&Record::summaries);
  JumpPlan plan{{}, covariance.diagonal(), {}, {}};
  const Vec unit = plan.variances.cwiseSqrt().cwiseInverse();
  for (int k = 0; k < covariance.cols() && covariance.cols() > 1; ++k) {
    const Vec strength = (covariance.col(k).cwiseProduct(unit) * unit[k]).cwiseAbs();
    std::vector<int> partners = ranking(strength);
    partners.resize(strength[partners[1]] < 0.3 ? 0
                                                : std::min(length(partners), JumpPlan::most_cells));
    // Unless all responses fit, the ones that are hardly correlated only add cost.
    if (covariance.cols() > JumpPlan::most_cells) {
      std::erase_if(partners, [&](int l) { return strength[l] < 0.15; });
    }
    plan.partners.push_back(std::move(partners));
  }
  const Mat partial = review.total(&Record::partial_corr) / review.total(&Record::summaries);
  for (int l = 0; l < partial.cols(); ++l) {
    for (int k = 0; k < l; ++k) {
      if (std::abs(partial(k, l)) > knob("PC", 0.4)) plan.pairs.emplace_back(k, l);
    }
  }
  Square storage;
  // The mean of the precision exceeds the inverse of the mean by about a degree per neighbour.
  const double degree = 2 * review.edges.mean.sum() / length(unit);
  auto factor = storage.sized(length(unit)) = covariance / (1 + ((degree + 2) / samples));
  cholesky(factor);
  plan.precision_root = Mat::Identity(length(unit), length(unit));
  for (int k = 0; k < length(unit); ++k) solve_upper(factor, &plan.precision_root(0, k), k + 1);
  return plan;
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
    plan.jumps = plan_jumps(review, problem.responses.freedom);
    choose_row_sweeps(problem, costs, review, gram, plan);
  }
  plan.cost += costs.coefficients(plan);
  if (covariance_.heeds_effort()) choose_graph_effort(problem, costs, last, review, plan);
  if (!latent.empty()) choose_latent_effort(problem, costs, plan);
  return plan;
}

void Planner::weigh_predictors(const Problem& problem, const Review& review, Workers& workers) {
  const int p = problem.p();
  const int s = problem.s();
  const auto pip = review.inclusion.mean.reshaped(p, s).array().max(0.0);
  const auto capped = pip.min(0.3);
  const Vec measured = review.inclusion.error_variance.reshaped(p, s).rowwise().sum().array() *
                       review.total(&Record::visits).array();
  Vec fresh = (capped.square() * knob("PROXY", 1)).rowwise().sum();
  if (measured.allFinite()) fresh += knob("MEAS", 0.5) * measured;

  // A close proxy in another block could never take over an effect, so it would never look
  // uncertain.
  std::vector<int> strong = ranking(pip.rowwise().maxCoeff());
  const auto weak = [&](int j) { return pip.row(j).maxCoeff() < 0.2; };
  strong.erase(std::find_if(strong.begin(), strong.end(), weak), strong.end());
  if (length(strong) > largest_panel / 2) strong.resize(largest_panel / 2);
  std::erase_if(strong, [&](int j) { return searched_.contains(j); });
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
  searched_.insert(strong.begin(), strong.end());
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
    const double outside = (std::max(total - inside, 0.0) + 1e-9) * knob("OUT", 1);
    const double ideal = std::sqrt(inside * costs.everything() / (outside * each));
    const double longest = 4 + (2 * costs.everything() / each);
    const int period = size == p ? 0 : static_cast<int>(std::clamp(ideal, 1.0, longest) + 0.5);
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
  plan.panel = arrange(gram, std::clamp(chance, knob("LINK", 0.3), 0.9), block_size_);
  gram = Mat(gram(plan.panel.predictors, plan.panel.predictors));
  for (int& place : plan.panel.predictors) place = order[place];
  return gram;
}

/// Each row's sweeps follow the variance that it would have without them, so that the largest error
/// falls fastest. Together they may cost as much as the rest of an iteration.
void Planner::choose_row_sweeps(const Problem& problem, const Costs& costs, const Review& review,
                                const Mat& gram, Plan& plan) {
  const int p = problem.p();
  const int s = problem.s();
  const Indices panel = plan.panel.predictors;
  plan.row_sweeps.assign(panel.size(), 0);
  plan.tilts.resize(panel.size());
  if (s == 1 || panel.empty()) return;
  const Eigen::ArrayXXd pip = review.inclusion.mean.reshaped(p, s).max(0.0).min(1.0);
  const Eigen::ArrayXd all_sizes = pip.rowwise().sum();
  // Errors from a short window are noisy, so they are blended with a guess: full rows mix slowly.
  Eigen::ArrayXd fresh =
      knob("GUESS", 1) * (pip * (1 - pip)).rowwise().maxCoeff() * all_sizes.min(10.0);
  const Eigen::ArrayXd errors = review.inclusion.error_variance.reshaped(p, s).rowwise().maxCoeff();
  if (row_effort_.size() == 0) row_effort_.setZero(p);
  if (errors.allFinite())
    fresh += errors * review.inclusion.iterations * (1 + row_effort_.array()).pow(knob("POW", 0.6));
  remember(row_difficulty_, fresh);

  const Mat coef =
      review.total(&Record::visits).cwiseInverse().asDiagonal() * review.total(&Record::coef);
  const Vec sizes = all_sizes(panel);
  const Eigen::ArrayXd difficulty = row_difficulty_(panel);
  Eigen::ArrayXd first(panel.size());
  Eigen::ArrayXd each(panel.size());
  for (const Range block : plan.panel.blocks) {
    for (int a = block.begin; a < block.end(); ++a) {
      double bystanders = 0;
      for (int b = block.begin; b < block.end(); ++b) {
        if (b != a && gram(b, a) * gram(b, a) > 0.02 * gram(a, a) * gram(b, b))
          bystanders += sizes[b];
      }
      first[a] = costs.row_start(sizes[a]);
      plan.tilts[a] = MarginalJump::tilt(plan.jumps, pip.row(panel[a]), coef.row(panel[a]),
                                         gram(a, a), problem.responses.freedom);
      each[a] = costs.row_sweep(sizes[a], bystanders, plan.tilts[a].has_value());
    }
  }
  const double allowed = knob("ROWSHARE", 1) * costs.coefficients(plan);
  Eigen::ArrayXd sweeps;
  double spent = 0;
  for (double rate = knob("RATE", 1); sweeps.size() == 0 || spent > allowed; rate /= 1.2) {
    sweeps = (rate * difficulty).min(400.0).round();
    spent = (sweeps > 0).select(first + (sweeps * each), 0).sum();
  }
  row_effort_.setZero();
  row_effort_(panel) = sweeps;
  std::copy(sweeps.begin(), sweeps.end(), plan.row_sweeps.begin());
  const double scouting = length(panel) * costs.scouting(length(plan.jumps.pairs));
  plan.scouting_period = static_cast<int>(
      std::clamp(scouting / (knob("SCOUT", 0.2) * costs.coefficients(plan)), 2.0, 64.0));
  plan.cost += spent + (scouting / plan.scouting_period);
}

void Planner::choose_graph_effort(const Problem& problem, const Costs& costs, const Plan& last,
                                  const Review& review, Plan& plan) {
  const Eigen::ArrayXd& mean = review.edges.mean;
  remember(pair_uncertainty_, mean * (1 - mean));
  GraphEffort& effort = plan.graph;
  for (int b = 0; b < problem.s(); ++b) {
    for (int a = 0; a < b; ++a) {
      if (pair_uncertainty_[pair_index(a, b)] > knob("PAIR", 0.01))
        effort.unsettled.emplace_back(a, b);
    }
  }
  // Pairs that hold back convergence are listed again, up to as many entries as there were.
  const double spread = review.edges.error_variance.square().sum();
  const double entries = knob("FOCUS", 1) * length(effort.unsettled);
  for (int b = 0; b < problem.s() && std::isfinite(spread) && spread > 0; ++b) {
    for (int a = 0; a < b; ++a) {
      const double share = std::pow(review.edges.error_variance[pair_index(a, b)], 2) / spread;
      effort.unsettled.insert(effort.unsettled.end(),
                              static_cast<int>(std::min(entries * share, entries / 30)), {a, b});
    }
  }
  effort.exchanges = 1 + static_cast<int>(knob("EXCH", 0.25) * length(effort.unsettled));

  // The graph's share of the time grows while edges are less precise than inclusions.
  const double lag = std::pow(review.edge_error / (review.inclusion_error + 1e-6), 2);
  if (!last.panel.predictors.empty() || problem.p() == 0) {
    share_ =
        std::clamp(share_ * (lag >= 0 ? std::clamp(lag, 0.25, 4.0) : 1), 0.05, knob("SHARE", 8));
  }
  const double allowed = share_ * plan.cost;
  effort.period = static_cast<int>(std::clamp(2 * costs.all_pairs() / allowed, 1.0, 64.0));
  effort.sweeps = static_cast<int>(std::clamp(allowed / Costs::graph_sweep(effort), 1.0, 1e4));
  if (effort.unsettled.empty()) effort.sweeps = 1;
  plan.cost += costs.graph(effort);
}

}  // namespace bsur
