// What a fit returns. Everything is in the data's own units unless it says otherwise.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bsur/data.hpp"

namespace bsur {

/// An owned column-major matrix.
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<double> values;

  Matrix() = default;
  Matrix(Index rows, Index cols) : rows(rows), cols(cols), values(rows * cols) {}
  double& operator()(Index i, Index j) { return values[i + (rows * j)]; }
  double operator()(Index i, Index j) const { return values[i + (rows * j)]; }
};

/// Posterior means with the evidence that the chains agree on them.
struct Estimate {
  Matrix mean;
  Matrix mcse;  ///< Monte Carlo standard error.
  Matrix rhat;  ///< Split R-hat.
  Matrix ess;   ///< Effective sample size.
};

/// A sparse matrix per kept draw: draw d owns the entries from start[d] to start[d + 1].
struct SparseDraws {
  std::vector<std::int64_t> start{0};
  std::vector<std::int32_t> row;
  std::vector<std::int32_t> col;
  std::vector<double> value;
};

/// A scalar function of the state, at every kept draw. Hyperparameters are on the priors' scale.
struct Trace {
  std::string name;
  int response = -1;  ///< The response it belongs to, if any.
  std::vector<double> draws;
  double mean = 0;  ///< This and the next four use all draws, not only the kept ones.
  double sd = 0;
  double mcse = 0;
  double rhat = 0;
  double ess = 0;
};

/// Thinned draws, chain after chain, in bounded memory.
struct Draws {
  std::vector<std::int32_t> chain;
  SparseDraws coef;       ///< Predictors x responses.
  SparseDraws precision;  ///< Upper triangle of the inverse residual covariance.
  Matrix fixed;           ///< A column per draw: for each response, its intercept and covariates.
  Matrix random;  ///< A column per draw: for each response, the levels of the random effects.
};

/// Hyperparameters that were estimated by empirical Bayes. The posterior conditions on them.
struct Estimated {
  std::string name;
  std::vector<double> estimate;
  Matrix covariance;
  std::vector<double> gradient;  ///< Of the log marginal likelihood, at the estimate.
  bool settled = true;           ///< False if the draws show that the estimate is still far off.
};

enum class Stop : std::uint8_t { tolerance, draws, budget, time, cancelled };

struct Result {
  Estimate pip;        ///< Predictors x responses.
  Estimate edge_prob;  ///< Responses x responses.
  Matrix coef;         ///< Predictors x responses, averaged over models.
  Matrix coef_sd;
  Matrix fixed;   ///< (1 + covariates) x responses; the intercepts come first.
  Matrix random;  ///< The levels or columns of all random effects, in order, x responses.
  Matrix covariance;
  Matrix partial_corr;
  /// Predictors x 3: mean, sd and probability above its prior mean, for the hotspot prior's pi or
  /// the beta-Bernoulli prior's omega. No rows under other priors.
  Matrix propensity;
  std::vector<Trace> traces;
  std::vector<Estimated> estimated;
  Draws draws;

  bool converged = false;
  Stop stop = Stop::tolerance;
  double tolerance = 0;
  Index tune = 0;         ///< Warm-up iterations per chain.
  Index iterations = 0;   ///< Iterations per chain behind the estimates.
  bool warmed_up = true;  ///< False if the run was stopped in warm-up, whose draws then stand in.
};

}  // namespace bsur
