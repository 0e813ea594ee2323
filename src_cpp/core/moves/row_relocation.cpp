#include "moves/row_relocation.hpp"

#include "moves/odds.hpp"

namespace bsur {

void RowRelocation::update(BlockState& state, const Context& context, BlockTally& tally) {
  const Block& block = state.block();
  movers_.clear();
  for (int place = 0; place < block.size(); ++place) {
    if (context.slab.is_wide(block.predictors[place])) continue;
    if (context.prior.row_size(block.predictors[place]) > 1 && block.group(place).size > 1) {
      movers_.push_back(place);
    }
  }
  context.random.shuffle(movers_);
  for (const int place : movers_) relocate(state, place, context, tally);
}

void RowRelocation::find_linear_terms(const BlockState& state, int place, const Context& context) {
  const Range group = state.block().group(place);
  if (linear_.cols() < length(responses_)) linear_.resize(linear_.rows(), length(responses_));
  for (int i = 0; i < length(responses_); ++i) {
    const int k = responses_[i];
    double own = 0;
    for (const Effect& cell : row_.cells) own += context.precision(cell.response, k) * cell.value;
    state.begin_gradient(context.precision, k, group.begin, sum_);
    sum_.add(state.block().gram_column(place) + group.begin, own);
    sum_.write(&linear_(0, i), group.size);
  }
}

/// Rows differ in their sums of squares. The proposal scales one factorisation to each of them, and
/// the acceptance step corrects what is left.
void RowRelocation::weigh_rows(const Block& block, int place, const Context& context) {
  const Range group = block.group(place);
  const Eigen::Map<const Vec> squares(block.squares + group.begin, group.size);
  int widest = 0;
  const double largest = squares.maxCoeff(&widest);
  for (Effect& cell : row_.cells) cell.row = group.begin + widest;
  const auto factor = row_.factor(block, context);
  whitened_.resize(linear_.rows(), linear_.cols());
  auto log_weights = log_weights_.head(group.size);
  log_weights.setZero();
  for (int i = 0; i < factor.cols(); ++i) {
    const double inverse = 1 / factor(i, i);
    sum_.clear();
    sum_.add(&linear_(0, i), inverse);
    for (int h = 0; h < i; ++h) sum_.add(&whitened_(0, h), -factor(i, h) * inverse);
    sum_.write(&whitened_(0, i), group.size);
    log_weights += whitened_.col(i).head(group.size).cwiseAbs2();
  }
  for (int j = 0; j < group.size; ++j) {
    const int row = group.begin + j;
    const bool open = row == place || (context.prior.row_size(block.predictors[row]) == 0 &&
                                       !context.slab.is_wide(block.predictors[row]));
    log_weights[j] = open && squares[j] > 0 ? log_weights[j] * largest / squares[j] / 2 : -certain;
  }
  relative_weights(log_weights.data(), group.size, weights_.data());
}

void RowRelocation::relocate(BlockState& state, int place, const Context& context,
                             BlockTally& tally) {
  const Block& block = state.block();
  const Range group = block.group(place);
  context.prior.list_row(block.predictors[place], responses_);
  row_.cells.clear();
  for (const int k : responses_) row_.cells.push_back(state.effect(place, k));
  find_linear_terms(state, place, context);
  weigh_rows(block, place, context);
  const auto weights = Eigen::Map<const Eigen::VectorXf>(weights_.data(), group.size);
  const float total = weights.sum();
  const int target = group.begin + context.random.categorical(weights.data(), group.size, total);

  // As for single effects, a term of mean zero trades the landing for its probability.
  if (context.prior.ties_rows()) {
    for (const int k : responses_) {
      tally.inclusion.col(k).segment(group.begin, group.size) += (weights / total).cast<double>();
      tally.inclusion(target, k) -= 1;
    }
  }
  if (target == place) return;
  // The log marginal likelihood of the cells in a row, less the proposal's log weight.
  const auto excess = [&](int row) {
    row_.linear.clear();
    for (int i = 0; i < length(responses_); ++i) {
      row_.cells[i].row = row;
      row_.linear.push_back(linear_(row - group.begin, i));
    }
    const auto factor = row_.integrate(block, context);
    double sum = -log_weights_[row - group.begin];
    for (int i = 0; i < length(responses_); ++i) {
      sum += (row_.whitened()[i] * row_.whitened()[i] / 2) - std::log(factor(i, i));
    }
    return sum;
  };
  const double before = excess(place);
  if (!context.prior.try_row_move(block.predictors[place], block.predictors[target], responses_,
                                  excess(target) - before, context.random)) {
    return;
  }
  for (const int k : responses_) state.set_cell({.row = place, .response = k});
  row_.draw(state, context);
}

}  // namespace bsur
