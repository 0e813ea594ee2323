// The networks, checked and standardised, and the priors of the regressions on them.
#pragma once

#include <array>

#include "bsur/network.hpp"
#include "data/columns.hpp"

namespace bsur {

/// Independent normal priors on the coefficients of one regression, the intercept first.
struct CoefficientPrior {
  Vec mean;
  Vec sd;
  bool fixed = false;              ///< At the mean.
  std::vector<std::string> names;  ///< Of the traces.
};

class PairDesign {
 public:
  enum Regression : std::uint8_t { probability, mean, scale, regressions };

  PairDesign(const Network& spec, const Columns& responses);

  [[nodiscard]] int responses() const { return responses_; }
  [[nodiscard]] int terms() const { return terms_; }

  /// Row l holds 1 and the networks' values for the pair (l, k). Rows of padding follow.
  [[nodiscard]] auto of(int k) const { return values_.middleCols(Index{k} * terms_, terms_); }

  [[nodiscard]] const CoefficientPrior& prior(int regression) const { return priors_[regression]; }

 private:
  /// Returns the largest absolute standardised value.
  double standardize(const ExternalNetwork& network, int term, const Columns& responses);

  void fix(Regression regression, const std::vector<double>& coefficients);

  int responses_;
  int terms_;
  Mat values_;
  std::array<CoefficientPrior, regressions> priors_;
};

}  // namespace bsur
