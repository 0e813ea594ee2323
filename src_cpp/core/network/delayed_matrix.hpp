// A symmetric matrix under many updates of rank one.
#pragma once

#include "numeric/linalg.hpp"

namespace bsur {

/// Updates wait and are applied several at a time, since reading the matrix is what they cost.
/// All vectors have padded(size) entries.
class DelayedMatrix {
 public:
  /// Starts as the identity.
  explicit DelayedMatrix(int size)
      : settled_(Mat::Identity(padded(size), size)),
        waiting_(Mat::Zero(padded(size), most_waiting)),
        diagonal_(Vec::Ones(padded(size))) {}

  /// Lets `write` replace the matrix, which has rows of padding.
  template <typename Write>
  void replace(Write write) {
    write(settled_);
    count_ = 0;
    diagonal_.head(settled_.cols()) = settled_.diagonal();
  }

  [[nodiscard]] const Vec& diagonal() const { return diagonal_; }

  double operator()(int a, int b) const {
    double entry = settled_(a, b);
    for (int i = 0; i < count_; ++i) entry += weights_[i] * waiting_(a, i) * waiting_(b, i);
    return entry;
  }

  void column(int k, Vec& out) {
    out.resize(settled_.rows());
    sum_.clear();
    write_column(k, 1, out.data());
  }

  void add_column(int k, double weight, Vec& to) {
    sum_.clear();
    sum_.add(to.data(), 1);
    write_column(k, weight, to.data());
  }

  /// Adds weight * vector * vector'.
  void update(const Vec& vector, double weight) {
    waiting_.col(count_) = vector;
    weights_[count_] = weight;
    diagonal_ += weight * vector.cwiseAbs2();
    if (++count_ == most_waiting) settle();
  }

  void transfer(auto& io) { io(settled_, waiting_, weights_, count_, diagonal_); }

 private:
  static constexpr int most_waiting = 8;
  using Weights = Eigen::Array<double, most_waiting, 1>;

  /// Two columns at a time, which halves the reads of the waiting vectors.
  void settle() {
    const Index rows = settled_.rows();
    const double* vectors = waiting_.data();
    for (Index k = 0; k < settled_.cols(); k += 2) {
      const Index next = std::min(k + 1, settled_.cols() - 1);
      const Weights first = weights_ * waiting_.row(k).transpose().array();
      const Weights second = weights_ * waiting_.row(next).transpose().array();
      if (first.isZero(0) && second.isZero(0)) continue;  // In other components of the graph.
      double* left = &settled_(0, k);
      double* right = &settled_(0, next);
#pragma omp simd
      for (Index l = 0; l < rows; ++l) {
        double a = left[l];
        double b = right[l];
#pragma GCC unroll 8
        for (int i = 0; i < most_waiting; ++i) {
          a += first.data()[i] * vectors[l + (i * rows)];
          b += second.data()[i] * vectors[l + (i * rows)];
        }
        left[l] = a;
        right[l] = b;
      }
    }
    count_ = 0;
  }

  void write_column(int k, double weight, double* out) {
    sum_.add(&settled_(0, k), weight);
    for (int i = 0; i < count_; ++i) {
      sum_.add(&waiting_(0, i), weight * weights_[i] * waiting_(k, i));
    }
    sum_.write(out, static_cast<int>(settled_.cols()));
  }

  Mat settled_;
  Mat waiting_;
  Weights weights_ = Weights::Zero();
  int count_ = 0;
  Vec diagonal_;
  Combination sum_;
};

}  // namespace bsur
