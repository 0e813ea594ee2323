// The conditional of a hotspot propensity pi given its row, and a proposal that is close to it.
#pragma once

#include "bsur/model.hpp"
#include "numeric/linalg.hpp"
#include "numeric/random.hpp"

namespace bsur {

/// With x = scale * |value|, the sum of log max(0, 1 - x) over positive values and of log min(1, 1
/// / x) over negative ones, which mark included cells. Logarithms are taken only to avoid
/// underflow.
inline double log_clipped_product(const Vec& values, double scale) {
  using Run = Eigen::Array<double, lanes, 1>;
  constexpr Index together = Index{16} * lanes;
  double log_sum = 0;
  double product = 1;
  for (Index begin = 0; begin < values.size(); begin += together) {
    Run out = Run::Ones();
    Run in = Run::Ones();
    for (Index at = begin; at < std::min(values.size(), begin + together); at += lanes) {
      const Run x = -scale * values.segment<lanes>(at).array();
      out *= (1 + x).max(0.0).min(1.0);
      in *= x.max(1.0);
    }
    const Run parts = out / in;
    const double next = product * parts.prod();
    if (next > 1e-250) {
      product = next;
    } else {
      log_sum += parts.log().sum() + std::log(std::exchange(product, 1));
    }
  }
  return log_sum + std::log(product);
}

class RowPropensity {
 public:
  RowPropensity(int responses, Hyperparameters prior)
      : prior_(prior), signed_o_(Vec::Zero(padded(responses))) {}

  /// Refers to a row with these cells. `total` is the sum of `o`.
  void load(const Eigen::Ref<const Vec>& o, const Eigen::Ref<const Vec>& log_o, double total,
            Indices included) {
    signed_o_.head(o.size()) = o;
    total_ = total;
    shape_ = prior_.first + length(included);
    crowded_ = length(included) > 1 && 8 * length(included) > o.size();
    log_mass_ = 0;
    for (const int k : included) {
      signed_o_[k] = -o[k];
      total -= o[k];
      log_mass_ += log_o[k];
    }
    rate_ = prior_.second + std::max(total, 0.0);
  }

  /// With exp(-o pi) in place of 1 - o pi and no clip, pi would be Gamma(shape, rate).
  [[nodiscard]] double rate() const { return rate_; }

  /// log p(row | pi), without the factors o_k pi of the included cells.
  [[nodiscard]] double log_remainder(double pi) const { return log_clipped_product(signed_o_, pi); }

  /// log p(row | pi), without the factor pi of each included cell.
  [[nodiscard]] double log_likelihood(double pi) const { return log_mass_ + log_remainder(pi); }

  /// The log density of log pi, up to a constant.
  [[nodiscard]] double log_density(double pi) const {
    return (shape_ * std::log(pi)) - (prior_.second * pi) + log_remainder(pi);
  }

  /// Returns the log of p(row, pi) over the proposal's density, up to a constant that is the same
  /// for all rows. With `random`, pi is first drawn from the proposal.
  double weigh(double& pi, Random* random) const {
    if (crowded_) return weigh_on_grid(pi, random);
    if (random != nullptr) pi = random->gamma(shape_) / rate_;
    return log_mass_ + log_gamma(shape_) - (shape_ * std::log(rate_)) + log_remainder(pi) +
           (pi * (rate_ - prior_.second));
  }

 private:
  /// In a crowded row the clip matters, and the proposal is a histogram of log pi. A pi outside it
  /// has infinite weight, so it is never left by a move that could not come back.
  double weigh_on_grid(double& pi, Random* random) const {
    constexpr int bins = 10;
    const double ceiling = -std::log(std::max(signed_o_.maxCoeff(), 1e-300));
    const double guess = std::min(std::log(shape_ / (prior_.second + total_)), ceiling);
    const double reach = 3 / std::sqrt(shape_);
    const double low = guess - reach;
    const double width = (std::min(guess + reach + 0.7, ceiling) - low) / bins;
    Eigen::Array<double, bins, 1> heights;
    for (int b = 0; b < bins; ++b) heights[b] = log_density(std::exp(low + ((b + 0.5) * width)));
    heights = (heights - heights.maxCoeff()).max(-50.0).exp();
    const double total = heights.sum();
    if (random != nullptr) {
      const int bin = random->categorical(heights.data(), bins, total);
      pi = std::exp(low + ((bin + random->uniform()) * width));
    }
    const double place = (std::log(pi) - low) / width;
    if (!(place >= 0 && place < bins)) {
      return std::numeric_limits<double>::infinity() * (random == nullptr ? 1 : -1);
    }
    return log_mass_ + log_density(pi) + std::log(width * total / heights[static_cast<int>(place)]);
  }

  Hyperparameters prior_;
  Vec signed_o_;  ///< Negative for included cells.
  double total_ = 0;
  double shape_ = 0;
  double rate_ = 0;
  double log_mass_ = 0;
  bool crowded_ = false;
};

}  // namespace bsur
