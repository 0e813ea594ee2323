// Columns with entries -1, 0 and 1, as centred genotypes are, in two bits an entry.
#pragma once

#include <cstdint>

#include "numeric/linalg.hpp"

namespace bsur {

class Ternary {
 public:
  static constexpr Index word_rows = 64;

  Ternary(Index rows, int cols)
      : words_((rows + word_rows - 1) / word_rows), bits_(2 * words_ * cols) {}

  /// `first` is a multiple of word_rows, here and in `read`.
  void write(int column, Index first, std::span<const double> values);
  void read(int column, Index first, std::span<double> out) const;

  /// The exact inner product.
  [[nodiscard]] double dot(int a, int b) const;

  /// The columns' inner products with those of `values`, to single precision.
  void cross(Indices columns, const ConstMatRef& values, MatRef out) const;

 private:
  /// The words that mark a column's entries of 1, and then those that mark -1.
  [[nodiscard]] const std::uint64_t* planes(int column) const {
    return bits_.data() + (2 * words_ * column);
  }
  void decode(int column, Index word, float* out) const;

  Index words_;
  std::vector<std::uint64_t> bits_;
};

}  // namespace bsur
