// Inverting a Gram matrix that may be singular.
#pragma once

#include "numeric/linalg.hpp"

namespace bsur {

/// For the Gram matrix of columns that have, or had, about unit norm.
struct Whitener {
  explicit Whitener(const Mat& gram);

  Mat range;  ///< range' gram range = I, and range range' is the pseudo-inverse.
  Mat null;   ///< An orthonormal basis of the directions in which the columns cancel.

  [[nodiscard]] Mat solve(const Mat& right) const { return range * (range.transpose() * right); }
};

}  // namespace bsur
