// The hotspot prior: cell (j, k) is included with probability min(1, o_k pi_j).
//
// With exp(-o pi) in place of 1 - o pi and no clip, pi_j given its row would be gamma distributed
// and could be integrated out. That approximation makes the proposals; acceptance corrects it.
#include "numeric/require.hpp"
#include "selection/prior.hpp"
#include "selection/propensity.hpp"

namespace bsur {
namespace {

/// By default b in o_k ~ Beta(a, b) is learned, as `least` plus an exponential. Responses then
/// share their evidence on how dense the model is, and pure noise leaves it nearly empty.
struct Pooling {
  double least;
  double mean_excess;
};

class HotspotPrior final : public SelectionPrior {
 public:
  HotspotPrior(int p, int s, Hyperparameters o, std::optional<Pooling> pooling, Hyperparameters pi,
               Random& random)
      : SelectionPrior(p, s),
        o_prior_(o),
        pooling_(pooling),
        pi_prior_(pi),
        o_(s),
        pi_(Vec::Zero(padded(p))),
        members_(s),
        row_(s, pi) {
    for (double& entry : o_) entry = expit(random.normal() - std::log(default_odds_against(p)));
    summarize_o();
    for (double& entry : pi_.head(p)) {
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

  void row_log_odds(int predictor, float* out) const override {
    if (row_size(predictor) == 0) {
      std::copy(lone_odds_.begin(), lone_odds_.end(), out);
      return;
    }
    const double pi = pi_[predictor];
    const double* const o = o_.data();
    std::fill(out + s_, out + padded(s_), 1);
#pragma omp simd
    for (int k = 0; k < s_; ++k)
      out[k] = static_cast<float>(o[k] * pi / std::max(1 - (o[k] * pi), 1e-30));
    Eigen::Map<Eigen::ArrayXf> odds(out, padded(s_));
    odds = odds.max(1e-37F).log();
#pragma omp simd
    for (int k = 0; k < s_; ++k) out[k] = o[k] * pi >= 1 ? certain : out[k];
    if (row_size(predictor) > 1) return;
    const auto lone = std::find(row(predictor), row(predictor) + s_, 1) - row(predictor);
    out[lone] = lone_odds_[lone];
  }

  [[nodiscard]] bool ties_rows() const override { return true; }

  [[nodiscard]] double pair_log_bonus() const override { return std::log1p(1 / pi_prior_.first); }

  bool try_flips(std::span<const Cell> cells, double log_rest, Random& random) override {
    redrawn_.clear();
    for (std::size_t first = 0, last = 0; first < cells.size(); first = last) {
      const int j = cells[first].predictor;
      int untouched = row_size(j);
      for (; last < cells.size() && cells[last].predictor == j; ++last) {
        untouched -= static_cast<int>(has(cells[last]));
      }
      const auto in_row = cells.subspan(first, last - first);
      if (untouched > 0) {
        for (const Cell cell : in_row) {
          log_rest += has(cell) ? -given_pi(cell) : given_pi(cell);
          flip(cell);
        }
        continue;
      }
      log_rest -= load_row(j).weigh(pi_[j], nullptr);
      for (const Cell cell : in_row) flip(cell);
      log_rest += load_row(j).weigh(redrawn_.emplace_back(j, 0).second, &random);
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

  bool update_row(int predictor, Random& random) override {
    update_pi(predictor, random);
    return row_size(predictor) > 0;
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
    if (pooling_) pool(random);
    summarize_o();
  }

  void read(Readings& out) const override {
    if (pooling_) out.push_back({"o_b", -1, o_prior_.second, true});
    for (int k = 0; k < s_; ++k) out.push_back({"o", k, o_[k], true});
  }

  std::pair<Vec, double> propensities(Random& /*random*/) const override {
    return {pi_.head(p_), pi_prior_.first / pi_prior_.second};
  }

 private:
  [[nodiscard]] float given_pi(Cell cell) const {
    const double probability = o_[cell.response] * pi_[cell.predictor];
    if (probability >= 1) return certain;
    return std::max(-certain, std::log(static_cast<float>(probability / (1 - probability))));
  }

  const RowPropensity& load_row(int j) {
    list_row(j, listed_);
    row_.load(o_, log_o_, total_, listed_);
    return row_;
  }

  void update_pi(int j, Random& random) {
    const double pi = pi_[j];
    const double shape = pi_prior_.first + row_size(j);
    if (row_size(j) > 1) {  // Near the clip the gamma proposal is a poor guide.
      load_row(j);
      pi_[j] *= std::exp(random.slice(2 / std::sqrt(shape), [&](double step) {
        return row_.log_density(pi * std::exp(step));
      }));
      return;
    }
    const double rate = row_size(j) == 0 ? pi_prior_.second + total_ : load_row(j).rate();
    const double next = random.gamma(shape) / rate;
    const double u = random.uniform();
    // The ratio is at least 1 - pi^2 sum(o^2), which nearly always settles it.
    if (u >= 1 - (next * next * square_total_)) {
      load_row(j);
      const double log_ratio = (rate - pi_prior_.second) * (next - pi);
      if (!(std::log(u) < log_ratio + row_.log_remainder(next) - row_.log_remainder(pi))) return;
    }
    pi_[j] = next;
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

  void summarize_o() {
    const auto [a, b] = pi_prior_;
    total_ = o_.sum();
    square_total_ = o_.squaredNorm();
    log_o_ = o_.array().log();
    const auto rate = b + (total_ - o_.array()).max(0.0);
    lone_odds_ =
        (log_o_.array() + std::log(a) + (a * std::log(b + total_)) - ((a + 1) * rate.log()))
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
  std::optional<Pooling> pooling_;
  Hyperparameters pi_prior_;
  Vec o_;
  Vec pi_;                                 ///< Padded with zeros.
  std::vector<std::vector<int>> members_;  ///< Each response's included predictors.
  int turn_ = 0;

  RowPropensity row_;
  Vec log_o_;
  Eigen::VectorXf lone_odds_;
  double total_ = 0;
  double square_total_ = 0;
  std::vector<std::pair<int, double>> redrawn_;
  std::vector<int> listed_;
};

}  // namespace

SelectionPriors make_priors(const Hotspot& spec, int p, int s, std::span<Random> chains) {
  constexpr double a = 3;
  const Pooling pooling{a * default_odds_against(p), a * ((5.0 * p) + 5)};
  return one_per_chain<HotspotPrior>(chains, p, s, positive("o", spec.o, {a, 2 * pooling.least}),
                                     spec.o ? std::nullopt : std::optional(pooling),
                                     positive("pi", spec.pi, {0.05, 0.05}));
}

}  // namespace bsur
