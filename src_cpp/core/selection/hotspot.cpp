// The hotspot prior: cell (j, k) is included with probability min(1, o_k pi_j).
#include "numeric/require.hpp"
#include "selection/propensity_prior.hpp"

namespace bsur {
namespace {

/// By default b in o_k ~ Beta(a, b) is learned, as `least` plus an exponential. Responses then
/// share their evidence on how dense the model is, and pure noise leaves it nearly empty.
struct Pooling {
  double least;
  double mean_excess;
};

class HotspotPrior final : public PropensityPrior {
 public:
  HotspotPrior(int p, int s, Hyperparameters o, std::optional<Pooling> pooling, Hyperparameters pi,
               Random& random)
      : PropensityPrior(p, s, pi), o_prior_(o), pooling_(pooling), o_(s), members_(s) {
    for (double& entry : o_) entry = expit(random.normal() - std::log(default_odds_against(p)));
    start(o_, random);
  }

  void update(Random& random) override {
    update_propensities(random);
    double pi_total = pi_.sum();
    rescale(pi_total, random);
    for (int k = 0; k < s_; ++k) update_o(k, pi_total, random);
    if (pooling_) pool(random);
    set_rates(o_);
  }

  void read(Readings& out) const override {
    if (pooling_) out.push_back({"o_b", -1, o_prior_.second, true});
    for (int k = 0; k < s_; ++k) out.push_back({"o", k, o_[k], true});
  }

  void transfer(Archive& io) override {
    PropensityPrior::transfer(io);
    io(o_prior_, o_, members_);
  }

 private:
  /// Multiplying every pi and dividing every o by one factor leaves the likelihood as it is.
  void rescale(double& pi_total, Random& random) {
    const double step = random.normal() / std::sqrt((p_ * pi_prior_.first) + (s_ * o_prior_.first));
    const double factor = std::exp(std::clamp(step, -3.0, 3.0));
    if (o_.maxCoeff() >= factor) return;
    const double log_ratio =
        (((p_ * pi_prior_.first) - (s_ * o_prior_.first)) * std::log(factor)) -
        (pi_prior_.second * pi_total * (factor - 1)) +
        ((o_prior_.second - 1) * ((1 - o_.array() / factor) / (1 - o_.array())).log().sum());
    if (!random.accept(log_ratio)) return;
    pi_ *= factor;
    pi_total *= factor;
    o_ /= factor;
  }

  void update_o(int k, double pi_total, Random& random) {
    double excluded = pi_total;
    for (const int j : members_[k]) excluded += pi_[j] *= -1;
    excluded = std::max(excluded, 0.0);
    const double a = o_prior_.first + length(members_[k]);
    const double b = o_prior_.second;
    const double o = o_[k];
    // Slice steps cost more, but the beta proposal is poor where o pi is often near 1.
    if (random.uniform() * p_ < 256 + (0.1 * p_)) {
      const auto moved = [&](double step) { return o / (o + ((1 - o) * std::exp(-step))); };
      o_[k] = moved(random.slice(2 / std::sqrt(std::min(a, a * b)), [&](double step) {
        const double next = moved(step);
        return (a * std::log(next)) + (b * std::log1p(-next)) + log_clipped_product(pi_, next);
      }));
    } else {
      const double next = random.beta(a, b + excluded);
      const double log_ratio = log_clipped_product(pi_, next) - log_clipped_product(pi_, o) -
                               (excluded * std::log((1 - next) / (1 - o)));
      if (random.accept(log_ratio)) o_[k] = next;
    }
    for (const int j : members_[k]) pi_[j] *= -1;
  }

  /// Draws b in o_k ~ Beta(a, b).
  void pool(Random& random) {
    const double a = o_prior_.first;
    const double excess = o_prior_.second - pooling_->least;
    const double rate = (1 / pooling_->mean_excess) - (-o_.array()).log1p().sum();
    const auto b_at = [&](double step) { return pooling_->least + (excess * std::exp(step)); };
    o_prior_.second = b_at(random.slice(0.3 + (3 / std::sqrt(a * s_)), [&](double step) {
      const double b = b_at(step);
      return step - (rate * b) + (s_ * (log_gamma(a + b) - log_gamma(b)));
    }));
  }

  void flipped(Cell cell, int change) override {
    std::vector<int>& members = members_[cell.response];
    if (change > 0) {
      members.push_back(cell.predictor);
    } else {
      *std::find(members.begin(), members.end(), cell.predictor) = members.back();
      members.pop_back();
    }
  }

  Hyperparameters o_prior_;
  std::optional<Pooling> pooling_;
  Vec o_;
  std::vector<std::vector<int>> members_;  ///< Each response's included predictors.
};

}  // namespace

SelectionPriors make_priors(const Hotspot& spec, int p, int s, std::span<Random> chains) {
  constexpr double a = 3;
  const Pooling pooling{a * default_odds_against(p), a * ((5.0 * p) + 5)};
  return one_per_chain<HotspotPrior>(chains, p, s, positive("o", spec.o, {a, 2 * pooling.least}),
                                     spec.o ? std::nullopt : std::optional(pooling),
                                     positive("pi", spec.pi, default_propensity));
}

}  // namespace bsur
