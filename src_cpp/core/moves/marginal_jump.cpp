#include "moves/marginal_jump.hpp"

namespace bsur {

MarginalJump::MarginalJump(const JumpPlan& plan) : plan_(plan), stand_in_(plan.variances) {
  const std::vector<int> all = sequence(stand_in_.size());
  std::vector<std::vector<int>> others(all.size(), all);
  for (const int k : all) std::erase(others[k], k);
  stand_in_.restart(others);
  stand_in_.add(all, plan.precision_root);
}

/// An effect of chi-square c moves the log likelihood by c^2 / 4n more than a covariance fitted
/// without it shows, and by as much less than one fitted with it.
std::optional<double> MarginalJump::tilt(const JumpPlan& plan, const Vec& pip, const Vec& coef,
                                         double squares, double samples) {
  const double in = pip.maxCoeff();
  if (in < 0.02 || in > 0.995 || pip.sum() < 2 * in) return std::nullopt;
  const double chi_square = squares * (plan.precision_root.transpose() * coef / in).squaredNorm();
  const double gap = chi_square * chi_square / (4 * samples);
  if (gap < 0.5) return std::nullopt;
  return std::clamp(gap * (1 - (2 * in)) * in / pip.sum(), -2.0, 2.0);
}

bool MarginalJump::update(BlockState& state, int place, Indices leads, double tilt,
                          Residuals& residuals, ResidualProducts& products,
                          CovarianceState& covariance, const Context& context) {
  SelectionPrior& prior = context.prior;
  const int predictor = state.block().predictors[place];
  const int s = stand_in_.size();
  const double parameter = prior.row_parameter(predictor);
  row_.assign(prior.row(predictor), prior.row(predictor) + s);
  const int size = prior.row_size(predictor);
  if (!jump_.update(state, place, plan_, leads, 2 * PatternJump::tries_per_set, tilt,
                    {stand_in_, context.slab, prior, context.random}))
    return false;

  const Effects old = residuals.effects_in(state.index());
  before_ = products;
  state.commit(residuals, products);
  double log_ratio = covariance.log_marginal(products) - covariance.log_marginal(before_);
  for (int k = 0; k < s; ++k) {
    const Eigen::Map<const Vec> column(stand_in_.as_block().gram_column(k), s);
    log_ratio += column.dot(products.half.col(k) - before_.half.col(k));
  }
  log_ratio -= tilt * (prior.row_size(predictor) - size);
  if (context.random.accept(log_ratio)) return true;

  state.restore(old);
  state.commit(residuals, products);
  for (int k = 0; k < s; ++k) {
    if (prior.row(predictor)[k] != row_[k]) prior.flip({predictor, k});
  }
  prior.set_row_parameter(predictor, parameter);
  return false;
}

}  // namespace bsur
