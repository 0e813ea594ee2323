// The coefficient seam: the prior variance of an included effect.
//
// An effect is N(0, variance * scale of its component). Effects enter and leave the model through
// component 0, so that a sweep costs the same for a mixture as for one normal. Treatments have
// a wide component of their own, whose variance is fixed.
#pragma once

#include <array>

#include "data/residuals.hpp"
#include "numeric/monitor.hpp"
#include "numeric/random.hpp"
#include "numeric/require.hpp"

namespace bsur {

class Slab {
 public:
  static constexpr int wide_component = 3;

  Slab(const std::optional<Hyperparameters>& normal, double samples, Random& random,
       WideSlab wide = {})
      : wide_{wide.predictors, positive("the wide slab's variance", wide.variance)},
        prior_(positive("slab", normal, {1, 0.02 + (6 / samples)})),
        components_(normal ? 1 : most_components),
        log_entry_share_(normal ? 0 : std::log(shares[0])),
        variance_(prior_.second / prior_.first * std::exp(random.normal())) {}

  [[nodiscard]] double variance(int component) const {
    return component == wide_component ? wide_.variance : variance_ * scales[component];
  }

  [[nodiscard]] bool has_wide() const { return wide_.predictors > 0; }

  /// Whether a predictor's effects always have the wide component.
  [[nodiscard]] bool is_wide(int predictor) const { return predictor < wide_.predictors; }

  /// The log prior probability of component 0.
  [[nodiscard]] double log_entry_share() const { return log_entry_share_; }

  void draw_component(Effect& effect, Random& random) const {
    if (components_ == 1 || effect.component == wide_component) return;
    const double half_square = effect.value * effect.value / (2 * variance_);
    std::array<double, most_components> weights{};
    double total = 0;
    for (int c = 0; c < components_; ++c) {
      const double fit = half_square * ((1 / scales.back()) - (1 / scales[c]));
      total += weights[c] = shares[c] / std::sqrt(scales[c]) * std::exp(fit);
    }
    effect.component = random.categorical(weights.data(), components_, total);
  }

  void update(const Effects& effects, Random& random) {
    double squares = 0;
    double shape = prior_.first;
    wide_squares_ = 0;
    for (const Effect& e : effects) {
      if (e.component == wide_component) {
        wide_squares_ += e.value * e.value;
      } else {
        squares += e.value * e.value / scales[e.component];
        shape += 0.5;
      }
    }
    variance_ = std::clamp((prior_.second + (squares / 2)) / random.gamma(shape), 1e-70, 1e70);
  }

  void read(Readings& out) const {
    out.push_back({"slab_variance", -1, variance_, true});
    if (has_wide()) out.push_back({"wide_norm", -1, std::sqrt(wide_squares_), false});
  }

  void transfer(auto& io) { io(wide_squares_, variance_); }

 private:
  static constexpr int most_components = 3;
  static constexpr std::array<double, most_components> scales{1, 16, 256};
  static constexpr std::array<double, most_components> shares{0.95, 0.04, 0.01};

  WideSlab wide_;
  double wide_squares_ = 0;  ///< Of the wide effects at the last update, for the diagnostics.
  Hyperparameters prior_;
  int components_;
  double log_entry_share_;
  double variance_;
};

}  // namespace bsur
