// Where the moves add their estimates.
#pragma once

#include "numeric/linalg.hpp"

namespace bsur {

/// One visit to a block adds to each of its cells an unbiased estimate of each of three moments.
struct BlockTally {
  Eigen::Block<Mat> inclusion;  ///< Places in the block x responses.
  Mat& coef;                    ///< Predictors x responses.
  Mat& coef_square;
};

}  // namespace bsur
