// Columns with entries -1, 0 and 1, as centred genotypes are, in two bits an entry.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "numeric/linalg.hpp"

namespace bsur {

class Ternary {
 public:
  static constexpr Index word_rows = 64;

  Ternary(Index rows, int cols)
      : words_((rows + word_rows - 1) / word_rows), bits_(2 * words_ * cols) {}

  /// `first` is a multiple of word_rows, here and in `read`.
  void write(int column, Index first, std::span<const double> values) {
    for (std::size_t at = 0; at < values.size(); at += word_rows) {
      const auto run = values.subspan(at, std::min<std::size_t>(word_rows, values.size() - at));
      std::uint64_t nonzero = 0;
      std::uint64_t negative = 0;
      for (std::size_t i = 0; i < run.size(); ++i) {
        nonzero |= static_cast<std::uint64_t>(run[i] != 0) << i;
        negative |= static_cast<std::uint64_t>(run[i] < 0) << i;
      }
      const Index word = (2 * words_ * column) + ((first + static_cast<Index>(at)) / word_rows);
      bits_[word] = nonzero;
      bits_[word + words_] = negative;
    }
  }

  void read(int column, Index first, std::span<double> out) const {
    const std::uint64_t* word = planes(column) + (first / word_rows);
    for (std::size_t at = 0; at < out.size(); at += word_rows, ++word) {
      const std::uint64_t nonzero = word[0];
      const std::uint64_t negative = word[words_];
      const std::size_t count = std::min<std::size_t>(word_rows, out.size() - at);
      for (std::uint64_t i = 0; i < count; ++i) {
        const std::uint64_t one = (0 - ((nonzero >> i) & 1)) & std::bit_cast<std::uint64_t>(1.0);
        out[at + i] = std::bit_cast<double>(one | ((negative >> i) << 63));
      }
    }
  }

  /// The exact inner product: places where both are non-zero, less twice those of opposite sign.
  [[nodiscard]] double dot(int a, int b) const {
    const std::uint64_t* x = planes(a);
    const std::uint64_t* y = planes(b);
    Index shared = 0;
    Index opposite = 0;
    for (Index w = 0; w < words_; ++w) {
      const std::uint64_t both = x[w] & y[w];
      shared += std::popcount(both);
      opposite += std::popcount(both & (x[words_ + w] ^ y[words_ + w]));
    }
    return static_cast<double>(shared - (2 * opposite));
  }

 private:
  [[nodiscard]] const std::uint64_t* planes(int column) const {
    return bits_.data() + (2 * words_ * column);
  }

  Index words_;
  std::vector<std::uint64_t> bits_;
};

}  // namespace bsur
