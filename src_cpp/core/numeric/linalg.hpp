// Eigen's types, and the kernels for sizes at which Eigen's own set-up would dominate.
#pragma once

#include <Eigen/Dense>
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "bsur/data.hpp"

namespace bsur {

using Mat = Eigen::MatrixXd;
using Vec = Eigen::VectorXd;
using MatRef = Eigen::Ref<Mat>;
using ConstMatRef = Eigen::Ref<const Mat>;
using Indices = std::span<const int>;

/// Eigen splits a sum where the memory is aligned. With a plain vector, rounding would depend on
/// the allocator, and a seed would not fix the draws.
template <typename T>
using Buffer = std::vector<T, Eigen::aligned_allocator<T>>;

/// Vector loops run over whole groups of this many entries, so their buffers are padded to it.
constexpr int lanes = 16;
constexpr int padded(int size) { return (size + lanes - 1) / lanes * lanes; }

template <typename Container>
int length(const Container& container) {
  return static_cast<int>(container.size());
}

inline std::vector<int> sequence(int size, int first = 0) {
  std::vector<int> all(size);
  for (int& entry : all) entry = first++;
  return all;
}

/// The places of the values, largest first.
inline std::vector<int> ranking(const Vec& values) {
  std::vector<int> order = sequence(length(values));
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return values[a] > values[b]; });
  return order;
}

/// A weighted sum of columns, added up in registers.
class Combination {
 public:
  void clear() { terms_.clear(); }
  void add(const double* column, double weight) { terms_.emplace_back(column, weight); }

  /// Writes padded(size) entries. `out` may be one of the columns.
  void write(double* out, int size) const {
    int at = 0;
    for (; at + (2 * lanes) <= padded(size); at += 2 * lanes) write_run<2 * lanes>(out, at);
    if (at < size) write_run<lanes>(out, at);
  }

 private:
  template <int Size>
  void write_run(double* out, int at) const {
    using Run = Eigen::Array<double, Size, 1>;
    Run sum = Run::Zero();
    for (const auto& [column, weight] : terms_) sum += weight * Eigen::Map<const Run>(column + at);
    Eigen::Map<Run>(out + at) = sum;
  }

  std::vector<std::pair<const double*, double>> terms_;
};

/// A square matrix whose storage is reused as its size changes.
class Square {
 public:
  Eigen::Map<Mat> sized(int size) {
    const auto entries = static_cast<std::size_t>(size) * size;
    if (storage_.size() < entries) storage_.resize(entries);
    return {storage_.data(), size, size};
  }

 private:
  Buffer<double> storage_;
};

/// Below this share of its diagonal entry, a Cholesky pivot is rounding error.
constexpr double pivot_floor = 1e-15;

/// Overwrites the lower triangle with its Cholesky factor, and spoils the upper one.
void cholesky(Eigen::Map<Mat> a);

/// Solves L x = b in place.
inline void solve_lower(const Eigen::Map<Mat>& factor, double* b) {
  for (Index j = 0; j < factor.rows(); ++j) {
    b[j] /= factor(j, j);
    for (Index i = j + 1; i < factor.rows(); ++i) b[i] -= factor(i, j) * b[j];
  }
}

/// Solves L' x = b in place, with the first `size` rows and columns of L.
inline void solve_upper(const Eigen::Map<Mat>& factor, double* b, Index size) {
  for (Index j = size - 1; j >= 0; --j) {
    const Index below = size - j - 1;
    b[j] -= factor.col(j).segment(j + 1, below).dot(Eigen::Map<const Vec>(b + j + 1, below));
    b[j] /= factor(j, j);
  }
}

/// log Gamma(x) for x > 0 by Stirling's series. std::lgamma writes a global, so threads would race.
inline double log_gamma(double x) {
  double shifted = 1;
  while (x < 12) {
    shifted *= x;
    x += 1;
  }
  const double z = 1 / (x * x);
  const double tail = (1. / 12 - z * (1. / 360 - z * (1. / 1260 - z * (1. / 1680 - z / 1188)))) / x;
  constexpr double half_log_two_pi = 0.91893853320467274178;
  return ((x - 0.5) * std::log(x)) - x + half_log_two_pi + tail - std::log(shifted);
}

inline double logit(double p) { return std::log(p) - std::log1p(-p); }
inline double expit(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace bsur
