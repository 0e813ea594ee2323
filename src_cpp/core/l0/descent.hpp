// Greedy moves within one window: adding, dropping and exchanging predictors.
#pragma once

#include "l0/subset.hpp"
#include "numeric/workers.hpp"

namespace bsur::l0 {

class Descent {
 public:
  /// The subset's window must stay where it is while the descent lives.
  Descent(Subset& subset, const Workers& workers);

  /// Moves until no addition, removal or exchange of one predictor lowers the score.
  void descend();

  /// Makes the best addition `count` times, even if the score rises. Predictors that are strong
  /// together can each look weak, because the others inflate the residuals.
  void grow(int count);

  /// Adds the best pair if that lowers the score: the difference of two correlated predictors can
  /// matter when neither does alone.
  bool add_pair();

  /// Keeps a place from entering until `allow_all`.
  void bar(int place) { factors_[place] = never; }
  void allow_all() { factors_ = allowed_; }

  /// The lowest score that each candidate reaches by one addition or exchange.
  Eigen::ArrayXd prospects();

  /// Places times members, summed over the moves so far: a measure of time that a seed fixes.
  [[nodiscard]] double work() const { return work_; }

 private:
  struct Move {
    double score = never;
    int leaving = -1;   ///< A slot.
    int entering = -1;  ///< A place.
  };

  /// `leaving` may be -1, for an addition.
  Move best_entry(int leaving);
  Move best_move();
  void make(const Move& move);

  Subset& subset_;
  const Workers& workers_;
  /// exp(2 penalty / n): models of one size rank by share times factor, with no logarithm.
  Eigen::ArrayXd allowed_;
  Eigen::ArrayXd factors_;
  double work_ = 0;
};

}  // namespace bsur::l0
