// The hotspot prior: cell (j, k) is included with probability min(1, o_k pi_j).
//
// With exp(-o pi) in place of 1 - o pi and no clip, pi_j given its row would be gamma distributed
// and could be integrated out. That approximation makes the proposals; `log_weight` corrects it.
#include <numeric>

#include "numeric/require.hpp"
#include "selection/prior.hpp"

namespace bsur {
namespace {

class HotspotPrior final : public SelectionPrior {
 public:
  HotspotPrior(int p, int s, Hyperparameters o, Hyperparameters pi, Random& random)
      : SelectionPrior(p, s), o_prior_(o), pi_prior_(pi), o_(s), pi_(p), members_(s) {
    for (double& entry : o_) entry = expit(random.normal() - std::log(default_odds_against(p)));
    summarize_o();
    for (double& entry : pi_) {
      entry = std::min(random.gamma(pi.first) / (pi.second + total_), 0.5 / o_.maxCoeff());
    }
  }

  /// A cell alone in its row has pi_j integrated out, approximately; any other conditions on it.
  void log_odds(Indices predictors, int response, float* out) const override {
    const int count = length(predictors);
    std::fill_n(out, count, lone_odds_[response]);
    for (int i = 0; i < count; ++i) {
      const int j = predictors[i];
      if (row_size(j) > 0 && row_mates({j, response}) > 0) out[i] = given_pi({j, response});
    }
  }

  [[nodiscard]] bool ties_rows() const override { return true; }

  bool try_flips(std::span<const Cell> cells, double log_rest, Random& random) override {
    redrawn_.clear();
    for (std::size_t first = 0, last = 0; first < cells.size(); first = last) {
      const Cell cell = cells[first];
      const int j = cell.predictor;
      while (last < cells.size() && cells[last].predictor == j) ++last;
      if (last - first == 1 && row_mates(cell) > 0) {
        log_rest += has(cell) ? -given_pi(cell) : given_pi(cell);
        flip(cell);
        continue;
      }
      log_rest -= log_weight(j, pi_[j], proposal(j));
      for (std::size_t i = first; i < last; ++i) flip(cells[i]);
      const Proposal next = proposal(j);
      redrawn_.emplace_back(j, random.gamma(next.shape) / next.rate);
      log_rest += log_weight(j, redrawn_.back().second, next);
    }
    if (!random.accept(log_rest)) {
      for (const Cell cell : cells) flip(cell);
      return false;
    }
    for (const auto& [j, pi] : redrawn_) pi_[j] = pi;
    return true;
  }

  /// Predictors are exchangeable, so the prior is unchanged when pi moves with the row.
  bool try_row_move(int from, int to, Indices responses, double log_rest, Random& random) override {
    if (!random.accept(log_rest)) return false;
    for (const int k : responses) {
      flip({from, k});
      flip({to, k});
    }
    std::swap(pi_[from], pi_[to]);
    return true;
  }

  void pattern_weights(int predictor, Indices responses, double* each, double* by_count) override {
    int size = row_size(predictor);
    for (const int k : responses) size -= static_cast<int>(has({predictor, k}));
    by_count[0] = 0;
    for (int i = 0; i < length(responses); ++i, ++size) {
      each[i] = log_o_[responses[i]];
      const double rate = pi_prior_.second + (total_ * (s_ - size) / s_);
      const double typical_pi = (pi_prior_.first + size) / rate;
      by_count[i + 1] = by_count[i] + std::log(std::min(typical_pi, 2 * s_ / total_));
    }
  }

  void update(Random& random) override {
    for (int j = 0; j < p_; ++j) {
      if (row_size(j) > 0) update_pi(j, random);
    }
    // Empty rows hardly affect anything, so they take turns.
    for (int turns = std::min(p_, 32 + (p_ / 64)); turns > 0; --turns) {
      turn_ = (turn_ + 1) % p_;
      if (row_size(turn_) == 0) update_pi(turn_, random);
    }
    double pi_total = pi_.sum();
    rescale(pi_total, random);
    for (int k = 0; k < s_; ++k) update_o(k, pi_total, random);
    summarize_o();
  }

  void read(Readings& out) const override {
    for (int k = 0; k < s_; ++k) out.push_back({"o", k, o_[k], true});
  }

  std::pair<Vec, double> propensities(Random& /*random*/) const override {
    return {pi_, pi_prior_.first / pi_prior_.second};
  }

 private:
  /// The approximate conditional of pi_j, and the log of its row's approximate prior probability.
  struct Proposal {
    double shape;
    double rate;
    double log_mass;
  };

  [[nodiscard]] float given_pi(Cell cell) const {
    const double probability = o_[cell.response] * pi_[cell.predictor];
    if (probability >= 1) return certain;
    return std::max(-certain, std::log(static_cast<float>(probability / (1 - probability))));
  }

