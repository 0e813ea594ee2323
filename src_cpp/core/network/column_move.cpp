#include "network/column_move.hpp"

namespace bsur {
namespace {

/// The conditional of an edge in the regression that proposes it, for one pair or a run of them.
template <typename Value>
struct EdgeProposal {
  Value variance;
  Value mean;
  Value shrinkage;  ///< The odds of an edge are shrinkage * exp(exponent).
  Value exponent;

  /// The likelihood of the value x is exp(score x - curvature x^2 / 2).
  EdgeProposal(const Value& score, const Value& curvature, double diagonal, const Value& log_odds,
               const Value& slab_mean, const Value& slab_weight) {
    using std::sqrt;
    const Value slab_precision = slab_weight * (1 / diagonal);
    const Value shift = score + (slab_precision * slab_mean * std::sqrt(diagonal));
    variance = 1 / (curvature + slab_precision);
    mean = shift * variance;
    exponent = log_odds + (((shift * mean) - (slab_weight * slab_mean * slab_mean)) / 2);
    shrinkage = sqrt(slab_precision * variance);
  }

  [[nodiscard]] Value chance() const {
    using std::exp;
    const Value odds = shrinkage * exp(bounded(exponent));
    return odds / (1 + odds);
  }

  static Value bounded(const Value& exponent) {
    if constexpr (std::is_floating_point_v<Value>) {
      return std::clamp(exponent, -200.0, 200.0);
    } else {
      return exponent.max(-200.0).min(200.0);
    }
  }
};

}  // namespace

void ColumnMove::update(int response, EdgeTally* tally) {
  k_ = response;
  open();
  scan(tally);
  const auto turn = static_cast<unsigned>(random_.bits());
  for (const auto& [a, partners] : likeness_.groups()) {
    const int b = partners[(turn + a) % static_cast<unsigned>(partners.size())];
    if ((values_[a] != 0 || values_[b] != 0) && a != k_ && b != k_) exchange(a, b);
  }
  update_rest();
  close();
}

void ColumnMove::update_rest() {
  const double explained = std::max(whole_.diagonal - rest_, 0.0);
  rest_ *= std::exp(random_.slice(1, [&](double step) {
    const double rest = rest_ * std::exp(step);
    if (step < 0 && rest < Partials::least_unexplained * explained) return -HUGE_VAL;
    return (((state_.samples / 2) + 1) * step) - (scatter_ * (rest - rest_) / 2) +
           whole_.sums.change(explained + rest_, explained + rest);
  }));
  whole_.diagonal = explained + rest_;
}

/// Leaves C in `state_.inverse`.
void ColumnMove::open() {
  const int s = state_.size();
  const double root = state_.roots[k_];
  regressions_.priors_of(k_, priors_);
  scatter_ = state_.scatter(products_, k_);
  values_ = root * state_.correlations.col(k_);
  cross_.setZero(padded(s));
  EdgeSums sums;
  for (int l = 0; l < s; ++l) {
    cross_[l] = state_.roots[l] * products_(l, k_);
    if (values_[l] != 0) sums = sums.with(priors_, l, values_[l]);
  }
  whole_ = base(sums, root * root);

  state_.inverse.column(k_, fitted_);
  const double unexplained = 1 / fitted_[k_];
  state_.inverse.update(fitted_, -unexplained);
  fitted_ *= root * unexplained;
  rest_ = root * root * unexplained;
}

ColumnMove::Base ColumnMove::base(const EdgeSums& sums, double diagonal) const {
  return {sums, diagonal, std::min(sums.derivative(diagonal), scatter_ / 4)};
}

/// Pairs without an edge share one uniform: the chances of staying so are multiplied up until the
/// product falls below it.
void ColumnMove::scan(EdgeTally* tally) {
  constexpr int width = lanes / 2;
  using Run = Eigen::Array<double, width, 1>;
  const int s = state_.size();
  const Index first_pair = pair_index(0, k_);
  if (tally != nullptr) tally->visits.segment(first_pair, k_).array() += 1;
  double stay = 1;
  double threshold = random_.uniform();
  Run chances;
  int known_until = 0;
  for (int l = 0; l < s; ++l) {
    if (l == k_) continue;
    double joined = 0;
    if (values_[l] != 0) {
      joined = update_pair(l, std::nullopt);
      known_until = 0;
    } else {
      if (l >= known_until) {
        const int begin = l - (l % width);
        const auto run = [&](const auto& all) -> Run { return Run::Map(all.data() + begin); };
        const double scatter = scatter_ - (2 * whole_.tilt);
        chances =
            EdgeProposal<Run>(run(cross_) - (scatter * run(fitted_)),
                              scatter * run(state_.inverse.diagonal()).max(1.0), whole_.diagonal,
                              run(priors_.log_odds), run(priors_.mean), run(priors_.weight))
                .chance();
        known_until = begin + width;
      }
      joined = chances[l % width];
      stay *= 1 - joined;
      if (stay < threshold) {
        joined = update_pair(l, true);
        known_until = 0;
        stay = 1;
        threshold = random_.uniform();
      }
    }
    if (l < k_ && tally != nullptr) tally->sum[first_pair + l] += joined;
  }
}

double ColumnMove::update_pair(int l, std::optional<bool> join) {
  const double old = values_[l];
  const double variance = std::max(state_.inverse.diagonal()[l], 1.0);
  const double fitted = fitted_[l] - (old * variance);
  const auto growth = [&](double value) { return value * ((2 * fitted) + (value * variance)); };
  const Base without = old == 0 ? whole_
                                : base(whole_.sums.with(priors_, l, old, -1),
                                       std::max(whole_.diagonal - growth(old), rest_));
  const auto diagonal = [&](double value) {
    return std::max(without.diagonal + growth(value), rest_);
  };
  const double scatter = scatter_ - (2 * without.tilt);
  const EdgeProposal<double> proposal(cross_[l] - (scatter * fitted), scatter * variance,
                                      without.diagonal, priors_.log_odds[l], priors_.mean[l],
                                      priors_.weight[l]);

  // The log of the posterior over the proposal, which is 0 for no edge.
  const auto excess = [&](double value) {
    if (value == 0) return 0.0;
    return without.sums.with(priors_, l, value).change(without.diagonal, diagonal(value)) -
           (without.tilt * growth(value));
  };
  double value = old;
  double level = excess(old);
  const auto attempt = [&](double next, double log_ratio) {
    const double next_level = excess(next);
    if (random_.accept(next_level - level + log_ratio) &&
        Partials::least_unexplained * diagonal(next) < rest_) {
      value = next;
      level = next_level;
    }
  };
  const double sd = std::sqrt(proposal.variance);
  const double chance = proposal.chance();
  const bool proposed = join ? *join : random_.uniform() < chance;
  attempt(proposed ? proposal.mean + (sd * random_.normal()) : 0, 0);
  if (value != 0) {
    // A strong edge changes d so much that the proposal fits it badly. A random walk does not mind.
    const double step = 3 * sd * ((2 * random_.uniform()) - 1);
    attempt(value + step, -step * (value + (step / 2) - proposal.mean) / proposal.variance);
  }

  if (value != old) {
    values_[l] = value;
    state_.inverse.add_column(l, value - old, fitted_);
    whole_ = value == 0 ? without : base(without.sums.with(priors_, l, value), diagonal(value));
  }
  return chance + (value != 0 ? 1 : 0) - (proposed ? 1 : 0);
}

void ColumnMove::exchange(int a, int b) {
  using Eigen::Vector2d;
  const std::array ends{a, b};
  const Vec& variances = state_.inverse.diagonal();
  const double shared = state_.inverse(a, b);
  const Eigen::Matrix2d gram{{variances[a], shared}, {shared, variances[b]}};
  const Vector2d old(values_[a], values_[b]);
  const Vector2d fitted = Vector2d(fitted_[a], fitted_[b]) - (gram * old);
  const auto growth = [&](const Vector2d& x) { return x.dot((2 * fitted) + (gram * x)); };
  const auto joined = [&](EdgeSums sums, const Vector2d& x, int sign) {
    for (int i = 0; i < 2; ++i) {
      if (x[i] != 0) sums = sums.with(priors_, ends[i], x[i], sign);
    }
    return sums;
  };
  const Base without =
      base(joined(whole_.sums, old, -1), std::max(whole_.diagonal - growth(old), rest_));
  const auto diagonal = [&](const Vector2d& x) {
    return std::max(without.diagonal + growth(x), rest_);
  };

  const double scatter = scatter_ - (2 * without.tilt);
  const double link = scatter * shared;
  const auto propose = [&](int i, double explained_score, double explained_curvature) {
    const int l = ends[i];
    return EdgeProposal<double>(cross_[l] - (scatter * fitted[i]) - explained_score,
                                (scatter * gram(i, i)) - explained_curvature, without.diagonal,
                                priors_.log_odds[l], priors_.mean[l], priors_.weight[l]);
  };
  const auto first = propose(0, 0, 0);
  const auto second = propose(1, 0, 0);
  const auto also = propose(1, link * first.mean, link * link * first.variance);
  const double top = std::max({first.exponent, second.exponent, first.exponent + also.exponent});
  const std::array weights{
      first.shrinkage * std::exp(first.exponent - top),
      second.shrinkage * std::exp(second.exponent - top),
      first.shrinkage * also.shrinkage * std::exp(first.exponent + also.exponent - top)};
  const int pattern = random_.categorical(weights.data(), 3, weights[0] + weights[1] + weights[2]);
  if (pattern < 2 && old[1 - pattern] == 0) return;  // The scan has just redrawn that one edge.

  const auto draw = [&](const EdgeProposal<double>& from) {
    return from.mean + (std::sqrt(from.variance) * random_.normal());
  };
  Vector2d next(0, pattern == 0 ? 0 : draw(pattern == 1 ? second : also));
  if (pattern != 1) next[0] = draw(first) - (first.variance * link * next[1]);
  const auto excess = [&](const Vector2d& x) {
    return joined(without.sums, x, 1).change(without.diagonal, diagonal(x)) -
           (without.tilt * growth(x));
  };
  if (!(random_.accept(excess(next) - excess(old)) &&
        Partials::least_unexplained * diagonal(next) < rest_)) {
    return;
  }
  for (int i = 0; i < 2; ++i) {
    values_[ends[i]] = next[i];
    state_.inverse.add_column(ends[i], next[i] - old[i], fitted_);
  }
  whole_ = base(joined(without.sums, next, 1), diagonal(next));
}

void ColumnMove::close() {
  const double root = std::sqrt(whole_.diagonal);
  Mat& correlations = state_.correlations;
  state_.roots[k_] = root;
  for (int l = 0; l < state_.size(); ++l) {
    if (values_[l] != 0 || correlations(l, k_) != 0) {
      correlations(l, k_) = correlations(k_, l) = values_[l] / root;
    }
  }
  fitted_[k_] = root;
  state_.inverse.update(fitted_, 1 / rest_);
}

}  // namespace bsur
