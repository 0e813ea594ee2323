#include "data/ternary.hpp"

#include <array>
#include <bit>

namespace bsur {
namespace {

using Eight = Eigen::Array<float, 8, 1>;

/// The bits of each byte, as numbers.
[[maybe_unused]] alignas(64) constexpr auto byte_bits = [] {
  std::array<std::array<float, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bit = 0; bit < 8; ++bit)
      table[byte][bit] = static_cast<float>((byte >> bit) & 1U);
  }
  return table;
}();

// Four entries of a column form one of 81 patterns. Their products with four rows of values are
// tabulated once for all columns, so that a column costs one addition per four rows.
constexpr int pattern_rows = 4;
constexpr Index patterns = 81;
constexpr int table_count = 4;  ///< As many as fit in the first cache.
constexpr int widest = 32;      ///< The most columns of values in a table.

// A slab's codes and sums stay in the second cache, and its sums are exact enough as floats.
constexpr int slab_words = 8;
constexpr int slab_columns = 1000;

/// The patterns of a word, a byte each: those of its even runs of four rows, and then the odd.
using Codes = std::array<std::uint64_t, 2>;

/// Reads the low four bits of each byte as digits in base 3.
constexpr std::uint64_t in_base_three(std::uint64_t bits) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  return (bits & ones) +
         (3 * (((bits >> 1) & ones) + (3 * (((bits >> 2) & ones) + (3 * ((bits >> 3) & ones))))));
}

/// The digit is 1 for an entry of 1, and 2 for -1.
constexpr Codes encode(std::uint64_t positive, std::uint64_t negative) {
  return {in_base_three(positive) + (2 * in_base_three(negative)),
          in_base_three(positive >> pattern_rows) + (2 * in_base_three(negative >> pattern_rows))};
}

/// Adds the products of a slab to `out`. `codes` runs over its columns, and then over its words.
template <int Width>
void add_products(const Codes* codes, const ConstMatRef& values, MatRef out) {
  using Row = Eigen::Array<float, Width, 1>;
  using Rows = Eigen::Array<float, Width, Eigen::Dynamic>;
  const Index count = out.rows();
  Rows sums = Rows::Zero(Width, count);
  Rows table = Rows::Zero(Width, table_count * patterns);
  Rows word = Rows::Zero(Width, Ternary::word_rows);
  for (Index first = 0; first < values.rows(); first += Ternary::word_rows, codes += count) {
    const Index rows = std::min(Ternary::word_rows, values.rows() - first);
    word.topLeftCorner(values.cols(), rows) =
        values.middleRows(first, rows).transpose().cast<float>();
    for (int part = 0; part < 4; ++part) {
      const int odd = part / 2;
      const int byte = part % 2 * table_count;
      for (int t = 0; t < table_count; ++t) {
        auto own = table.middleCols(t * patterns, patterns);
        for (int digit = 0, place = 1; digit < pattern_rows; ++digit, place *= 3) {
          const Row value = word.col((((2 * (byte + t)) + odd) * pattern_rows) + digit);
          for (int i = 0; i < place; ++i) {
            const Row lower = own.col(i);
            own.col(place + i) = lower + value;
            own.col((2 * place) + i) = lower - value;
          }
        }
      }
      const float* const entries = table.data();
      float* const totals = sums.data();
      for (Index j = 0; j < count; ++j) {
        const std::uint64_t bytes = codes[j][odd] >> (8 * byte);
        const auto entry = [&](int t) {
          return Eigen::Map<const Row>(entries +
                                       (Width * ((t * patterns) + ((bytes >> (8 * t)) & 255))));
        };
        Eigen::Map<Row>(totals + (Width * j)) += (entry(0) + entry(1)) + (entry(2) + entry(3));
      }
    }
  }
  out += sums.topRows(values.cols()).transpose().matrix().template cast<double>();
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
  constexpr std::array kernels{&add_products<8>, &add_products<16>, &add_products<24>,
                               &add_products<widest>};
  constexpr Index slab_rows = slab_words * word_rows;
  std::vector<Codes> codes(std::min<std::size_t>(slab_columns, columns.size()) * slab_words);
  std::array<Codes, slab_words> found{};
  out.setZero();
  for (int at = 0; at < length(columns); at += slab_columns) {
    const int count = std::min(slab_columns, length(columns) - at);
    for (Index first = 0; first < values.rows(); first += slab_rows) {
      const Index rows = std::min(slab_rows, values.rows() - first);
      const Index words = (rows + word_rows - 1) / word_rows;
      for (int j = 0; j < count; ++j) {
        const std::uint64_t* bits = planes(columns[at + j]) + (first / word_rows);
#pragma omp simd
        for (Index w = 0; w < words; ++w) found[w] = encode(bits[w], bits[words_ + w]);
        for (Index w = 0; w < words; ++w) codes[(w * count) + j] = found[w];
      }
      for (Index left = 0; left < values.cols(); left += widest) {
        const Index width = std::min<Index>(widest, values.cols() - left);
        kernels[(width - 1) / 8](codes.data(), values.block(first, left, rows, width),
                                 out.block(at, left, count, width));
      }
    }
  }
}

}  // namespace bsur
