// The moves that need the residuals row by row: they redraw the latent terms.
//
// Every other move conditions on these terms. Where a term can stand in for a predictor or an edge,
// that would hold the predictor or edge in place, so those also get moves that integrate it out.
#pragma once

#include "latent/model.hpp"
#include "moves/line.hpp"

namespace bsur {

class LatentMoves {
 public:
  /// Redraws the graph and the precision, given U'U.
  using CovarianceStep = std::function<void(const ResidualProducts&)>;

  /// `residuals` is U. It, `effects` and `state` are kept in step.
  LatentMoves(const Problem& problem, const LatentModel& model, LatentState& state, Mat& residuals,
              Effects& effects, const Context& context, Line& line)
      : problem_(problem),
        model_(model),
        state_(state),
        residuals_(residuals),
        effects_(effects),
        context_(context),
        line_(line) {}

  /// Redraws all terms, and the effects in `panel` that they could stand in for.
  void update(const Panel& panel, const Workers& workers);

  /// Alternates `step` with new values for a response's gaps, of which it draws only the products.
  void update_covariance(int response, int steps, const CovarianceStep& step);

 private:
  void impute_rows();
  void update_use(int index, const Panel* panel);
  void select(int index, const Panel& panel, Vec& z, Vec& b);
  void update_variance(int index, const Vec& b);
  [[nodiscard]] Vec ratios(int index, double variance) const;

  const Problem& problem_;
  const LatentModel& model_;
  LatentState& state_;
  Mat& residuals_;
  Effects& effects_;
  const Context& context_;
  Line& line_;
};

}  // namespace bsur
