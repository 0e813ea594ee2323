// One response regressed on one block, with the included coefficients integrated out.
//
// The log likelihood is linear' b - weight * b' G b / 2. For every predictor the class keeps the
// score and the information that are left after the included ones, so that the Bayes factors for
// adding any predictor cost a few operations each.
#pragma once

#include "data/panel.hpp"
#include "numeric/random.hpp"

namespace bsur {

class Regression {
 public:
  /// What the data say about one coefficient: its log likelihood is score * b - information * b^2
  /// / 2.
  struct Evidence {
    double score;
    double information;
  };

  explicit Regression(int capacity);

  /// Where the caller puts the linear term, before `start`. Afterwards it holds the scores.
  double* scores() { return scores_.data(); }
  [[nodiscard]] const double* informations() const { return informations_.data(); }

  void start(const Block& block, double weight);
  void add(int place, double variance);

  /// The last slot takes the place of the one removed.
  void remove(int slot);

  [[nodiscard]] int size() const { return length(places_); }
  [[nodiscard]] int place(int slot) const { return places_[slot]; }
  [[nodiscard]] double mean(int slot) const { return mean_[slot]; }
  [[nodiscard]] double variance(int slot) const { return covariance_(slot, slot); }

  /// For an included predictor, given the other included ones.
  [[nodiscard]] Evidence evidence(int slot) const {
    return {mean(slot) / variance(slot), (1 / variance(slot)) - prior_precision_[slot]};
  }

  /// For an excluded predictor.
  [[nodiscard]] Evidence evidence_outside(int place) const {
    return {scores_[place], informations_[place]};
  }

  /// Scores and informations of a range of predictors, were `slot` removed.
  void without(int slot, Range range, double* scores, double* informations) const;

  /// The included coefficients, jointly, in the order of their slots.
  void draw(Random& random, double* out);

 private:
  Block block_;
  double weight_ = 0;
  std::vector<int> places_;
  Vec scores_;
  Vec informations_;
  Mat explained_;  ///< Column a: the coefficient of slot a when each predictor is regressed on all.
  Mat covariance_;
  Vec mean_;
  Vec prior_precision_;
  Combination sum_;
  Square factor_;
};

}  // namespace bsur
