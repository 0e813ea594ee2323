// The residual precision matrix, which is all that other moves need of the covariance.
#pragma once

#include "data/panel.hpp"
#include "numeric/random.hpp"

namespace bsur {

/// The sum of u u' over one vector u per response, each ending on its own response and otherwise
/// touching only the responses of earlier vectors. With U a row of residuals, u'U ~ N(0, 1).
class Precision {
 public:
  /// Starts diagonal.
  explicit Precision(const Vec& diagonal);

  [[nodiscard]] int size() const { return static_cast<int>(dense_.cols()); }
  double operator()(int a, int b) const { return dense_(a, b); }
  [[nodiscard]] auto diagonal() const { return diagonal_.head(size()); }

  /// The matrix in the role of a Gram matrix, for a regression along a predictor's row.
  [[nodiscard]] Block as_block() const {
    return {.predictors = responses_,
            .gram = dense_.data(),
            .stride = dense_.rows(),
            .squares = diagonal_.data()};
  }

  /// The responses with a non-zero entry in column k, k included.
  [[nodiscard]] Indices support(int k) const { return support_[k]; }

  /// Sets all entries to 0, before the vectors of a graph with these neighbours are added.
  void restart(const std::vector<std::vector<int>>& neighbours);

  /// Adds a vector per column, for the last of the `members`. Each is 0 below its own response.
  void add(Indices members, const ConstMatRef& vectors);

  /// Sets the matrix to diag(roots) (I - partial) diag(roots), which must be positive definite.
  /// Its vectors are found only when the inverse or noise is asked for.
  void assign(const ConstMatRef& partial, const Vec& roots);

  /// The inverse, into a matrix with padded(size) rows.
  void invert(Mat& covariance) const;

  /// A draw from N(0, covariance).
  [[nodiscard]] Vec noise(Random& random) const;

  void transfer(auto& io) { io(dense_, diagonal_, support_, entries_, ends_); }

 private:
  void factorize() const;

  Mat dense_;  ///< With rows of padding, as the diagonal has.
  Vec diagonal_;
  std::vector<int> responses_;
  std::vector<std::vector<int>> support_;
  mutable std::vector<std::pair<int, double>> entries_;  ///< Of all vectors, one after another.
  mutable std::vector<Index> ends_;                      ///< Empty until the vectors are known.
};

}  // namespace bsur
