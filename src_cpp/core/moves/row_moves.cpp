#include "moves/row_moves.hpp"

#include "moves/odds.hpp"

namespace bsur {
namespace {

constexpr int most_cells = PatternPlan::largest;
constexpr int most_patterns = 1 << most_cells;

/// A row shows a signal when, without its own effects, a marginal z-score exceeds 3.
constexpr double least_signal = 9;

/// The Gaussian integrals over every subset of a few coefficients.
class Subsets {
 public:
  /// Column `size` holds the linear terms.
  using System = Eigen::Matrix<double, most_cells + 1, most_cells + 1>;

  Subsets(const System& system, int size) : size_(size) { extend(system, 0, 0, 0, 1); }

  std::array<double, most_patterns> fit{};
  std::array<double, most_patterns> determinant{};

 private:
  void extend(const System& system, int next, unsigned pattern, double fitted, double product) {
    fit[pattern] = fitted;
    determinant[pattern] = product;
    for (int i = next; i < size_; ++i) {
      const double pivot = std::max(system(i, i), pivot_floor);
      const double linear = system(i, size_);
      System rest;
      for (int j = i + 1; j <= size_; ++j) {
        rest.col(j) = system.col(j) - (system(i, j) / pivot * system.col(i));
      }
      extend(rest, i + 1, pattern | (1U << i), fitted + (linear * linear / pivot / 2),
             product * pivot);
    }
  }

