#include "run/row_planner.hpp"

#include "moves/marginal_jump.hpp"

namespace bsur {
namespace {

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
      if (std::abs(partial(k, l)) > 0.4) plan.pairs.emplace_back(k, l);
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

/// The responses that a row is likeliest to act on, of those that have partners.
std::vector<int> choose_leads(const Vec& pip, const JumpPlan& jumps) {
  std::vector<int> leads = ranking(pip);
  std::erase_if(leads,
                [&](int k) { return jumps.partners[k].empty() || pip[k] < 0.2 * pip.maxCoeff(); });
  return leads;
}

}  // namespace

void RowPlanner::plan(const Problem& problem, const Costs& costs, const Review& review,
                      const Mat& gram, Plan& plan) {
  plan.jumps = plan_jumps(review, problem.responses.freedom);
  plan.rows.resize(plan.panel.predictors.size());
  if (plan.rows.empty()) return;
  plan_flips(problem, costs, review, plan);
  if (problem.s() == 1) return;
  plan_sweeps(problem, costs, review, gram, plan);
  const double scouting = length(plan.rows) * costs.scouting(length(plan.jumps.pairs));
  plan.scouting_period =
      static_cast<int>(std::clamp(5 * scouting / costs.coefficients(plan), 2.0, 64.0));
  plan.cost += scouting / plan.scouting_period;
}

/// Each row's sweeps follow the variance that it would have without them, so that the largest error
/// falls fastest. The fewer rows stand out, the more of the time they may take.
void RowPlanner::plan_sweeps(const Problem& problem, const Costs& costs, const Review& review,
                             const Mat& gram, Plan& plan) {
  const int p = problem.p();
  const int s = problem.s();
  const Indices panel = plan.panel.predictors;
  const Eigen::ArrayXXd pip = review.inclusion.mean.reshaped(p, s).max(0.0).min(1.0);
  const Eigen::ArrayXd all_sizes = pip.rowwise().sum();
  // Errors from a short window are noisy, so they are blended with a guess: full rows mix slowly.
  Eigen::ArrayXd fresh = (pip * (1 - pip)).rowwise().maxCoeff() * all_sizes.min(10.0);
  const Eigen::ArrayXd errors = review.inclusion.error_variance.reshaped(p, s).rowwise().maxCoeff();
  if (sweeps_.size() == 0) sweeps_.setZero(p);
  if (errors.allFinite())
    fresh += errors * review.inclusion.iterations * (1 + sweeps_.array()).pow(0.6);
  remember(row_difficulty_, fresh);

  const Mat coef =
      review.total(&Record::visits).cwiseInverse().asDiagonal() * review.total(&Record::coef);
  const Vec sizes = all_sizes(panel);
  const Eigen::ArrayXd difficulty = row_difficulty_(panel);
  Eigen::ArrayXd first = Eigen::ArrayXd::Zero(length(panel));
  Eigen::ArrayXd each = first;
  for (const Range block : plan.panel.blocks) {
    for (int a = block.begin; a < block.end(); ++a) {
      if (difficulty[a] < 0.5) continue;
      double bystanders = 0;
      for (int b = block.begin; b < block.end(); ++b) {
        if (b != a && gram(b, a) * gram(b, a) > 0.02 * gram(a, a) * gram(b, b))
          bystanders += sizes[b];
      }
      RowEffort& row = plan.rows[a];
      row.leads = choose_leads(pip.row(panel[a]), plan.jumps);
      if (has_marginal_)
        row.tilt = MarginalJump::tilt(plan.jumps, pip.row(panel[a]), coef.row(panel[a]), gram(a, a),
                                      problem.responses.freedom);
      first[a] = costs.row_start(sizes[a]);
      each[a] = costs.row_sweep(sizes[a], bystanders, row.tilt.has_value());
    }
  }
  const double crowd = std::pow(difficulty.sum(), 2) / (difficulty.square().sum() + 1e-12);
  const double allowed = std::clamp(60 / (crowd + 1e-12), 0.7, 3.0) * costs.coefficients(plan);
  Eigen::ArrayXd sweeps;
  double spent = 0;
  for (double rate = 1; sweeps.size() == 0 || spent > allowed; rate /= 1.2) {
    sweeps = (rate * difficulty).min(400.0).round();
    spent = (sweeps > 0).select(first + (sweeps * each), 0).sum();
  }
  sweeps_.setZero();
  sweeps_(panel) = sweeps;
  for (int a = 0; a < length(panel); ++a) plan.rows[a].sweeps = static_cast<int>(sweeps[a]);
  plan.cost += spent;
}

/// A cell whose error is above that of independent draws may be tied to another predictor's.
void RowPlanner::plan_flips(const Problem& problem, const Costs& costs, const Review& review,
                            Plan& plan) {
  if (!review.inclusion.error_variance.allFinite()) return;
  const Eigen::ArrayXd& pip = review.inclusion.mean;
  remember(
      cell_difficulty_,
      (review.inclusion.error_variance * review.inclusion.iterations) - (3 * pip * (1 - pip)).abs(),
      0.6);
  const Eigen::ArrayXXd wanted =
      (cell_difficulty_.reshaped(problem.p(), problem.s())(plan.panel.predictors, Eigen::all)
           .array() /
       2)
          .min(2.0);
  const Eigen::ArrayXXd counts = (wanted > 0.05).select(wanted, 0);
  const double cost = counts.sum() * costs.double_flip(length(plan.rows));
  const double share = std::min(1.0, 0.5 * costs.coefficients(plan) / (cost + 1e-12));
  for (int a = 0; a < length(plan.rows); ++a) {
    for (int k = 0; k < problem.s(); ++k) {
      if (counts(a, k) > 0) plan.rows[a].flips.emplace_back(k, share * counts(a, k));
    }
  }
  plan.cost += share * cost;
}

}  // namespace bsur
