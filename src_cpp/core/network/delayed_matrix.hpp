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
        waiting_(padded(size), most_waiting),
        diagonal_(Vec::Ones(padded(size))) {}

  /// Lets `write` replace the matrix, which has rows of padding.
  template <typename Write>
  void replace(Write write) {
    write(settled_);
    count_ = 0;
    diagonal_.head(settled_.cols()) = settled_.diagonal();
  }

  [[nodiscard]] const Vec& diagonal() const { return diagonal_; }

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
    if (++count_ < most_waiting) return;
    for (int k = 0; k < settled_.cols(); ++k) {
      if (waiting_.row(k).isZero(0)) continue;  // They concern other components of the graph.
      sum_.clear();
      write_column(k, 1, &settled_(0, k));
    }
    count_ = 0;
  }

 private:
  static constexpr int most_waiting = 8;

  void write_column(int k, double weight, double* out) {
    sum_.add(&settled_(0, k), weight);
    for (int i = 0; i < count_; ++i) {
      sum_.add(&waiting_(0, i), weight * weights_[i] * waiting_(k, i));
    }
    sum_.write(out, static_cast<int>(settled_.cols()));
  }

  Mat settled_;
  Mat waiting_;
  Eigen::Array<double, most_waiting, 1> weights_;
  int count_ = 0;
  Vec diagonal_;
  Combination sum_;
};

}  // namespace bsur