  int size_;
};

}  // namespace

RowMoves::RowMoves(int capacity)
    : linear_(padded(capacity), most_cells),
      log_weights_(Vec::Zero(std::max(padded(capacity), most_patterns))),
      weights_(log_weights_.size()) {}

void RowMoves::lift(const BlockState& state, int place, Indices responses) {
  cells_.clear();
  for (const int k : responses) cells_.push_back(state.effect(place, k));
}

void RowMoves::find_linear_terms(const BlockState& state, Range range, const Context& context) {
  if (linear_.cols() < length(cells_)) linear_.resize(linear_.rows(), length(cells_));
  for (int i = 0; i < length(cells_); ++i) {
    const int k = cells_[i].response;
    double own = 0;
    for (const Effect& other : cells_) own += context.precision(other.response, k) * other.value;
    state.begin_gradient(context.precision, k, range.begin, sum_);
    sum_.add(state.block().gram_column(cells_[i].row) + range.begin, own);
    sum_.write(&linear_(0, i), range.size);
  }
}

Eigen::Map<Mat> RowMoves::posterior_precision(double squares, const Context& context) {
  auto precision = precision_.sized(length(cells_));
  for (int j = 0; j < length(cells_); ++j) {
    for (int i = 0; i < length(cells_); ++i) {
      precision(i, j) = squares * context.precision(cells_[i].response, cells_[j].response);
    }
    precision(j, j) += 1 / context.slab.variance(cells_[j].component);
  }
  return precision;
}

double RowMoves::integrate(int at, double squares, const Context& context) {
  const auto factor = posterior_precision(squares, context);
  cholesky(factor);
  values_ = linear_.row(at).head(length(cells_));
  solve_lower(factor, values_.data());
  return (values_.squaredNorm() / 2) - factor.diagonal().array().log().sum();
}

void RowMoves::put(BlockState& state, int place, const Context& context) {
  for (double& value : values_) value += context.random.normal();
  solve_upper(precision_.sized(length(cells_)), values_.data(), length(cells_));
  for (int i = 0; i < length(cells_); ++i) {
    state.set_cell({place, cells_[i].response, cells_[i].component, values_[i]});
  }
}

void RowMoves::relocate(BlockState& state, const Context& context, BlockTally& tally) {
  const Block& block = state.block();
  movers_.clear();
  for (int place = 0; place < block.size(); ++place) {
    if (context.prior.row_size(block.predictors[place]) > 1 && block.group(place).size > 1) {
      movers_.push_back(place);
    }
  }
  context.random.shuffle(movers_);
  for (const int place : movers_) relocate_row(state, place, context, tally);
}

/// Rows differ in their sums of squares. The proposal scales one factorisation, made for a typical
/// row of the group, to each of them, and the acceptance step corrects what is left.
void RowMoves::relocate_row(BlockState& state, int place, const Context& context,
                            BlockTally& tally) {
  const Block& block = state.block();
  const Range group = block.group(place);
  const std::uint8_t* included = context.prior.row(block.predictors[place]);
  responses_.clear();
  for (int k = 0; k < context.precision.size(); ++k) {
    if (included[k] != 0) responses_.push_back(k);
  }
  lift(state, place, responses_);
  find_linear_terms(state, group, context);

  const Eigen::Map<const Vec> squares(block.squares + group.begin, group.size);
  const double typical = squares.maxCoeff();
  const auto factor = posterior_precision(typical, context);
  cholesky(factor);
  whitened_.resize(linear_.rows(), linear_.cols());
  auto log_weights = log_weights_.head(group.size);
  log_weights.setZero();
  for (int i = 0; i < length(cells_); ++i) {
    sum_.clear();
    sum_.add(&linear_(0, i), 1 / factor(i, i));
    for (int h = 0; h < i; ++h) sum_.add(&whitened_(0, h), -factor(i, h) / factor(i, i));
    sum_.write(&whitened_(0, i), group.size);
    log_weights += whitened_.col(i).head(group.size).cwiseAbs2();
  }
  for (int j = 0; j < group.size; ++j) {
    const int row = group.begin + j;
    const bool open = row == place || context.prior.row_size(block.predictors[row]) == 0;
    log_weights[j] = open && squares[j] > 0 ? log_weights[j] * typical / squares[j] / 2 : -certain;
  }
  relative_weights(log_weights.data(), group.size, weights_.data());
  const auto weights = Eigen::Map<const Eigen::VectorXf>(weights_.data(), group.size);
  const float total = weights.sum();
  const int chosen = context.random.categorical(weights.data(), group.size, total);

  // As for single effects, a term of mean zero trades the landing for its probability.
  if (context.prior.ties_rows()) {
    for (const int k : responses_) {
      tally.inclusion.col(k).segment(group.begin, group.size) += (weights / total).cast<double>();
      tally.inclusion(group.begin + chosen, k) -= 1;
    }
  }
  const int here = place - group.begin;
  if (chosen == here) return;
  const double before = integrate(here, squares[here], context) - log_weights[here];
  const double after = integrate(chosen, squares[chosen], context) - log_weights[chosen];
  if (!context.prior.try_row_move(block.predictors[place], block.predictors[group.begin + chosen],
                                  responses_, after - before, context.random)) {
    return;
  }
  for (const int k : responses_) state.set_cell({.row = place, .response = k});
  put(state, group.begin + chosen, context);
}

void RowMoves::redraw_patterns(BlockState& state, const PatternPlan& plan, const Context& context) {
  const Block& block = state.block();
  if (plan.rate == 0) return;
  for (int place = 0; place < block.size(); ++place) {
    if (block.squares[place] == 0 || context.random.uniform() >= plan.rate) continue;
    // Which cells are redrawn must not depend on the row's own state, so its effects are put back.
    const bool empty = context.prior.row_size(block.predictors[place]) == 0;
    int signals = 0;
    int chosen = -1;
    for (int k = 0; k < length(plan.partners); ++k) {
      const bool included = !empty && context.prior.has({block.predictors[place], k});
      const double own = included ? block.squares[place] * state.effect(place, k).value : 0;
      const double score = state.scores()(place, k) + own;
      if (score * score > least_signal * block.squares[place] * plan.variances[k] &&
          !plan.partners[k].empty() && context.random.below(++signals) == 0) {
        chosen = k;
      }
    }
    if (chosen >= 0) redraw_pattern(state, place, plan.partners[chosen], context);
  }
}

void RowMoves::redraw_pattern(BlockState& state, int place, Indices responses,
                              const Context& context) {
  const int predictor = state.block().predictors[place];
  const double squares = state.block().squares[place];
  lift(state, place, responses);
  std::erase_if(cells_, [](const Effect& cell) { return cell.component != 0; });
  const int size = length(cells_);
  responses_.clear();
  unsigned present = 0;
  for (int i = 0; i < size; ++i) {
    responses_.push_back(cells_[i].response);
    if (context.prior.has({predictor, cells_[i].response})) present |= 1U << i;
  }
  find_linear_terms(state, {place, 1}, context);

  // In units of the prior's standard deviation, the prior's own determinant is 1.
  const double variance = context.slab.variance(0);
  Subsets::System system = Subsets::System::Zero();
  system.topLeftCorner(size, size) = variance * posterior_precision(squares, context);
  system.col(size).head(size) = std::sqrt(variance) * linear_.row(0).head(size);
  const Subsets subsets(system, size);

  std::array<double, most_cells> each{};
  std::array<double, most_cells + 1> by_count{};
  context.prior.pattern_weights(predictor, responses_, each.data(), by_count.data());
  const unsigned patterns = 1U << size;
  std::array<double, most_patterns> guide{};
  for (unsigned pattern = 1; pattern < patterns; ++pattern) {
    guide[pattern] = guide[pattern & (pattern - 1)] + each[std::countr_zero(pattern)];
  }
  for (unsigned pattern = 0; pattern < patterns; ++pattern) {
    const int count = std::popcount(pattern);
    guide[pattern] += by_count[count];
    log_weights_[pattern] =
        guide[pattern] + subsets.fit[pattern] + (count * context.slab.log_entry_share());
  }
  const auto count = static_cast<int>(patterns);
  log_weights_.head(count).array() -=
      Eigen::Map<const Vec>(subsets.determinant.data(), count).array().log() / 2;
  relative_weights(log_weights_.data(), count, weights_.data());
  const float total = Eigen::Map<const Eigen::VectorXf>(weights_.data(), count).sum();
  const auto chosen = static_cast<unsigned>(context.random.categorical(weights_.data(), count, total));
  if (chosen == present) return;

  flips_.clear();
  for (int i = 0; i < size; ++i) {
    if ((((chosen ^ present) >> i) & 1U) != 0) flips_.push_back({predictor, responses_[i]});
  }
  if (!context.prior.try_flips(flips_, guide[present] - guide[chosen], context.random)) return;
  int kept = 0;
  for (int i = 0; i < size; ++i) {
    if (((chosen >> i) & 1U) != 0) {
      linear_(0, kept) = linear_(0, i);
      cells_[kept++] = cells_[i];
    } else if (((present >> i) & 1U) != 0) {
      state.set_cell({.row = place, .response = responses_[i]});
    }
  }
  cells_.resize(kept);
  integrate(0, squares, context);
  put(state, place, context);
}

}  // namespace bsur
