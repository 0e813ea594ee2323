#include "moves/double_flip.hpp"

#include "moves/odds.hpp"

namespace bsur {

DoubleFlip::DoubleFlip(int capacity)
    : regression_(capacity),
      components_(capacity),
      odds_(Eigen::ArrayXf::Zero(padded(capacity))),
      gains_(Vec::Zero(padded(capacity))),
      weights_(padded(capacity)) {}

int DoubleFlip::slot_of(int place) const {
  for (int slot = 0; slot < regression_.size(); ++slot) {
    if (regression_.place(slot) == place) return slot;
  }
  return -1;
}

void DoubleFlip::flip(int place, const Context& context) {
  if (const int slot = slot_of(place); slot >= 0) {
    regression_.remove(slot);
  } else {
    components_[place] = 0;
    regression_.add(place, context.slab.variance(0));
  }
}

void DoubleFlip::find_gains(const Block& block, const Context& context) {
  const double variance = context.slab.variance(0);
  const int span = padded(block.size());
  const Eigen::Map<const Eigen::ArrayXd> scores(regression_.scores(), span);
  auto spreads = gains_.head(span).array();
  spreads =
      1 + variance * Eigen::Map<const Eigen::ArrayXd>(regression_.informations(), span).max(0.0);
  Eigen::Map<Eigen::ArrayXf> logs(weights_.data(), span);
  logs = spreads.min(1e30).cast<float>();
  logs = odds_.head(span) - logs.log() / 2;
  gains_.head(span) = logs.cast<double>() + variance / 2 * scores.square() / spreads;
  for (int slot = 0; slot < regression_.size(); ++slot) {
    const int place = regression_.place(slot);
    const auto [score, information] = regression_.evidence(slot);
    const double spread = 1 + (variance * std::max(information, 0.0));
    const double gain =
        odds_[place] + (((variance * score * score / spread) - std::log(spread)) / 2);
    gains_[place] = components_[place] == 0 ? -gain : -double{certain};
  }
}

/// Sets the weights of the second flip, where `place` itself stands for none. Returns their log
/// sum.
double DoubleFlip::weigh_partners(const Block& block, int place, const Context& context) {
  find_gains(block, context);
  gains_[place] = 0;
  const double top = relative_weights(gains_.data(), block.size(), weights_.data());
  return top + std::log(Eigen::Map<const Eigen::VectorXf>(weights_.data(), block.size()).sum());
}

/// The way back flips the same cell first, so the acceptance ratio is that of the two sums.
void DoubleFlip::update(BlockState& state, int place, int response, const Context& context) {
  const Block& block = state.block();
  if (context.prior.links_predictors() || state.effect(place, response).component != 0) return;
  context.prior.log_odds(block.predictors, response, odds_.data());
  const auto entry = static_cast<float>(context.slab.log_entry_share());
  for (int j = 0; j < block.size(); ++j) {
    const bool open = block.squares[j] > 0 && !context.slab.is_wide(block.predictors[j]);
    odds_[j] = open ? odds_[j] + entry : -certain;
  }
  if (std::abs(odds_[place]) >= certain) return;

  const double precision = context.precision(response, response);
  state.begin_gradient(context.precision, response, 0, sum_);
  for (const Effect& e : state.effects(response))
    sum_.add(block.gram_column(e.row), precision * e.value);
  sum_.write(regression_.scores(), block.size());
  regression_.start(block, precision);
  for (const Effect& e : state.effects(response)) {
    components_[e.row] = e.component;
    regression_.add(e.row, context.slab.variance(e.component));
  }
  find_gains(block, context);
  first_gains_ = gains_;

  flip(place, context);
  double log_ratio = first_gains_[place] + weigh_partners(block, place, context);
  const float total = Eigen::Map<const Eigen::VectorXf>(weights_.data(), block.size()).sum();
  const int partner = context.random.categorical(weights_.data(), block.size(), total);
  // The sweeps do single flips, and fill forced cells.
  if (partner == place || std::abs(odds_[partner]) >= certain) return;
  flip(place, context);
  flip(partner, context);
  log_ratio -= first_gains_[partner] + weigh_partners(block, place, context);

  const std::array cells{Cell{block.predictors[place], response},
                         Cell{block.predictors[partner], response}};
  for (const int j : {place, partner}) {
    log_ratio +=
        (context.prior.has({block.predictors[j], response}) ? 1 : -1) * double{odds_[j] - entry};
  }
  if (!context.prior.try_flips(cells, log_ratio, context.random)) return;
  flip(place, context);
  drawn_.clear();
  if (regression_.size() > 0) regression_.draw(context.random, gains_.data());
  for (int slot = 0; slot < regression_.size(); ++slot) {
    const int row = regression_.place(slot);
    drawn_.push_back({row, response, components_[row], gains_[slot]});
  }
  state.set_column(response, drawn_);
}

}  // namespace bsur
