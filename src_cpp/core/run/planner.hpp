// Chooses the plan from what the chains found in the last window of warm-up.
#pragma once

#include "bsur/sampler.hpp"
#include "run/row_planner.hpp"

namespace bsur {

class Planner {
 public:
  Planner(const Layout& layout, const CovariancePrior& covariance)
      : panel_size_(layout.panel_size),
        block_size_(block_size(layout)),
        covariance_(covariance),
        rows_(covariance.has_marginal()) {}

  static int block_size(const Layout& layout) {
    return static_cast<int>(layout.block_size.value_or(256));
  }
  static constexpr int largest_panel = 4096;

  /// Equal effort everywhere.
  [[nodiscard]] Plan first(const Problem& problem, const LatentModel& latent) const;

  Plan next(const Problem& problem, const LatentModel& latent, const Plan& last,
            const Review& review, Workers& workers);

  void transfer(Archive& io) {
    io(uncertainty_, pair_uncertainty_, rows_, searched_, proxies_, share_);
  }

 private:
  void weigh_predictors(const Problem& problem, const Review& review, Workers& workers);
  /// Returns the panel's Gram matrix.
  Mat choose_panel(const Problem& problem, const Costs& costs, Workers& workers, Plan& plan) const;
  void choose_graph_effort(const Problem& problem, const Costs& costs, const Plan& last,
                           const Review& review, Plan& plan);

  std::optional<Index> panel_size_;
  int block_size_;
  const CovariancePrior& covariance_;
  Vec uncertainty_;       ///< Per predictor: about the variance that one visit adds.
  Vec pair_uncertainty_;  ///< The same per pair of responses.
  RowPlanner rows_;
  std::vector<std::uint8_t> searched_;        ///< Per predictor: whether its proxies are known.
  std::vector<std::pair<int, int>> proxies_;  ///< A predictor, and a proxy in another block.
  double share_ = 0.2;                        ///< Time for the graph, over time for all else.
};

}  // namespace bsur