  [[nodiscard]] Proposal proposal(int j) const {
    const std::uint8_t* included = row(j);
    double taken = 0;
    double log_o = 0;
    if (row_size(j) > 0) {
#pragma omp simd reduction(+ : taken, log_o)
      for (int k = 0; k < s_; ++k) {
        taken += included[k] * o_[k];
        log_o += included[k] * log_o_[k];
      }
    }
    return {pi_prior_.first + row_size(j), pi_prior_.second + std::max(0.0, total_ - taken), log_o};
  }

  /// log p(row | pi), without the factors o_k pi of the included cells.
  [[nodiscard]] double log_remainder(int j, double pi) const {
    const std::uint8_t* included = row(j);
    const double* o = o_.data();
    return log_product(s_, [=](int k) {
      const double x = o[k] * pi;
      return included[k] != 0 ? 1 / std::max(x, 1.0) : std::max(1 - x, 0.0);
    });
  }

  /// log of p(row, pi) / proposal density of pi, up to a constant.
  [[nodiscard]] double log_weight(int j, double pi, const Proposal& from) const {
    return from.log_mass + log_gamma(from.shape) - (from.shape * std::log(from.rate)) +
           log_remainder(j, pi) + (pi * (from.rate - pi_prior_.second));
  }

  void update_pi(int j, Random& random) {
    const Proposal from = proposal(j);
    const double pi = pi_[j];
    const double excess = from.rate - pi_prior_.second;
    double next = 0;
    double log_ratio = 0;
    if (row_size(j) > 2 && random.uniform() < 0.5) {  // Near the clip the gamma is a poor guide.
      const double step = 2 * random.normal() / std::sqrt(from.shape);
      next = pi * std::exp(step);
      log_ratio = (from.shape * step) - (pi_prior_.second * (next - pi));
    } else {
      next = random.gamma(from.shape) / from.rate;
      log_ratio = excess * (next - pi);
    }
    const double u = random.uniform();
    // For an empty row the ratio is at least 1 - pi^2 sum(o^2), which nearly always settles it.
    if ((row_size(j) == 0 && u < 1 - (next * next * square_total_)) ||
        std::log(u) < log_ratio + log_remainder(j, next) - log_remainder(j, pi)) {
      pi_[j] = next;
    }
  }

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
    // The included predictors' pi are set aside, so that one product runs over all predictors.
    aside_.clear();
    for (const int j : members_[k]) aside_.push_back(std::exchange(pi_[j], 0));
    const double excluded = std::max(0.0, pi_total - std::reduce(aside_.begin(), aside_.end()));
    const auto log_remainder = [&, pi = pi_.data(), aside = aside_.data()](double o) {
      return log_product(p_, [=](int j) { return std::max(1 - (o * pi[j]), 0.0); }) +
             log_product(length(aside_), [=](int i) { return 1 / std::max(o * aside[i], 1.0); });
    };
    const double a = o_prior_.first + length(aside_);
    const double o = o_[k];
    double next = 0;
    double log_ratio = 0;
    if (random.uniform() < 0.25) {
      next = expit(logit(o) + (2 * random.normal() / std::sqrt(std::min(a, a * o_prior_.second))));
      log_ratio = (a * std::log(next / o)) + (o_prior_.second * std::log((1 - next) / (1 - o)));
    } else {
      next = random.beta(a, o_prior_.second + excluded);
      log_ratio = -excluded * std::log((1 - next) / (1 - o));
    }
    if (random.accept(log_ratio + log_remainder(next) - log_remainder(o))) o_[k] = next;
    for (int i = 0; i < length(aside_); ++i) pi_[members_[k][i]] = aside_[i];
  }

  void summarize_o() {
    const auto [a, b] = pi_prior_;
    total_ = o_.sum();
    square_total_ = o_.squaredNorm();
    log_o_ = o_.array().log();
    const auto rate = b + (total_ - o_.array()).max(0.0);
    lone_odds_ = (log_o_.array() + std::log(a) + (a * std::log(b + total_)) - ((a + 1) * rate.log()))
                     .cast<float>();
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
  Hyperparameters pi_prior_;
  Vec o_;
  Vec pi_;
  std::vector<std::vector<int>> members_;  ///< Each response's included predictors.
  int turn_ = 0;

  Vec log_o_;
  Eigen::VectorXf lone_odds_;
  double total_ = 0;
  double square_total_ = 0;
  std::vector<std::pair<int, double>> redrawn_;
  std::vector<double> aside_;
};

}  // namespace

SelectionPriors make_priors(const Hotspot& spec, int p, int s, std::span<Random> chains) {
  return one_per_chain<HotspotPrior>(chains, p, s,
                                     positive("o", spec.o, {1, default_odds_against(p)}),
                                     positive("pi", spec.pi, {0.1, 0.1}));
}

}  // namespace bsur
