// Independent cells, with fixed or beta-distributed probabilities.
#include "numeric/require.hpp"
#include "selection/independent.hpp"

namespace bsur {
namespace {

/// Each predictor's probability is integrated out.
class RowBetaPrior final : public SelectionPrior {
 public:
  RowBetaPrior(int p, int s, double a, double b, Random& /*random*/)
      : SelectionPrior(p, s), a_(a), b_(b) {
    for (int mates = 0; mates < s; ++mates) {
      odds_.push_back(static_cast<float>(std::log((a + mates) / (b + (s - 1 - mates)))));
    }
  }

  void log_odds(Indices predictors, int response, float* out) const override {
    for (const int j : predictors) *out++ = odds_[row_size(j) == 0 ? 0 : row_mates({j, response})];
  }

  [[nodiscard]] bool ties_rows() const override { return true; }

  [[nodiscard]] double pair_log_bonus() const override { return odds_.at(1) - odds_.at(0); }

  std::pair<Vec, double> propensities(Random& random) const override {
    Vec draws(p_);
    for (int j = 0; j < p_; ++j) draws[j] = random.beta(a_ + row_size(j), b_ + (s_ - row_size(j)));
    return {draws, a_ / (a_ + b_)};
  }

 private:
  double a_;
  double b_;
  std::vector<float> odds_;  ///< By the number of other included cells in the row.
};

class SharedBetaPrior final : public SelectionPrior {
 public:
  SharedBetaPrior(int p, int s, double a, double b, Random& random)
      : SelectionPrior(p, s),
        a_(a),
        b_(b),
        probability_(expit(random.normal() - std::log(default_odds_against(p)))) {}

  void log_odds(Indices predictors, int /*response*/, float* out) const override {
    std::fill_n(out, predictors.size(), static_cast<float>(logit(probability_)));
  }

  void update(Random& random) override {
    const auto included = static_cast<double>(size());
    probability_ = random.beta(a_ + included, b_ + ((static_cast<double>(p_) * s_) - included));
  }

  void read(Readings& out) const override { out.push_back({"omega", -1, probability_, true}); }

  void transfer(Archive& io) override {
    SelectionPrior::transfer(io);
    io(probability_);
  }

 private:
  double a_;
  double b_;
  double probability_;
};

}  // namespace

SelectionPriors make_priors(const Bernoulli& spec, int p, int s, std::span<Random> chains) {
  const auto given = std::ssize(spec.prob);
  require(given == 1 || given == p || given == Index{p} * s, "prob has ", given,
          " entries; give one, one per predictor (", p, ") or one per cell (", p, " x ", s, ")");
  auto odds = std::make_shared<std::vector<float>>();
  for (const double prob : spec.prob) {
    require(prob >= 0 && prob <= 1, "prob must lie between 0 and 1, not ", prob);
    odds->push_back(to_log_odds(prob));
  }
  if (given == 1) odds->assign(p, float{odds->front()});
  return one_per_chain<IndependentPrior>(chains, p, s, odds);
}

SelectionPriors make_priors(const BetaBernoulli& spec, int p, int s, std::span<Random> chains) {
  const double a = positive("a", spec.a.value_or(spec.shared ? 1 : 0.1));
  const double b = spec.b ? positive("b", *spec.b) : a * default_odds_against(p);
  if (spec.shared) return one_per_chain<SharedBetaPrior>(chains, p, s, a, b);
  return one_per_chain<RowBetaPrior>(chains, p, s, a, b);
}

}  // namespace bsur
