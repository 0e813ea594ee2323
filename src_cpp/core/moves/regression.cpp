#include "moves/regression.hpp"

namespace bsur {

// The odd multiples of 8 in the row counts keep columns out of each other's cache sets.
Regression::Regression(int capacity)
    : scores_(Vec::Zero(padded(capacity) + lanes)),
      informations_(scores_),
      explained_(padded(capacity) + 8, capacity),
      covariance_(padded(capacity) + 8, capacity),
      mean_(capacity),
      prior_precision_(capacity) {}

void Regression::start(const Block& block, double weight) {
  block_ = block;
  weight_ = weight;
  places_.clear();
  const int span = padded(block.size());
  informations_.head(span) = weight * Eigen::Map<const Vec>(block.squares, span);
}

void Regression::add(int place, double variance) {
  const int m = size();
  const int span = padded(block_.size());
  const double* gram = block_.gram_column(place);
  const double pivot =
      std::max(informations_[place], pivot_floor * weight_ * gram[place]) + (1 / variance);
  const double mean = scores_[place] / pivot;

  double* const added = &explained_(0, m);
  sum_.clear();
  sum_.add(gram, weight_ / pivot);
  for (int a = 0; a < m; ++a) sum_.add(&explained_(0, a), -weight_ / pivot * gram[places_[a]]);
  sum_.write(added, span);

  double* const scores = scores_.data();
  double* const informations = informations_.data();
#pragma omp simd
  for (int j = 0; j < span; ++j) {
    scores[j] -= added[j] * pivot * mean;
    informations[j] -= added[j] * added[j] * pivot;
  }
  double* const link = &covariance_(0, m);
  for (int a = 0; a < m; ++a) link[a] = -explained_(place, a) / pivot;
  for (int a = 0; a < m; ++a) {
    const double overlap = link[a] * pivot;
    double* const column = &explained_(0, a);
    double* const joint = &covariance_(0, a);
#pragma omp simd
    for (int j = 0; j < span; ++j) column[j] += overlap * added[j];
#pragma omp simd
    for (int b = 0; b < m; ++b) joint[b] += overlap * link[b];
    joint[m] = link[a];
    mean_[a] += overlap * mean;
  }
  link[m] = 1 / pivot;
  mean_[m] = mean;
  prior_precision_[m] = 1 / variance;
  places_.push_back(place);
}

void Regression::without(int slot, Range range, double* scores, double* informations) const {
  const double* const explained = &explained_(range.begin, slot);
  const double* const old_scores = &scores_[range.begin];
  const double* const old_informations = &informations_[range.begin];
  const double precision = 1 / variance(slot);
  const double pull = mean(slot) * precision;
#pragma omp simd
  for (int j = 0; j < range.size; ++j) {
    scores[j] = old_scores[j] + (explained[j] * pull);
    informations[j] = old_informations[j] + (explained[j] * explained[j] * precision);
  }
}

void Regression::remove(int slot) {
  const int last = size() - 1;
  const int span = padded(block_.size());
  without(slot, {0, span}, scores_.data(), informations_.data());
  for (int a = 0; a <= last; ++a) {
    if (a == slot) continue;
    const double share = covariance_(a, slot) / variance(slot);
    explained_.col(a).head(span) -= share * explained_.col(slot).head(span);
    covariance_.col(a).head(size()) -= share * covariance_.col(slot).head(size());
    mean_[a] -= share * mean_[slot];
  }
  if (slot != last) {
    explained_.col(slot).head(span) = explained_.col(last).head(span);
    covariance_.col(slot).head(size()) = covariance_.col(last).head(size());
    for (int a = 0; a < last; ++a) covariance_(slot, a) = covariance_(last, a);
    mean_[slot] = mean_[last];
    prior_precision_[slot] = prior_precision_[last];
    places_[slot] = places_[last];
  }
  places_.pop_back();
}

void Regression::draw(Random& random, double* out) {
  const int m = size();
  auto factor = factor_.sized(m);
  for (int a = 0; a < m; ++a) {
    const double* gram = block_.gram_column(places_[a]);
    for (int b = a; b < m; ++b) factor(b, a) = weight_ * gram[places_[b]];
    factor(a, a) += prior_precision_[a];
    out[a] = random.normal();
  }
  cholesky(factor);
  solve_upper(factor, out, m);
  for (int a = 0; a < m; ++a) out[a] += mean_[a];
}

}  // namespace bsur
