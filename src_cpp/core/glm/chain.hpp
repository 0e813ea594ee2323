// One chain of a binomial or Poisson fit.
//
// A step sweeps one part of the columns under the surrogate, with every coefficient in the model
// integrated out. That is reversible for the surrogate's posterior, so accepting it by the ratio of
// the surrogate's errors leaves the true posterior invariant.
//
// Where the surrogate is poor such long steps would be refused. So each step first draws
// pseudo-data z ~ N(eta, 1 / ((stiffness - 1) * weights)) and conditions on them, which keeps the
// proposal near the present state and does not change the acceptance ratio.
#pragma once

#include "glm/surrogate.hpp"
#include "moves/line.hpp"
#include "run/record.hpp"

namespace bsur {

class GlmChain {
 public:
  enum class Mode : std::uint8_t {
    approach,  ///< Accepts every step, which finds the posterior as Newton's method would.
    tune,      ///< Adapts the stiffness.
    sample,
  };

  /// `problem` must outlive it.
  GlmChain(const GlmProblem& problem, const Model& model, std::unique_ptr<SelectionPrior> prior,
           Random random, int chains);

  /// Drops what has been recorded.
  void forget();

  void advance(const Surrogate& surrogate, Mode mode, Index iterations, const Workers& workers);

  [[nodiscard]] const Record& record() const { return record_; }
  [[nodiscard]] Readings readings() const;
  [[nodiscard]] SelectionPrior& prior() const { return *prior_; }

  /// Of the linear predictor over the recorded iterations.
  [[nodiscard]] Eigen::ArrayXd mean_predictor() const {
    return eta_sum_ / static_cast<double>(record_.iterations);
  }

 private:
  /// Returns whether the proposal was accepted.
  bool step(const Surrogate& surrogate, int part, bool always_accept);

  double draw_stiffness();

  /// Fills the members that describe the block, and returns the number of its free places.
  int lay_out(const Surrogate& surrogate, int part, double stiffness);

  /// Flips the cells of the predictors among these effects.
  void flip(const Effects& effects);

  [[nodiscard]] Effects predictor_effects() const;
  void update_priors();
  void observe(Eigen::ArrayXf& inclusion, Mat& traces);

  const GlmProblem* problem_;
  int chains_;
  Random random_;
  std::unique_ptr<SelectionPrior> prior_;
  Slab slab_;
  Effects effects_;  ///< Rows are the problem's columns, so the terms are among them.
  Eigen::ArrayXd eta_;
  double error_ = 0;  ///< The surrogate's at `eta_`.
  double log_stiffness_ = 0;
  Record record_;
  Eigen::ArrayXd eta_sum_;

  std::vector<int> columns_;  ///< By place in the block.
  Mat gram_;
  Vec squares_;
  Vec scores_;
  int capacity_ = 1;
  Line line_{1};
};

}  // namespace bsur
