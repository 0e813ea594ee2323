#include "moves/block_state.hpp"

namespace bsur {

BlockState::BlockState(int capacity, int responses)
    : scores_(Mat::Zero(padded(capacity) + lanes + 8, responses)),
      effects_(responses),
      opening_scores_(scores_),
      mean_scores_(responses, capacity),
      has_mean_(capacity) {}

void BlockState::open(Residuals& residuals, int index) {
  index_ = index;
  block_ = residuals.panel().block(index);
  residuals.load(index, scores_);
  opening_scores_.topRows(padded(block_.size())) = scores_.topRows(padded(block_.size()));
  for (Effects& column : effects_) column.clear();
  for (const Effect& effect : residuals.effects_in(index)) {
    effects_[effect.response].push_back(effect);
  }
}

void BlockState::set_column(int response, const Effects& effects) {
  Effects& old = effects_[response];
  if (old.empty() && effects.empty()) return;
  sum_.clear();
  sum_.add(&scores_(0, response), 1);
  for (const Effect& effect : effects) {
    double change = effect.value;
    for (Effect& same : old) {
      if (same.row == effect.row) change -= std::exchange(same.value, 0);
    }
    if (change != 0) sum_.add(block_.gram_column(effect.row), -change);
  }
  for (const Effect& gone : old) {
    if (gone.value != 0) sum_.add(block_.gram_column(gone.row), gone.value);
  }
  sum_.write(&scores_(0, response), block_.size());
  old = effects;
}

Effect BlockState::effect(int place, int response) const {
  for (const Effect& effect : effects_[response]) {
    if (effect.row == place) return effect;
  }
  return {.row = place, .response = response};
}

void BlockState::set_cell(const Effect& effect) {
  Effects& column = effects_[effect.response];
  const auto old = std::find_if(column.begin(), column.end(),
                                [&](const Effect& other) { return other.row == effect.row; });
  double change = effect.value;
  if (old != column.end()) {
    change -= old->value;
    *old = column.back();
    column.pop_back();
  }
  if (effect.value != 0) column.push_back(effect);
  const int span = padded(block_.size());
  scores_.col(effect.response).head(span) -=
      change * Eigen::Map<const Vec>(block_.gram_column(effect.row), span);
}

/// For a change C of the coefficients, U'U falls by C'W + W'C, with W the mean of X'U before and
/// after.
void BlockState::close(Residuals& residuals, ResidualProducts& products) {
  Effects& stored = residuals.effects_in(index_);
  changes_ = stored;
  for (Effect& old : changes_) old.value = -old.value;
  stored.clear();
  for (const Effects& column : effects_) stored.insert(stored.end(), column.begin(), column.end());
  changes_.insert(changes_.end(), stored.begin(), stored.end());

  for (const Effect& change : changes_) has_mean_[change.row] = 0;
  for (const Effect& change : changes_) {
    auto mean = mean_scores_.col(change.row);
    if (std::exchange(has_mean_[change.row], 1) == 0) {
      mean = (opening_scores_.row(change.row) + scores_.row(change.row)) / 2;
    }
    products.half.col(change.response) -= change.value * mean;
  }
  residuals.changed(index_, changes_);
}

void BlockState::commit(Residuals& residuals, ResidualProducts& products) {
  close(residuals, products);
  opening_scores_.topRows(padded(block_.size())) = scores_.topRows(padded(block_.size()));
}

void BlockState::restore(const Effects& effects) {
  std::vector<Effects> columns(effects_.size());
  for (const Effect& effect : effects) columns[effect.response].push_back(effect);
  for (int k = 0; k < length(columns); ++k) set_column(k, columns[k]);
}

}  // namespace bsur
