#include "moves/pattern_jump.hpp"

#include <tuple>

namespace bsur {
namespace {

constexpr int most_bystanders = 96;

bool includes(std::uint32_t pattern, int cell) { return ((pattern >> cell) & 1U) != 0; }

}  // namespace

void PatternJump::scout(BlockState& state, int place, const JumpPlan& plan,
                        const Context& context) {
  constexpr double least_z = 3.5;
  const int predictor = state.block().predictors[place];
  const double squares = state.block().squares[place];
  const bool empty = context.prior.row_size(predictor) == 0;
  signals_.clear();
  for (int k = 0; k < length(plan.partners); ++k) {
    // The choice must not depend on the row's own state, so its effects are put back.
    double score = state.scores()(place, k);
    if (!empty && context.prior.has({predictor, k}))
      score += squares * state.effect(place, k).value;
    if (score * score > least_z * least_z * squares * plan.variances[k] && squares > 0 &&
        !plan.partners[k].empty()) {
      signals_.push_back(k);
    }
  }
  // One try leaves other rows, on which the scores depend, as they are.
  if (!signals_.empty()) update(state, place, plan, signals_, 1, 0, context);
}

void PatternJump::gather_bystanders(const BlockState& state, int place, Indices responses) {
  const Block& block = state.block();
  const double* const gram = block.gram_column(place);
  const auto overlap = [&](const Effect& e) {
    return gram[e.row] * gram[e.row] / block.squares[e.row];
  };
  Effects& cells = set_.cells;
  for (const int k : responses) {
    for (const Effect& effect : state.effects(k)) {
      if (effect.row != place && overlap(effect) > 0.02 * gram[place]) cells.push_back(effect);
    }
  }
  if (length(cells) <= most_bystanders) return;
  std::sort(cells.begin(), cells.end(), [&](const Effect& a, const Effect& b) {
    return std::tuple(overlap(a), a.row, a.response) > std::tuple(overlap(b), b.row, b.response);
  });
  cells.resize(most_bystanders);
}

/// In a row that is otherwise empty, the odds of a lone cell are no guide to those of several.
void PatternJump::find_guide(int predictor, const Context& context) {
  SelectionPrior& prior = context.prior;
  flips_ = cells_;
  std::erase_if(flips_, [&](Cell cell) { return !prior.has(cell); });
  if (prior.ties_rows() && prior.row_size(predictor) == length(flips_)) {
    // A level drawn afresh serves both sparse patterns and full ones.
    guide_.fill((5.5 * context.random.uniform()) - 3.25);
    return;
  }
  for (const Cell cell : flips_) prior.flip(cell);
  for (int i = 0; i < size_; ++i)
    guide_[i] = std::clamp(prior.cell_log_odds(cells_[i]), -50.0, 50.0);
  for (const Cell cell : flips_) prior.flip(cell);
}

/// The end of the Cholesky factor belongs to the decided cells with the bystanders integrated out.
void PatternJump::find_posterior(const Block& block, const Context& context) {
  const auto factor = set_.integrate(block, context);
  const int first = length(set_.cells) - size_;
  const double unit = std::sqrt(context.slab.variance(0));
  Eigen::Matrix<double, most, most> root;  // The inverse of that end, transposed.
  all_in_.leftCols(size_ + 1).setZero();
  log_empty_ = 0;
  for (int i = 0; i < size_; ++i) {
    root.col(i).setZero();
    root(i, i) = 1 / unit;
    for (int h = 0; h < i; ++h) root.col(i) -= factor(first + i, first + h) * root.col(h);
    root.col(i) *= 1 / factor(first + i, first + i);
    for (int h = 0; h <= i; ++h) all_in_.col(h) += root(h, i) * root.col(i);
    log_empty_ += std::log(factor(first + i, first + i) * unit) -
                  (std::pow(set_.whitened()[first + i], 2) / 2);
    all_in_.col(size_) += set_.whitened()[first + i] * root.col(i);
  }
}

/// Draws a pattern, or follows the given one if there is no `random`. Returns the log of its
/// marginal likelihood over its proposal probability. Each cell's Bayes factor is a Savage-Dickey
/// ratio.
double PatternJump::decide(Pattern& pattern, Random* random) const {
  const int size = size_;
  Posterior rest;
  rest.leftCols(size + 1) = all_in_.leftCols(size + 1);
  double log_weight = 0;
  for (int i = 0; i < size; ++i) {
    const double precision = 1 / std::max(rest(i, i), 1e-300);
    const double log_factor =
        ((rest(i, size) * rest(i, size) * precision) - std::log(precision)) / 2;
    const double log_odds = guide_[i] + log_entry_share_ + log_factor;
    const double less_likely = std::exp(-std::abs(log_odds));
    if (random != nullptr && (random->uniform() * (1 + less_likely) < 1) == (log_odds > 0)) {
      pattern |= 1U << i;
    }
    log_weight +=
        std::log(1 + less_likely) + (log_odds > 0 ? guide_[i] + log_entry_share_ : -log_factor);
    if (includes(pattern, i)) {
      log_weight -= guide_[i];
    } else {
      for (int h = i + 1; h < size; ++h) rest.col(h) -= rest(h, i) * precision * rest.col(i);
      rest.col(size) -= rest(i, size) * precision * rest.col(i);
    }
  }
  return log_weight;
}

bool PatternJump::update(BlockState& state, int place, const JumpPlan& plan, Indices leads,
                         int tries, double tilt, const Context& context) {
  const Block& block = state.block();
  if (block.squares[place] == 0 || context.slab.is_wide(block.predictors[place])) return false;
  log_entry_share_ = context.slab.log_entry_share() + tilt;
  const Indices partners = plan.partners[leads[context.random.below(length(leads))]];
  const Indices responses =
      partners.first(std::min(2 + context.random.below(2 * length(partners)), length(partners)));
  const int predictor = state.block().predictors[place];
  set_.cells.clear();
  cells_.clear();
  if (tries >= tries_per_set) gather_bystanders(state, place, responses);
  Pattern present = 0;
  for (const int k : responses) {
    const Effect cell = state.effect(place, k);
    if (cell.component != 0) continue;
    if (context.prior.has({predictor, k})) present |= 1U << cells_.size();
    cells_.push_back({predictor, k});
    set_.cells.push_back(cell);
  }
  size_ = length(cells_);
  set_.find_linear_terms(state, context);
  find_posterior(state.block(), context);

  bool moved = false;
  for (int i = 0; i < tries; ++i) {
    find_guide(predictor, context);
    // The proposal hardly ever comes up empty, though a prior can favour that by far. So some tries
    // go to and from the empty pattern only.
    const bool toggle = context.random.uniform() < 0.6;
    Pattern chosen = 0;
    const double log_weight = toggle && present != 0 ? log_empty_ : decide(chosen, &context.random);
    if (chosen == present) continue;
    flips_.clear();
    for (int cell = 0; cell < size_; ++cell) {
      if (includes(chosen ^ present, cell)) flips_.push_back(cells_[cell]);
    }
    const double before = toggle && present == 0 ? log_empty_ : decide(present, nullptr);
    if (context.prior.try_flips(flips_, log_weight - before, context.random)) {
      present = chosen;
      moved = true;
    }
  }
  if (moved) settle(state, present, context);
  return moved;
}

/// Clears the cells that are out, and draws the values of all that are in.
void PatternJump::settle(BlockState& state, Pattern pattern, const Context& context) {
  const int first = length(set_.cells) - size_;
  int kept = first;
  for (int i = 0; i < size_; ++i) {
    const Effect cell = set_.cells[first + i];
    if (includes(pattern, i)) {
      set_.linear[kept] = set_.linear[first + i];
      set_.cells[kept++] = cell;
    } else if (cell.value != 0) {
      state.set_cell({.row = cell.row, .response = cell.response});
    }
  }
  set_.cells.resize(kept);
  set_.linear.resize(kept);
  set_.integrate(state.block(), context);
  set_.draw(state, context);
}

}  // namespace bsur
