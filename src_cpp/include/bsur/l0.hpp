// Best-subset regression of one response, with an L0 penalty for each block of predictors.
//
// The score of a model M, which always has an intercept, is
// (n / 2) log(RSS / n) + the sum over its predictors of their blocks' penalties.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "bsur/data.hpp"

namespace bsur {

/// Block b has p_b predictors, of which a pilot sample expects s_b to be active.
enum class PenaltyRule : std::uint8_t {
  adaptive,  ///< log(p_b - s_b) + log(n) / 2
  eb,        ///< log(p_b / s_b - 1) + log(n) / 2
  bic,       ///< log(n) / 2
  ebic,      ///< log(n) / 2, and the score gains log C(p, |M|)
};

/// A rule, or one number per block.
using Penalty = std::variant<PenaltyRule, std::vector<double>>;

/// Overrides of how the work is done. The score and the pilot's distribution stay the same.
struct L0Effort {
  int enumerated = 15;        ///< Up to this many predictors, every model is scored.
  std::optional<int> window;  ///< The most candidates that are examined together.
  int sweeps = 1000;          ///< The length of the pilot sample.
};

struct L0Options {
  Penalty penalty = PenaltyRule::adaptive;
  std::optional<Index> max_size;  ///< The cap on |M|; empty for min(n / 2, 2 n / log p).
  std::uint64_t seed = 0;
  L0Effort effort;
  /// Called on the calling thread about ten times a second. Returning false throws Cancelled.
  std::function<bool()> keep_going;
};

struct L0Block {
  Index predictors = 0;
  Index selected = 0;
  double expected = 0;  ///< s_b; NaN if the penalty needed no pilot.
  double penalty = 0;
  /// The least coefficient that selection can be expected to find, for a predictor and noise of
  /// unit standard deviation.
  double smallest_signal = 0;
};

struct L0Result {
  std::vector<Index> support;  ///< The selected predictors, in order.
  std::vector<double> coef;    ///< Least squares in the caller's units; 0 outside the support.
  double intercept = 0;
  double noise_sd = 0;  ///< From the residuals, on n - 1 - |M| degrees of freedom.
  double score = 0;
  std::vector<L0Block> blocks;
  std::vector<double> pilot_pip;  ///< Inclusion probabilities; empty if there was no pilot.
  Index max_size = 0;
  bool at_cap = false;       ///< The cap is reached and leaves predictors out.
  bool perfect_fit = false;  ///< The residuals are too small to tell from rounding errors.
};

/// `blocks` gives each predictor's block, numbered from 0 without gaps. `data` holds the
/// predictors and one response without missing values; of the rest, only sample names.
BSUR_API L0Result block_l0(Data data, const std::vector<int>& blocks,
                           const L0Options& options = {});

}  // namespace bsur
