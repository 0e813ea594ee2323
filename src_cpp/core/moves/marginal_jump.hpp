// A pattern jump with the residual covariance integrated out.
//
// The covariance adapts to a large effect being in or out, and then holds it there. Here the jump
// runs under a fixed stand-in, and a second acceptance step trades that for the marginal
// likelihood.
#pragma once

#include "covariance/prior.hpp"
#include "moves/pattern_jump.hpp"

namespace bsur {

class MarginalJump {
 public:
  /// `plan` gives the stand-in, and must outlive the move.
  explicit MarginalJump(const JumpPlan& plan);

  /// The log odds per cell by which the stand-in errs for a row with these posterior means. Nothing
  /// if the row is not large enough to move the covariance, or does not come and go.
  static std::optional<double> tilt(const JumpPlan& plan, const Vec& pip, const Vec& coef,
                                    double squares, double samples);

  /// Needs `products` to match the block, and keeps it so. Returns whether the row has moved: the
  /// precision must then be redrawn before anything uses it.
  bool update(BlockState& state, int place, Indices leads, double tilt, Residuals& residuals,
              ResidualProducts& products, CovarianceState& covariance, const Context& context);

 private:
  const JumpPlan& plan_;
  Precision stand_in_;
  PatternJump jump_;
  ResidualProducts before_;
  std::vector<std::uint8_t> row_;
};

}  // namespace bsur
