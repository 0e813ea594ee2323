// The coefficient seam: the prior variance of an included effect.
//
// An effect is N(0, variance * scale of its component). Effects enter and leave the model through
// component 0, so that a sweep costs the same for a mixture as for one normal.
#pragma once

#include <array>

#include "data/residuals.hpp"
#include "numeric/monitor.hpp"
#include "numeric/random.hpp"
#include "numeric/require.hpp"

namespace bsur {

class Slab {
 public:
  Slab(const std::optional<Hyperparameters>& normal, double samples, Random& random)
      : prior_(positive("slab", normal, {1, 0.02 + (6 / samples)})),
        components_(normal ? 1 : most_components),
        log_entry_share_(normal ? 0 : std::log(shares[0])),
        variance_(prior_.second / prior_.first * std::exp(random.normal())) {}

  [[nodiscard]] double variance(int component) const { return variance_ * scales[component]; }

  /// The log prior probability of component 0.
  [[nodiscard]] double log_entry_share() const { return log_entry_share_; }

  void draw_component(Effect& effect, Random& random) const {
    if (components_ == 1) return;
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
    for (const Effect& e : effects) squares += e.value * e.value / scales[e.component];
    const double shape = prior_.first + (length(effects) / 2.0);
    variance_ = std::clamp((prior_.second + (squares / 2)) / random.gamma(shape), 1e-70, 1e70);
  }

  void read(Readings& out) const { out.push_back({"slab_variance", -1, variance_, true}); }

 private:
  static constexpr int most_components = 3;
  static constexpr std::array<double, most_components> scales{1, 16, 256};
  static constexpr std::array<double, most_components> shares{0.95, 0.04, 0.01};

  Hyperparameters prior_;
  int components_;
  double log_entry_share_;
  double variance_;
};

}  // namespace bsur
