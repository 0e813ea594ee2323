#include "glm/outcome.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

/// Beyond these, rounding errors would show in ratios of likelihoods.
constexpr double largest_count = 1e10;
constexpr double largest_offset = 100;

constexpr double flat_predictor = 15;

}  // namespace

Outcome::Outcome(const Tables& tables, const Likelihood& likelihood)
    : binary_(likelihood.family == Family::binomial) {
  require(tables.responses.cols() == 1, "a binomial or Poisson fit takes one response, not ",
          tables.responses.cols());
  values_ = tables.responses.read_all().col(0);
  tables.samples.require_finite(tables.responses, 0, 0, values_.matrix());
  const Index n = values_.size();
  const std::vector<double>& offset = likelihood.offset;
  require(offset.empty() || std::ssize(offset) == n, "there are ", offset.size(), " offsets for ",
          n, " rows");
  baseline_.setZero(n);
  std::ranges::copy(offset, baseline_.begin());
  const std::string name = tables.responses.describe(0);
  for (Index i = 0; i < n; ++i) {
    const double y = values_[i];
    if (y < 0 || y > (binary_ ? 1 : largest_count) || y != std::floor(y)) {
      throw InputError(message(name,
                               binary_ ? " must be 0 or 1 for the binomial family"
                                       : " must be a count (0 to 1e10) for the Poisson family",
                               ", but ", tables.samples.describe(i), " has ", y));
    }
    if (!(std::abs(baseline_[i]) <= largest_offset)) {
      throw InputError(message("the offset is on the scale of the link, from -100 to 100, but ",
                               tables.samples.describe(i), " has ", baseline_[i],
                               ": for an exposure, give its logarithm"));
    }
  }
  const double average = values_.mean();
  require(average > 0 && !(binary_ && average == 1), name, " is constant");
  baseline_ +=
      binary_ ? logit(average) - baseline_.mean() : std::log(average / baseline_.exp().mean());
}

double Outcome::information() const {
  const double average = values_.mean();
  return values_.sum() * (binary_ ? 1 - average : 1);
}

Eigen::ArrayXd Outcome::cumulant(const Eigen::ArrayXd& eta) const {
  if (binary_) return eta.max(0.0) + (1 + (-eta.abs()).exp()).log();
  return eta.exp();
}

Eigen::ArrayXd Outcome::mean(const Eigen::ArrayXd& eta) const {
  if (binary_) return 1 / (1 + (-eta).exp());
  return eta.exp();
}

Eigen::ArrayXd Outcome::variance(const Eigen::ArrayXd& mean) const {
  if (binary_) return mean * (1 - mean);
  return mean;
}

Eigen::ArrayXd Outcome::first_guess() const {
  if (binary_) return (2 * values_) - 1;
  return (values_ + 0.5).log();
}

Eigen::ArrayXd Outcome::bounded(const Eigen::ArrayXd& eta) const {
  return eta.max(-flat_predictor).min(binary_ ? flat_predictor : std::log(values_.maxCoeff()) + 2);
}

}  // namespace bsur
