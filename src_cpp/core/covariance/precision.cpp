#include "covariance/precision.hpp"

namespace bsur {

Precision::Precision(const Vec& diagonal)
    : dense_(Mat::Zero(padded(length(diagonal)), diagonal.size())),
      diagonal_(Vec::Zero(dense_.rows())),
      responses_(sequence(size())) {
  restart(std::vector<std::vector<int>>(size()));
  for (int k = 0; k < size(); ++k) add({&k, 1}, Mat::Constant(1, 1, std::sqrt(diagonal[k])));
}

void Precision::restart(const std::vector<std::vector<int>>& neighbours) {
  support_.resize(size());
  for (int k = 0; k < size(); ++k) {
    for (const int l : support_[k]) dense_(l, k) = 0;
    support_[k] = neighbours[k];
    support_[k].push_back(k);
  }
  entries_.clear();
  ends_.clear();
}

void Precision::add(Indices members, const ConstMatRef& vectors) {
  const bool large = vectors.cols() > 16;
  if (large) dense_(members, members) += Mat(vectors * vectors.transpose());
  for (Index v = 0; v < vectors.cols(); ++v) {
    const Index count = vectors.rows() - vectors.cols() + v + 1;
    for (Index i = 0; i < count; ++i) {
      entries_.emplace_back(members[i], vectors(i, v));
      for (Index h = 0; !large && h < count; ++h) {
        dense_(members[h], members[i]) += vectors(h, v) * vectors(i, v);
      }
    }
    ends_.push_back(std::ssize(entries_));
  }
  for (const int k : members) diagonal_[k] = dense_(k, k);
}

void Precision::assign(const ConstMatRef& partial, const Vec& roots) {
  restart(std::vector<std::vector<int>>(size()));
  for (int k = 0; k < size(); ++k) {
    support_[k].clear();
    for (int l = 0; l < size(); ++l) {
      if (partial(l, k) == 0) continue;
      support_[k].push_back(l);
      dense_(l, k) = -partial(l, k) * (roots[l] * roots[k]);
    }
    support_[k].push_back(k);
    dense_(k, k) = diagonal_[k] = roots[k] * roots[k];
  }
}

/// The vectors are the columns of the Cholesky factor of the matrix in reverse order.
void Precision::factorize() const {
  if (!ends_.empty()) return;
  const int last = size() - 1;
  Square storage;
  auto factor = storage.sized(size()) = dense_.topRows(size()).reverse();
  cholesky(factor);
  for (int k = 0; k <= last; ++k) {
    for (int l = 0; l <= k; ++l) {
      const double entry = factor(last - l, last - k);
      if (entry != 0) entries_.emplace_back(l, entry);
    }
    ends_.push_back(std::ssize(entries_));
  }
}

void Precision::invert(Mat& covariance) const {
  factorize();
  covariance.setZero(padded(size()), size());
  Combination sum;
  Index begin = 0;
  for (const Index end : ends_) {
    // Response k is its regression on earlier responses plus independent noise.
    const auto [k, own] = entries_[end - 1];
    sum.clear();
    for (Index i = begin; i < end - 1; ++i) {
      sum.add(&covariance(0, entries_[i].first), -entries_[i].second / own);
    }
    sum.write(&covariance(0, k), size());
    double variance = 1 / (own * own);
    for (Index i = begin; i < end - 1; ++i) {
      variance -= entries_[i].second / own * covariance(entries_[i].first, k);
    }
    for (int l = 0; l < size(); ++l) covariance(k, l) = covariance(l, k);
    covariance(k, k) = variance;
    begin = end;
  }
}

Vec Precision::noise(Random& random) const {
  factorize();
  Vec draw(size());
  Index begin = 0;
  for (const Index end : ends_) {
    double sum = random.normal();
    for (Index i = begin; i < end - 1; ++i) sum -= entries_[i].second * draw[entries_[i].first];
    draw[entries_[end - 1].first] = sum / entries_[end - 1].second;
    begin = end;
  }
  return draw;
}

}  // namespace bsur
