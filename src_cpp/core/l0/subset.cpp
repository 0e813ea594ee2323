#include "l0/subset.hpp"

namespace bsur::l0 {
namespace {

/// A predictor that keeps less than this share of its variance is a combination of the members.
constexpr double collinear_share = 1e-8;

/// As a prior variance, it makes the regression least squares.
constexpr double flat_prior = std::numeric_limits<double>::infinity();

}  // namespace

void Subset::open(Indices candidates, Indices support) {
  const std::vector<int> places = window_->open(candidates, support);
  if (window_->size() > capacity_) {
    capacity_ = padded(window_->size());
    regression_ = Regression(capacity_);
    scratch_.resize(capacity_, 3);
  }
  penalties_ = criterion_->penalties(window_->predictors());
  refit(places);
}

void Subset::refit(Indices places) {
  std::ranges::copy(window_->cross(), regression_.scores());
  regression_.start(window_->block(), 1);
  slots_.assign(window_->size(), -1);
  least_ = collinear_share * window_->squares();
  share_ = 1;
  penalty_ = 0;
  for (const int place : places) {
    if (can_add(place)) add(place);
  }
}

void Subset::add(int place) {
  window_->fetch({&place, 1});
  const double score = regression_.scores()[place];
  share_ -= score * score / regression_.informations()[place];
  penalty_ += penalties_[place];
  slots_[place] = size();
  least_[place] = never;
  regression_.add(place, flat_prior);
}

void Subset::remove(int slot) {
  const int gone = place(slot);
  share_ = share_without(slot);
  penalty_ -= penalties_[gone];
  slots_[place(size() - 1)] = slot;
  slots_[gone] = -1;
  least_[gone] = collinear_share * window_->squares()[gone];
  regression_.remove(slot);
}

std::vector<int> Subset::places() const {
  std::vector<int> found(size());
  for (int slot = 0; slot < size(); ++slot) found[slot] = place(slot);
  return found;
}

std::vector<int> Subset::support() const {
  std::vector<int> found = places();
  for (int& entry : found) entry = window_->predictors()[entry];
  return found;
}

double Subset::share_without(int slot) const {
  return share_ + (regression_.mean(slot) * regression_.evidence(slot).score);
}

double Subset::score_without(int slot) const {
  return criterion_->score(share_without(slot), penalty_ - penalties_[place(slot)], size() - 1);
}

Eigen::Map<Eigen::ArrayXd> Subset::shares_with(Range range) {
  return shares(share_, range, regression_.scores(), regression_.informations());
}

Eigen::Map<Eigen::ArrayXd> Subset::shares_replacing(int slot) {
  const Range all{0, window_->candidates()};
  regression_.without(slot, all, &scratch_(0, 1), &scratch_(0, 2));
  return shares(share_without(slot), all, &scratch_(0, 1), &scratch_(0, 2));
}

Eigen::Map<Eigen::ArrayXd> Subset::shares(double before, Range range, const double* scores,
                                          const double* informations) {
  double* const out = scratch_.data();
  const double* const least = least_.data();
#pragma omp simd
  for (int j = range.begin; j < range.end(); ++j) {
    const double left = before - (scores[j] * scores[j] / informations[j]);
    const double floored = left > perfect_share ? left : perfect_share;
    out[j] = informations[j] > least[j] ? floored : never;
  }
  return {out + range.begin, range.size};
}

}  // namespace bsur::l0
