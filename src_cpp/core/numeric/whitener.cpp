#include "numeric/whitener.hpp"

namespace bsur {

Whitener::Whitener(const Mat& gram) {
  if (gram.size() == 0) return;
  const Eigen::SelfAdjointEigenSolver<Mat> solver(gram);
  const Index rank = (solver.eigenvalues().array() > 1e-12).count();
  range = solver.eigenvectors().rightCols(rank) *
          solver.eigenvalues().tail(rank).cwiseSqrt().cwiseInverse().asDiagonal();
  null = solver.eigenvectors().leftCols(gram.cols() - rank);
}

}  // namespace bsur
