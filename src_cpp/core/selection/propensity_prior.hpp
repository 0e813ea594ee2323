// Priors that include cell (j, k) with probability min(1, o_jk pi_j), where pi_j is a gamma
// distributed propensity. A subclass supplies the rates o.
//
// With exp(-o pi) in place of 1 - o pi and no clip, pi_j given its row would be gamma distributed
// and could be integrated out. That approximation makes the proposals; acceptance corrects it.
#pragma once

#include "selection/prior.hpp"
#include "selection/propensity.hpp"

namespace bsur {

constexpr Hyperparameters default_propensity{0.05, 0.05};

class PropensityPrior : public SelectionPrior {
 public:
  void log_odds(Indices predictors, int response, float* out) const final;
  void row_log_odds(int predictor, float* out) const final;
  [[nodiscard]] bool ties_rows() const final { return true; }
  [[nodiscard]] double pair_log_bonus() const final { return std::log1p(1 / pi_prior_.first); }
  bool try_flips(std::span<const Cell> cells, double log_rest, Random& random) final;
  bool try_row_move(int from, int to, Indices responses, double log_rest, Random& random) final;
  bool update_row(int predictor, Random& random) final;
  [[nodiscard]] double row_parameter(int predictor) const final { return pi_[predictor]; }
  void set_row_parameter(int predictor, double value) final { pi_[predictor] = value; }

  std::pair<Vec, double> propensities(Random& /*random*/) const final {
    return {pi_.head(p_), pi_prior_.first / pi_prior_.second};
  }

  void transfer(Archive& io) override {
    SelectionPrior::transfer(io);
    io(pi_, turn_, rates_);
    if (io.reading()) set_rates(Mat(rates_));
  }

 protected:
  PropensityPrior(int p, int s, Hyperparameters pi)
      : SelectionPrior(p, s), pi_prior_(pi), pi_(Vec::Zero(padded(p))), row_(s, pi) {}

  /// Takes responses x predictors, or one column for all predictors.
  void set_rates(const ConstMatRef& rates);

  /// Sets the first rates, and draws propensities that suit an empty model.
  void start(const ConstMatRef& rates, Random& random);

  void update_propensities(Random& random);

  Hyperparameters pi_prior_;
  Vec pi_;  ///< Padded with zeros.

 private:
  [[nodiscard]] bool exchangeable() const { return rates_.cols() == 1; }
  [[nodiscard]] int column(int predictor) const { return exchangeable() ? 0 : predictor; }
  [[nodiscard]] float given_pi(Cell cell) const;
  const RowPropensity& load_row(int j);
  void update_pi(int j, Random& random);

  Mat rates_;
  Mat log_rates_;
  Eigen::MatrixXf lone_odds_;  ///< Of a cell in an otherwise empty row.
  Vec totals_;                 ///< This and the next are sums over each column of the rates.
  Vec square_totals_;
  int turn_ = 0;

  RowPropensity row_;
  std::vector<std::pair<int, double>> redrawn_;
  std::vector<int> listed_;
};

}  // namespace bsur
