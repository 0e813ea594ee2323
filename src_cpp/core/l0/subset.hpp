// A least-squares model within a window, with the scores of the models next to it.
#pragma once

#include <limits>

#include "l0/criterion.hpp"
#include "l0/window.hpp"
#include "moves/regression.hpp"

namespace bsur::l0 {

constexpr double never = std::numeric_limits<double>::infinity();

/// Members have slots, and all of the window's predictors have places. Copies share the window.
class Subset {
 public:
  /// The window and the criterion must outlive the subset.
  Subset(Window& window, const Criterion& criterion) : window_(&window), criterion_(&criterion) {}

  /// Moves the window and fits the model of the predictors in `support`.
  void open(Indices candidates, Indices support);

  /// Fits the model of these places from scratch, which clears the rounding errors of updates.
  void refit(Indices places);

  /// False for a member, a constant or a combination of the members, and at the cap.
  [[nodiscard]] bool can_add(int place) const {
    return !full() && regression_.informations()[place] > least_[place];
  }
  void add(int place);

  /// The last slot takes the place of the one removed.
  void remove(int slot);

  [[nodiscard]] Window& window() const { return *window_; }
  [[nodiscard]] const Criterion& criterion() const { return *criterion_; }
  [[nodiscard]] int size() const { return regression_.size(); }
  [[nodiscard]] bool full() const { return size() >= criterion_->cap(); }
  [[nodiscard]] int place(int slot) const { return regression_.place(slot); }
  [[nodiscard]] int slot(int place) const { return slots_[place]; }  ///< -1 if it is no member.
  [[nodiscard]] std::vector<int> places() const;
  [[nodiscard]] std::vector<int> support() const;

  /// The penalty of each place, and their sum over the members.
  [[nodiscard]] const Vec& penalties() const { return penalties_; }
  [[nodiscard]] double penalty() const { return penalty_; }

  /// The share of the variance that is left unexplained.
  [[nodiscard]] double share() const { return std::max(perfect_share, share_); }
  [[nodiscard]] double score() const { return criterion_->score(share_, penalty_, size()); }
  [[nodiscard]] double score_without(int slot) const;

  /// The shares left with each candidate of `range` added, or in exchange for the member in
  /// `slot`; `never` where that is no model. The cap is ignored. Valid until the next call.
  Eigen::Map<Eigen::ArrayXd> shares_with(Range range);
  Eigen::Map<Eigen::ArrayXd> shares_replacing(int slot);

 private:
  [[nodiscard]] double share_without(int slot) const;
  Eigen::Map<Eigen::ArrayXd> shares(double before, Range range, const double* scores,
                                    const double* informations);

  Window* window_;
  const Criterion* criterion_;
  Regression regression_{0};
  int capacity_ = 0;
  std::vector<int> slots_;
  Vec penalties_;
  Vec least_;  ///< The information that a place needs in order to enter.
  double share_ = 1;
  double penalty_ = 0;
  Mat scratch_;
};

}  // namespace bsur::l0
