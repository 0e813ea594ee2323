// What one chain has gathered since warm-up ended, or in the current window of warm-up.
#pragma once

#include "covariance/prior.hpp"
#include "run/batches.hpp"

namespace bsur {

/// One state of a chain, on the priors' scale.
struct Draw {
  Effects effects;
  Effects precision;  ///< The upper triangle.
  Mat fixed_noise;    ///< The covariates' coordinates less their conditional mean.
  Mat latent;         ///< As LatentModel::coefficients gives it.
  std::vector<double> readings;

  [[nodiscard]] double bytes() const {
    const auto numbers = fixed_noise.size() + latent.size() + std::ssize(readings);
    return static_cast<double>(((effects.size() + precision.size()) * sizeof(Effect)) +
                               (numbers * sizeof(double)));
  }

  void transfer(Archive& io) { io(effects, precision, fixed_noise, latent, readings); }
};

/// Evenly spaced draws. When they outgrow their room, every other one goes.
class Thinned {
 public:
  Thinned(int most_draws, double most_bytes) : most_draws_(most_draws), most_bytes_(most_bytes) {}

  [[nodiscard]] bool wants(Index iteration) const { return iteration % spacing_ == 0; }

  void keep(Draw draw) {
    const double bytes = draw.bytes() * length(draws_);
    draws_.push_back(std::move(draw));
    if (length(draws_) < most_draws_ && (bytes < most_bytes_ || length(draws_) < 8)) return;
    for (int i = 2; i < length(draws_); i += 2) draws_[i / 2] = std::move(draws_[i]);
    draws_.resize((draws_.size() + 1) / 2);
    spacing_ *= 2;
  }

  [[nodiscard]] const std::vector<Draw>& list() const { return draws_; }

  void transfer(Archive& io) { io(most_draws_, most_bytes_, spacing_, draws_); }

 private:
  int most_draws_;
  double most_bytes_;
  Index spacing_ = 1;
  std::vector<Draw> draws_;
};

struct Record {
  /// The bytes that the kept draws of all chains may take.
  static constexpr double draw_bytes = 200e6;

  /// Each reading gives these series: itself, what the chains are compared on, and their squares.
  enum Series : std::uint8_t { value, value_square, compared, compared_square, series };

  Record() : Record(0, 0, 1, 0) {}
  Record(int p, int s, int chains, int stage)
      : stage(stage),
        coef(Mat::Zero(p, s)),
        coef_square(coef),
        visits(Vec::Zero(p)),
        covariance(Mat::Zero(s, s)),
        partial_corr(covariance),
        draws(std::max(8, 2400 / chains), draw_bytes / chains) {}

  void transfer(Archive& io) {
    io(stage, iterations, inclusion, edges, traces, coef, coef_square, visits, covariance,
       partial_corr, latent, propensity, summaries, draws);
  }

  int stage;  ///< Counts the windows of warm-up; sampling is the last stage.
  Index iterations = 0;
  Batches<float> inclusion;
  Batches<float> edges;
  Batches<double> traces;

  Mat coef;  ///< Sums over `visits`.
  Mat coef_square;
  Vec visits;

  Mat covariance;  ///< This and the next three are sums over `summaries` states.
  Mat partial_corr;
  Mat latent;
  Mat propensity;  ///< Predictors x (value, square, above the prior mean).
  double summaries = 0;

  Thinned draws;
};

}  // namespace bsur
