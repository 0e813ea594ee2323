// Vector kernels that turn scores into odds. Single precision suffices after the subtractions.
#pragma once

#include "numeric/linalg.hpp"

namespace bsur {

/// Candidates for one effect with prior variance `variance`. Arrays are read to padded(count).
struct Candidates {
  const double* scores;
  const double* informations;
  const float* log_odds;
  double variance;
  int count;
};

using Lanes = Eigen::Array<float, lanes, 1>;

/// exp, with exact zeros in place of results that would turn into slow subnormal numbers.
inline Lanes exp_or_zero(const Lanes& x) {
  Lanes result = x.max(-60.F).min(70.F).exp();
#pragma omp simd
  for (int i = 0; i < lanes; ++i) result[i] = x[i] > -60.F ? result[i] : 0.F;
  return result;
}

/// The probability of each candidate being in rather than out.
inline void inclusion_probabilities(const Candidates& c, float* out) {
  for (int at = 0; at < c.count; at += lanes) {
    Lanes exponent;
    Lanes shrink;
#pragma omp simd
    for (int i = 0; i < lanes; ++i) {
      const double score = c.scores[at + i];
      const auto gain = static_cast<float>(0.5 * c.variance * score * score);
      const auto excess = static_cast<float>(c.variance * c.informations[at + i]);
      shrink[i] = 1 / (1 + std::clamp(excess, 0.F, 1e30F));
      exponent[i] = c.log_odds[at + i] + std::min(1e20F, gain * shrink[i]);
    }
    const Lanes odds = exp_or_zero(exponent) * shrink.sqrt();
    Eigen::Map<Lanes>(out + at) = odds / (1 + odds);
  }
}

/// Turns log weights into weights of which the largest is 1, and returns the log of the divisor.
/// Entries from `count` to padded(count) become 0.
inline double relative_weights(const double* log_weights, int count, float* out) {
  const double top = Eigen::Map<const Vec>(log_weights, count).maxCoeff();
  for (int at = 0; at < count; at += lanes) {
    Lanes exponent;
#pragma omp simd
    for (int i = 0; i < lanes; ++i) {
      exponent[i] = at + i < count ? static_cast<float>(log_weights[at + i] - top) : -100.F;
    }
    Eigen::Map<Lanes>(out + at) = exp_or_zero(exponent);
  }
  return top;
}

}  // namespace bsur
