#include "moves/pair_toggle.hpp"

#include "moves/odds.hpp"

namespace bsur {

void PairToggle::weigh(const BlockState& state, int place,
                       const std::vector<std::pair<int, int>>& pairs, const Context& context) {
  const Precision& precision = context.precision;
  const double squares = state.block().squares[place];
  scores_ = state.scores().row(place);
  for (const Effect& cell : set_.cells) scores_[cell.response] += squares * cell.value;
  linear_.setZero(precision.size());
  for (int k = 0; k < precision.size(); ++k) {
    for (const int l : precision.support(k)) linear_[k] += precision(l, k) * scores_[l];
  }
  odds_.resize(padded(precision.size()));
  for (const Cell cell : flips_) context.prior.flip(cell);
  context.prior.row_log_odds(state.block().predictors[place], odds_.data());
  for (const Cell cell : flips_) context.prior.flip(cell);

  const int count = length(pairs);
  const double variance = context.slab.variance(0);
  const double bonus = context.prior.pair_log_bonus();
  const double entry = 2 * context.slab.log_entry_share();
  log_weights_.setZero(padded(count + 1));
  log_guides_.setZero(count + 1);
  weights_.assign(padded(count + 1), 1);
  for (int i = 0; i < count; ++i) {
    const auto [k, l] = pairs[i];
    const double a = 1 + (variance * squares * precision(k, k));
    const double b = variance * squares * precision(k, l);
    const double c = 1 + (variance * squares * precision(l, l));
    const double determinant = std::max((a * c) - (b * b), 1.0);
    const double fit = (c * linear_[k] * linear_[k]) + (a * linear_[l] * linear_[l]) -
                       (2 * b * linear_[k] * linear_[l]);
    log_guides_[i] = std::clamp(odds_[k] + odds_[l] + bonus, -100.0, 100.0);
    log_weights_[i] = log_guides_[i] + entry + (variance * fit / determinant / 2);
    weights_[i] = static_cast<float>(std::min(determinant, 1e30));
  }
  const Eigen::Map<const Eigen::ArrayXf> determinants(weights_.data(), length(weights_));
  log_weights_.array() -= determinants.log().cast<double>() / 2;
  relative_weights(log_weights_.data(), count + 1, weights_.data());
}

void PairToggle::update(BlockState& state, int place, const std::vector<std::pair<int, int>>& pairs,
                        const Context& context) {
  const int predictor = state.block().predictors[place];
  if (context.slab.is_wide(predictor)) return;
  const int size = context.prior.row_size(predictor);
  if (pairs.empty() || (size != 0 && size != 2) || state.block().squares[place] == 0) return;
  context.prior.list_row(predictor, responses_);
  const int empty = length(pairs);
  int present = empty;
  set_.cells.clear();
  flips_.clear();
  if (size == 2) {
    const auto found =
        std::find(pairs.begin(), pairs.end(), std::pair(responses_[0], responses_[1]));
    if (found == pairs.end()) return;
    present = static_cast<int>(found - pairs.begin());
  }
  for (const int k : responses_) {
    set_.cells.push_back(state.effect(place, k));
    flips_.push_back({predictor, k});
    if (set_.cells.back().component != 0) return;
  }
  weigh(state, place, pairs, context);
  const float total = Eigen::Map<const Eigen::VectorXf>(weights_.data(), empty + 1).sum();
  const int chosen = context.random.categorical(weights_.data(), empty + 1, total);
  if (chosen == present) return;

  set_.cells.clear();
  set_.linear.clear();
  for (int end = 0; chosen != empty && end < 2; ++end) {
    const int k = end == 0 ? pairs[chosen].first : pairs[chosen].second;
    set_.cells.push_back({.row = place, .response = k});
    set_.linear.push_back(linear_[k]);
    if (std::erase_if(flips_, [&](Cell cell) { return cell.response == k; }) == 0) {
      flips_.push_back({predictor, k});
    }
  }
  if (!context.prior.try_flips(flips_, log_guides_[present] - log_guides_[chosen], context.random))
    return;
  for (const int k : responses_) state.set_cell({.row = place, .response = k});
  set_.integrate(state.block(), context);
  set_.draw(state, context);
}

}  // namespace bsur
