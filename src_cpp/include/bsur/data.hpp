// Views of the caller's data. The core reads through them and never writes or copies X whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bsur/export.hpp"

namespace bsur {

using Index = std::ptrdiff_t;

/// Data, a prior or an option that cannot be used. The message names the cause.
struct BSUR_ERROR InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// The fit would need more memory than it may use. The message gives both amounts.
struct BSUR_ERROR MemoryLimitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Scalar : std::uint8_t { float64, float32, int8, uint8, int16, int32, int64 };

/// A matrix in the caller's memory. Strides count elements and may be zero or negative.
struct MatrixView {
  const void* data = nullptr;
  Scalar type = Scalar::float64;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;
};

inline MatrixView column_major(const double* data, Index rows, Index cols) {
  return {data, Scalar::float64, rows, cols, 1, rows};
}

/// Matrices side by side, a sample per row. The memory must outlive the Sampler.
struct Table {
  std::vector<MatrixView> parts;
  std::vector<std::string> names;  ///< One per column, for messages; may be empty.
  std::vector<Index> rows;         ///< The rows to use, in order; empty for all.
};

/// Covariates that only some equations have, and linear restrictions on the coefficients.
struct Equations {
  /// Covariates x responses, column-major: whether the equation has the term. Empty for all.
  std::vector<std::uint8_t> includes;
  /// R in R c = values, column-major. c lists each response's intercept and then its covariates.
  std::vector<double> restrictions;
  std::vector<double> values;
};

/// Effects N(0, v), with a learned v for each response: of a grouping factor, or of `design`.
struct RandomEffect {
  std::string name;
  std::vector<std::int32_t> level;  ///< Per row. Every level from 0 to the largest must occur.
  /// Columns that are orthogonal under the weights: for a kinship matrix, its eigenvectors times
  /// the roots of its eigenvalues.
  Table design;
};

struct Data {
  Table predictors;  ///< Candidates for selection; may have no columns.
  Table responses;   ///< NaN marks a missing value.
  Table covariates;  ///< Always included beside the intercept; may have no columns.
  std::vector<std::string> sample_names;  ///< For messages; may be empty.
  std::vector<double> weights;            ///< Row i has covariance C / weight; empty for all 1.
  Equations equations;
  std::vector<RandomEffect> random_effects;
  /// For rows that only reproduce the means and cross-products of this many samples.
  std::optional<Index> samples;
};

}  // namespace bsur
