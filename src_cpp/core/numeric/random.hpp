// One random stream per chain. The distributions of <random> differ between standard libraries.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

namespace bsur {

/// The SplitMix64 finaliser: nearby inputs give unrelated outputs.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) {
    std::uint64_t word = scramble(scramble(seed) + stream);
    for (std::uint64_t& entry : state_) entry = word = scramble(word);
  }

  /// The xoshiro256++ generator of Blackman and Vigna.
  std::uint64_t bits() {
    const auto [a, b, c, d] = state_;
    state_ = {a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), std::rotl(b ^ d, 45)};
    return std::rotl(a + d, 23) + a;
  }

  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }

  int below(int count) { return static_cast<int>(uniform() * count); }

  /// True with probability min(1, exp(log_ratio)); false for NaN. It always spends a uniform, so
  /// that rounding in a ratio of 1 does not shift the stream.
  bool accept(double log_ratio) {
    const double u = uniform();
    return u < 1 + log_ratio || std::log(u) < log_ratio;
  }

  /// Marsaglia's polar method, which yields two draws at a time.
  double normal() {
    if (std::exchange(has_spare_, false)) return spare_;
    while (true) {
      const double x = (2 * uniform()) - 1;
      const double y = (2 * uniform()) - 1;
      const double radius = (x * x) + (y * y);
      if (radius >= 1) continue;
      const double scale = std::sqrt(-2 * std::log(radius) / radius);
      spare_ = y * scale;
      has_spare_ = true;
      return x * scale;
    }
  }

  /// Rate 1, by the method of Marsaglia and Tsang. Never 0, which small shapes would round to.
  double gamma(double shape) {
    if (shape < 1) {
      const double shrink = std::exp(std::log(uniform()) / shape);
      return std::max(smallest, gamma(shape + 1) * shrink);
    }
    const double mode = shape - (1. / 3);
    const double spread = 1 / std::sqrt(9 * mode);
    while (true) {
      const double z = normal();
      const double root = 1 + (spread * z);
      if (root <= 0) continue;
      const double cube = root * root * root;
      const double u = uniform();
      if (u < 1 - (0.0331 * z * z * z * z) ||
          std::log(u) < (0.5 * z * z) + (mode * (1 - cube + std::log(cube)))) {
        return mode * cube;
      }
    }
  }

  /// Strictly between 0 and 1.
  double beta(double a, double b) {
    const double x = gamma(a);
    return std::clamp(x / (x + gamma(b)), smallest, 1 - 0x1p-53);
  }

  /// A step from 0 that leaves `log_density` invariant: Neal's slice sampler, with one interval.
  template <typename LogDensity>
  double slice(double width, LogDensity log_density) {
    const double level = log_density(0.0) + std::log(uniform());
    double low = -2 * width * uniform();
    double high = low + (2 * width);
    for (int tries = 0; tries < 100; ++tries) {
      const double step = low + ((high - low) * uniform());
      if (log_density(step) > level) return step;
      (step < 0 ? low : high) = step;
    }
    return 0;
  }

  /// An index with probability weights[index] / total.
  template <typename Weight>
  int categorical(const Weight* weights, int count, double total) {
    double left = uniform() * total;
    int last = 0;
    for (int i = 0; i < count && left > 0; ++i) {
      if (weights[i] > 0) last = i;
      left -= weights[i];
    }
    return last;
  }

  template <typename Container>
  void shuffle(Container& items) {
    for (auto i = static_cast<int>(items.size()) - 1; i > 0; --i) {
      std::swap(items[i], items[below(i + 1)]);
    }
  }

  void transfer(auto& io) { io(state_, spare_, has_spare_); }

 private:
  static constexpr double smallest = 1e-200;
  std::array<std::uint64_t, 4> state_{};
  double spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace bsur
