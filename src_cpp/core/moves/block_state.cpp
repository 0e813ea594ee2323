#include "moves/block_state.hpp"

namespace bsur {

BlockState::BlockState(int capacity, int responses)
    : scores_(Mat::Zero(padded(capacity) + lanes + 8, responses)),
      effects_(responses),
      row_(responses) {}

void BlockState::open(Residuals& residuals, int index) {
  index_ = index;
  block_ = residuals.panel().block(index);
  residuals.load(index, scores_);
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
  replaced_ = effects_[effect.response];
  std::erase_if(replaced_, [&](const Effect& old) { return old.row == effect.row; });
  if (effect.value != 0) replaced_.push_back(effect);
  set_column(effect.response, replaced_);
}

/// The net change of each cell since the block was opened, sorted by row.
void BlockState::find_changes(const Effects& before) {
  changes_.clear();
  for (const Effects& column : effects_) changes_.insert(changes_.end(), column.begin(), column.end());
  for (Effect effect : before) {
    effect.value = -effect.value;
    changes_.push_back(effect);
  }
  std::sort(changes_.begin(), changes_.end(), [](const Effect& a, const Effect& b) {
    return std::tie(a.row, a.response) < std::tie(b.row, b.response);
  });
  int kept = 0;
  for (const Effect& change : changes_) {
    Effect* last = kept > 0 ? &changes_[kept - 1] : nullptr;
    if (last != nullptr && last->row == change.row && last->response == change.response) {
      last->value += change.value;
    } else {
      changes_[kept++] = change;
    }
  }
  changes_.resize(kept);
}

/// For a change C of the coefficients, U'U falls by C'W + W'C with W = X'U + G C / 2 at the new U.
void BlockState::close(Residuals& residuals, ResidualProducts& products) {
  Effects& stored = residuals.effects_in(index_);
  find_changes(stored);
  for (int i = 0; i < length(changes_); ++i) {
    const Effect& change = changes_[i];
    if (i == 0 || change.row != changes_[i - 1].row) {
      row_ = scores_.row(change.row);
      const double* gram = block_.gram_column(change.row);
      for (const Effect& other : changes_) row_[other.response] += gram[other.row] * other.value / 2;
    }
    products.half.col(change.response) -= change.value * row_;
  }
  stored.clear();
  for (const Effects& column : effects_) stored.insert(stored.end(), column.begin(), column.end());
  residuals.changed(index_, changes_);
}

}  // namespace bsur
