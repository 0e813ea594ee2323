#include "numeric/linalg.hpp"

namespace bsur {
namespace {

constexpr Index panel_width = 4;

/// Takes from `Rows` rows of the panel at column j what all earlier columns explain.
template <int Rows>
void eliminate(Eigen::Map<Mat>& a, Index row, Index j) {
  Eigen::Matrix<double, Rows, panel_width> sum = a.block<Rows, panel_width>(row, j);
  for (Index k = 0; k < j; ++k) {
#pragma GCC unroll 4
    for (Index c = 0; c < panel_width; ++c) sum.col(c) -= a(j + c, k) * a.block<Rows, 1>(row, k);
  }
  a.block<Rows, panel_width>(row, j) = sum;
}

/// Finishes columns `first` to `last`, from which all columns before `first` are eliminated.
void factor_columns(Eigen::Map<Mat>& a, Index first, Index last, const double* least) {
  const Index size = a.rows();
  for (Index j = first; j < last; ++j) {
    double* const column = &a(0, j);
    for (Index k = first; k < j; ++k) {
      const double* const earlier = &a(0, k);
      const double weight = earlier[j];
#pragma omp simd simdlen(4)
      for (Index i = j; i < size; ++i) column[i] -= weight * earlier[i];
    }
    column[j] = std::sqrt(std::max(column[j], least[j - first]));
    const double inverse = 1 / column[j];
#pragma omp simd simdlen(4)
    for (Index i = j + 1; i < size; ++i) column[i] *= inverse;
  }
}

}  // namespace

void cholesky(Eigen::Map<Mat> a) {
  const Index size = a.rows();
  if (size > 256) {
    const Eigen::LLT<Mat> blocked(a);
    if (blocked.info() == Eigen::Success) {
      a = blocked.matrixLLT();
      return;
    }
  }
  // The odd columns come first, so that the rows below every later panel come in fours.
  for (Index j = 0, width = ((size + 3) % panel_width) + 1; j < size;
       j += width, width = panel_width) {
    std::array<double, panel_width> least{};
    for (Index c = 0; c < width; ++c) least[c] = pivot_floor * a(j + c, j + c);
    Index row = j > 0 ? j : size;
    for (; row + 16 <= size; row += 16) eliminate<16>(a, row, j);
    for (; row + 8 <= size; row += 8) eliminate<8>(a, row, j);
    if (row < size) eliminate<4>(a, row, j);
    factor_columns(a, j, j + width, least.data());
  }
}

}  // namespace bsur
