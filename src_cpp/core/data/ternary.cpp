#include "data/ternary.hpp"

#include <array>
#include <bit>

namespace bsur {
namespace {

using Eight = Eigen::Array<float, 8, 1>;
using Register = Eigen::Array<float, Eigen::internal::packet_traits<float>::size, 1>;

/// The bits of each byte, as numbers.
[[maybe_unused]] alignas(64) constexpr auto byte_bits = [] {
  std::array<std::array<float, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bit = 0; bit < 8; ++bit)
      table[byte][bit] = static_cast<float>((byte >> bit) & 1U);
  }
  return table;
}();

// A tile of decoded columns stays in the first cache, and its sums in the registers.
constexpr Index cross_rows = 16 * Ternary::word_rows;
constexpr int cross_columns = Register::SizeAtCompileTime == 16 ? 4 : 2;
constexpr int cross_values = 5;

/// Adds the products of the tile's columns with `Count` columns of `values` to `out`.
template <int Count>
void add_products(const float* tile, const float* values, Index rows, double* out) {
  std::array<Register, std::size_t{cross_columns} * Count> sums;
  for (Register& sum : sums) sum.setZero();
  for (Index at = 0; at < rows; at += Register::SizeAtCompileTime) {
#pragma GCC unroll 8
    for (int k = 0; k < Count; ++k) {
      const Register value = Eigen::Map<const Register>(values + (k * cross_rows) + at);
#pragma GCC unroll 8
      for (int j = 0; j < cross_columns; ++j) {
        sums[(k * cross_columns) + j] +=
            value * Eigen::Map<const Register>(tile + (j * cross_rows) + at);
      }
    }
  }
#pragma GCC unroll 32
  for (std::size_t i = 0; i < sums.size(); ++i) out[i] += sums[i].sum();
}

}  // namespace

void Ternary::write(int column, Index first, std::span<const double> values) {
  for (std::size_t at = 0; at < values.size(); at += word_rows) {
    const auto run = values.subspan(at, std::min<std::size_t>(word_rows, values.size() - at));
    std::uint64_t positive = 0;
    std::uint64_t negative = 0;
    for (std::size_t i = 0; i < run.size(); ++i) {
      positive |= static_cast<std::uint64_t>(run[i] > 0) << i;
      negative |= static_cast<std::uint64_t>(run[i] < 0) << i;
    }
    const Index word = (2 * words_ * column) + ((first + static_cast<Index>(at)) / word_rows);
    bits_[word] = positive;
    bits_[word + words_] = negative;
  }
}

void Ternary::decode(int column, Index word, float* out) const {
  const std::uint64_t positive = planes(column)[word];
  const std::uint64_t negative = planes(column)[words_ + word];
#ifdef __AVX512F__
#pragma GCC unroll 4
  for (int shift = 0; shift < word_rows; shift += 16) {
    const __m512 ones = _mm512_maskz_mov_ps(positive >> shift, _mm512_set1_ps(1));
    _mm512_storeu_ps(out + shift, _mm512_mask_mov_ps(ones, negative >> shift, _mm512_set1_ps(-1)));
  }
#else
#pragma GCC unroll 8
  for (int shift = 0; shift < word_rows; shift += 8) {
    Eigen::Map<Eight>(out + shift) =
        Eigen::Map<const Eight>(byte_bits[(positive >> shift) & 255].data()) -
        Eigen::Map<const Eight>(byte_bits[(negative >> shift) & 255].data());
  }
#endif
}

void Ternary::read(int column, Index first, std::span<double> out) const {
  std::array<float, word_rows> entries{};
  for (std::size_t at = 0; at < out.size(); at += word_rows) {
    decode(column, (first + static_cast<Index>(at)) / word_rows, entries.data());
    std::copy_n(entries.begin(), std::min<std::size_t>(word_rows, out.size() - at), &out[at]);
  }
}

/// Places of equal sign, less those of opposite sign.
double Ternary::dot(int a, int b) const {
  const std::uint64_t* x = planes(a);
  const std::uint64_t* y = planes(b);
  Index sum = 0;
  for (Index w = 0; w < words_; ++w) {
    sum += std::popcount((x[w] & y[w]) | (x[words_ + w] & y[words_ + w])) -
           std::popcount((x[w] & y[words_ + w]) | (x[words_ + w] & y[w]));
  }
  return static_cast<double>(sum);
}

void Ternary::cross(Indices columns, const ConstMatRef& values, MatRef out) const {
  constexpr std::array kernels{&add_products<1>, &add_products<2>, &add_products<3>,
                               &add_products<4>, &add_products<cross_values>};
  constexpr Index together = 40;  // Columns of `values` whose rows fit in the second cache.
  Eigen::MatrixXf tile = Eigen::MatrixXf::Zero(cross_rows, cross_columns);
  Eigen::MatrixXf single(cross_rows, std::min(together, values.cols()));
  Mat sums(cross_columns, single.cols());
  out.setZero();
  for (Index left = 0; left < values.cols(); left += together) {
    const Index count = std::min(together, values.cols() - left);
    for (Index first = 0; first < values.rows(); first += cross_rows) {
      const Index rows = std::min(cross_rows, values.rows() - first);
      const Index words = (rows + word_rows - 1) / word_rows;
      single.topLeftCorner(rows, count) = values.block(first, left, rows, count).cast<float>();
      single.middleRows(rows, (words * word_rows) - rows).setZero();
      for (int at = 0; at < length(columns); at += cross_columns) {
        const int width = std::min(cross_columns, length(columns) - at);
        for (int j = 0; j < width; ++j) {
          for (Index w = 0; w < words; ++w)
            decode(columns[at + j], (first / word_rows) + w, &tile(w * word_rows, j));
        }
        sums.setZero();
        for (Index k = 0; k < count; k += cross_values) {
          kernels[std::min<Index>(cross_values, count - k) - 1](tile.data(), &single(0, k),
                                                                words * word_rows, &sums(0, k));
        }
        out.block(at, left, width, count) += sums.topLeftCorner(width, count);
      }
    }
  }
}

}  // namespace bsur
