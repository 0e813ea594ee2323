#include "moves/line.hpp"

#include "moves/odds.hpp"

namespace bsur {

Line::Line(int capacity)
    : regression_(capacity),
      slot_(capacity, -1),
      component_(capacity),
      log_odds_(padded(capacity) + lanes),
      scores_(Vec::Zero(padded(capacity))),
      informations_(scores_),
      values_(scores_),
      unused_estimates_(scores_),
      weights_(padded(capacity)),
      probabilities_(padded(capacity)) {}

void Line::select_column(const Block& block, int response, const Effects& effects,
                         const Context& context, double* estimates) {
  along_row_ = false;
  fixed_ = response;
  begin(block, context.precision(response, response), effects, context);
  movers_.clear();
  for (const Effect& effect : effects) {
    if (block_.group(effect.row).size > 1) movers_.push_back(effect.row);
  }
  context.random.shuffle(movers_);  // An order that followed the places would depend on the state.
  for (const int place : movers_) relocate(place, context, estimates);
  sweep(block_.size(), context, estimates);
}

const Effects& Line::update_alone(const Block& block, int response, const Effects& effects,
                                  const Vec& scores, const Context& context) {
  sum_.clear();
  sum_.add(scores.data(), context.precision(response, response));
  select_column(block, response, effects, context, unused_estimates_.data());
  draw(context);
  return drawn_;
}

const Effects& Line::propose(const Block& block, int free, const Effects& effects,
                             const Vec& scores, const Context& context) {
  along_row_ = false;
  fixed_ = 0;
  sum_.clear();
  sum_.add(scores.data(), context.precision(0, 0));
  begin(block, context.precision(0, 0), effects, context);
  relocate_any(free, context);
  sweep(free, context, unused_estimates_.data());
  relocate_any(free, context);
  draw_values(context);
  return drawn_;
}

void Line::relocate_any(int free, const Context& context) {
  movers_.clear();
  for (int slot = 0; slot < regression_.size(); ++slot) {
    if (regression_.place(slot) < free) movers_.push_back(regression_.place(slot));
  }
  if (movers_.empty()) return;
  relocate(movers_[context.random.below(length(movers_))], context, unused_estimates_.data());
}

void Line::update_column(BlockState& state, int response, const Context& context,
                         BlockTally& tally) {
  state.begin_gradient(context.precision, response, 0, sum_);
  select_column(state.block(), response, state.effects(response), context,
                &tally.inclusion(0, response));
  for (int slot = 0; slot < regression_.size(); ++slot) {
    const int predictor = block_.predictors[regression_.place(slot)];
    const double mean = regression_.mean(slot);
    tally.coef(predictor, response) += mean;
    tally.coef_square(predictor, response) += (mean * mean) + regression_.variance(slot);
  }
  draw(context);
  state.set_column(response, drawn_);
}

void Line::update_row(BlockState& state, int place, int sweeps, const Context& context) {
  along_row_ = true;
  fixed_ = state.block().predictors[place];
  const Precision& precision = context.precision;
  const int responses = precision.size();
  const std::uint8_t* const included = context.prior.row(fixed_);
  context.prior.list_row(fixed_, movers_);
  drawn_.clear();
  for (const int k : movers_) {
    drawn_.push_back(state.effect(place, k));
    drawn_.back().row = k;
  }
  values_.head(responses) = state.scores().row(place);
  scores_.head(padded(responses)).setZero();
  for (int k = 0; k < responses; ++k) {
    double gradient = 0;
    for (const int l : precision.support(k)) gradient += precision(l, k) * values_[l];
    scores_[k] = gradient;
  }
  sum_.clear();
  sum_.add(scores_.data(), 1);
  begin(precision.as_block(), state.block().squares[place], drawn_, context);

  for (int i = 0; i < sweeps; ++i) {
    sweep(block_.size(), context, unused_estimates_.data());
    if (const int size = regression_.size(); size > 0 && context.random.uniform() < 0.5) {
      relocate(regression_.place(context.random.below(size)), context, unused_estimates_.data());
    }
    if (context.prior.update_row(fixed_, context.random)) fetch_odds(context);
  }
  draw(context);
  for (const int k : movers_) {
    if (included[k] == 0) state.set_cell({.row = place, .response = k});
  }
  for (const Effect& e : drawn_) state.set_cell({place, e.row, e.component, e.value});
}

/// `sum_` holds the gradient of the log likelihood at the line's present effects.
void Line::begin(const Block& line, double weight, const Effects& effects, const Context& context) {
  block_ = line;
  wide_.clear();
  for (int place = 0; context.slab.has_wide() && place < line.size(); ++place) {
    if (context.slab.is_wide(cell(place).predictor)) wide_.push_back(place);
  }
  for (const Effect& effect : effects)
    sum_.add(line.gram_column(effect.row), weight * effect.value);
  sum_.write(regression_.scores(), line.size());
  regression_.start(line, weight);
  for (const Effect& effect : effects) add(effect.row, effect.component, context);
  fetch_odds(context);
}

/// The odds are those of entering through a cell's entry component. Constant predictors are barred.
void Line::fetch_odds(const Context& context) {
  float* const odds = log_odds_.data();
  if (along_row_) {
    context.prior.row_log_odds(fixed_, odds);
  } else {
    context.prior.log_odds(block_.predictors, fixed_, odds);
  }
  const auto share = static_cast<float>(context.slab.log_entry_share());
  const double* const squares = block_.squares;
  const int size = block_.size();
#pragma omp simd
  for (int j = 0; j < size; ++j) odds[j] = squares[j] > 0 ? odds[j] + share : -certain;
  for (const int place : wide_) odds[place] -= share;
}

int Line::entry_component(int place, const Context& context) const {
  return context.slab.is_wide(cell(place).predictor) ? Slab::wide_component : 0;
}

void Line::add(int place, int component, const Context& context) {
  slot_[place] = regression_.size();
  component_[place] = component;
  regression_.add(place, context.slab.variance(component));
}

void Line::remove(int place) {
  const int slot = slot_[place];
  slot_[regression_.place(regression_.size() - 1)] = slot;
  slot_[place] = -1;
  regression_.remove(slot);
}

/// Redraws the position of one effect within its group.
void Line::relocate(int place, const Context& context, double* estimates) {
  if (log_odds_[place] >= certain) return;
  if (!along_row_ && component_[place] == Slab::wide_component) return;
  const bool linked = along_row_ || context.prior.links_predictors();
  if (linked) {
    context.prior.flip(cell(place));
    fetch_odds(context);
    context.prior.flip(cell(place));
  }
  const Range group = along_row_ ? Range{0, block_.size()} : block_.group(place);
  const double variance = context.slab.variance(component_[place]);
  const float* const odds = &log_odds_[group.begin];
  double* const scores = scores_.data();
  double* const informations = informations_.data();
  double* const log_weights = values_.data();
  regression_.without(slot_[place], group, scores, informations);
  const auto bar = [&](int other) {
    if (other < group.begin || other >= group.end() || other == place) return;
    scores[other - group.begin] = 0;
    informations[other - group.begin] = std::numeric_limits<double>::infinity();
  };
  for (int slot = 0; slot < regression_.size(); ++slot) bar(regression_.place(slot));
  if (!along_row_) std::ranges::for_each(wide_, bar);
  float* const own = probabilities_.data();
  float* const weights = weights_.data();
#pragma omp simd
  for (int j = 0; j < group.size; ++j) {
    const double shrink = 1 / (1 + (variance * std::max(informations[j], 0.0)));
    own[j] = static_cast<float>(shrink);
    const double log_weight = odds[j] + (0.5 * variance * scores[j] * scores[j] * shrink);
    log_weights[j] = shrink > 0 ? log_weight : -double{certain};
  }
  const double top = relative_weights(log_weights, group.size, weights);
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (int j = 0; j < group.size; ++j) total += weights[j] *= std::sqrt(own[j]);
  if (!(total > 0) || top >= certain) {
    if (linked) fetch_odds(context);
    return;
  }
  const int chosen = context.random.categorical(weights, group.size, total);

  // The sweep's estimates condition on where this effect lands. A term of mean zero replaces the
  // landing by its probability, to the extent that the effect would stay there.
  const auto scale = static_cast<float>(std::exp(std::min(top, 60.0)));
  double* const sums = estimates + group.begin;
#pragma omp simd
  for (int j = 0; j < group.size; ++j) {
    own[j] = weights[j] * scale / (1 + (weights[j] * scale));
    sums[j] += own[j] * weights[j] / total;
  }
  sums[chosen] -= own[chosen];

  const int target = group.begin + chosen;
  const std::array cells{cell(place), cell(target)};
  if (target != place && context.prior.try_flips(
                             cells, double{log_odds_[place]} - log_odds_[target], context.random)) {
    const int component = component_[place];
    remove(place);
    add(target, component, context);
  }
  if (linked) fetch_odds(context);
}

double Line::probability_in(int place, const Context& context) const {
  const bool included = slot_[place] >= 0;
  const int entry = entry_component(place, context);
  if (included && component_[place] != entry) return 1;
  const Regression::Evidence evidence =
      included ? regression_.evidence(slot_[place]) : regression_.evidence_outside(place);
  const double variance = context.slab.variance(entry);
  const double spread = 1 + (variance * std::max(evidence.information, 0.0));
  const double exponent =
      log_odds_[place] + (0.5 * variance * evidence.score * evidence.score / spread);
  return exponent > 100 ? 1 : 1 / (1 + (std::sqrt(spread) * std::exp(-exponent)));
}

bool Line::try_toggle(int place, const Context& context) {
  const bool included = slot_[place] >= 0;
  const int entry = entry_component(place, context);
  const double used = log_odds_[place] - (entry == 0 ? context.slab.log_entry_share() : 0);
  const Cell flipped = cell(place);
  if (!context.prior.try_flips({&flipped, 1}, included ? used : -used, context.random))
    return false;
  if (included) {
    remove(place);
  } else {
    add(place, entry, context);
  }
  if (along_row_ || context.prior.links_predictors()) fetch_odds(context);
  return true;
}

/// Visits the first `size` cells in turn, with one uniform per run of cells or change, not per
/// cell.
void Line::sweep(int size, const Context& context, double* estimates) {
  constexpr int run = 4 * lanes;
  float* const in = probabilities_.data();
  float* const change = weights_.data();
  for (int first = 0; first < size;) {
    const int count = std::min(run, size - first);
    inclusion_probabilities({regression_.scores() + first, regression_.informations() + first,
                             &log_odds_[first], context.slab.variance(0), count},
                            in);
    for (const int place : wide_) {
      if (place < first || place >= first + count) continue;
      in[place - first] = static_cast<float>(probability_in(place, context));
    }
    std::copy_n(in, count, change);
    for (int slot = 0; slot < regression_.size(); ++slot) {
      const int at = regression_.place(slot) - first;
      if (at < 0 || at >= count) continue;
      const double stay = probability_in(first + at, context);
      in[at] = static_cast<float>(stay);
      change[at] = static_cast<float>(1 - stay);
    }
    const double u = context.random.uniform();
    int changed = count;
    // The sum bounds the probability of any change.
    if (u < Eigen::Map<const Eigen::VectorXf>(change, count).sum()) {
      double none_yet = 1;
      for (changed = 0; changed < count; ++changed) {
        none_yet *= 1 - double{change[changed]};
        if (u < 1 - none_yet) break;
      }
    }
    const int visited = std::min(changed + 1, count);
#pragma omp simd
    for (int i = 0; i < visited; ++i) estimates[first + i] += in[i];
    // `in` is the mean of the proposal. If the prior refuses it, the estimate moves back.
    if (const int place = first + changed; changed < count && !try_toggle(place, context)) {
      estimates[place] += slot_[place] >= 0 ? 1 : -1;
    }
    first += visited;
  }
}

void Line::draw_values(const Context& context) {
  drawn_.clear();
  if (regression_.size() > 0) regression_.draw(context.random, values_.data());
  for (int slot = 0; slot < regression_.size(); ++slot) {
    const int place = regression_.place(slot);
    drawn_.push_back({place, cell(place).response, component_[place], values_[slot]});
    slot_[place] = -1;
  }
}

void Line::draw(const Context& context) {
  draw_values(context);
  for (Effect& effect : drawn_) context.slab.draw_component(effect, context.random);
}

}  // namespace bsur
