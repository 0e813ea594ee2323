// Views of the caller's data. The core reads through them and never writes or copies X whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace bsur {

using Index = std::ptrdiff_t;

/// Data, a prior or an option that cannot be used. The message names the cause.
struct InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// The fit would need more memory than it may use. The message gives both amounts.
struct MemoryLimitError : std::runtime_error {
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

struct Data {
  Table predictors;  ///< Candidates for selection; may have no columns.
  Table responses;
  Table covariates;  ///< Always included beside the intercept; may have no columns.
  std::vector<std::string> sample_names;  ///< For messages; may be empty.
};

}  // namespace bsur
