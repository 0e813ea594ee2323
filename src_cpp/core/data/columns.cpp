#include "data/columns.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

constexpr Index most_columns = 100'000'000;

template <typename T>
void read_column(const MatrixView& view, Index column, const std::vector<Index>& rows, Index first,
                 std::span<double> out) {
  const T* top = static_cast<const T*>(view.data) + (column * view.col_stride);
  const auto count = static_cast<Index>(out.size());
  const Index step = view.row_stride;
  if (!rows.empty()) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<double>(top[rows[first + i] * step]);
  } else if (step == 1) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<double>(top[first + i]);
  } else {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<double>(top[(first + i) * step]);
  }
}

auto reader_for(Scalar type) {
  switch (type) {
    case Scalar::float64:
      return &read_column<double>;
    case Scalar::float32:
      return &read_column<float>;
    case Scalar::int8:
      return &read_column<std::int8_t>;
    case Scalar::uint8:
      return &read_column<std::uint8_t>;
    case Scalar::int16:
      return &read_column<std::int16_t>;
    case Scalar::int32:
      return &read_column<std::int32_t>;
    case Scalar::int64:
      return &read_column<std::int64_t>;
  }
  throw InputError("unknown element type");
}

}  // namespace

Columns::Columns(Table table, std::string role) : table_(std::move(table)), role_(std::move(role)) {
  for (int part = 0; part < length(table_.parts); ++part) {
    const MatrixView& view = table_.parts[part];
    require(
        view.rows >= 0 && view.cols >= 0 && (view.data != nullptr || view.rows * view.cols == 0),
        role_, " is not a valid view");
    require(part == 0 || view.rows == rows_, "the parts of ", role_, " differ in length");
    require(cols() + view.cols <= most_columns, role_, " has over ", most_columns, " columns");
    rows_ = view.rows;
    for (int column = 0; column < view.cols; ++column) places_.push_back({part, column});
  }
  require(table_.names.empty() || length(table_.names) == cols(), role_, " has ", cols(),
          " columns but ", table_.names.size(), " names");
  for (const Index row : table_.rows) {
    require(cols() == 0 || (row >= 0 && row < rows_), role_, " has no row ", row);
  }
  if (!table_.rows.empty()) rows_ = static_cast<Index>(table_.rows.size());
}

std::string Columns::describe(int column) const {
  if (table_.names.empty()) return message(role_, " column ", column);
  return message(role_, " column '", table_.names[column], "'");
}

void Columns::read(Indices columns, Index first, MatRef out) const {
  if (columns.empty()) return;
  // In a row-major table, neighbouring columns share cache lines: keep few rows in play at once.
  const bool by_row = table_.parts[places_[columns[0]].part].row_stride != 1;
  const Index run = by_row ? 128 : std::max<Index>(1, out.rows());
  for (Index at = 0; at < out.rows(); at += run) {
    const auto count = static_cast<std::size_t>(std::min(run, out.rows() - at));
    for (int i = 0; i < length(columns); ++i) {
      const auto [part, column] = places_[columns[i]];
      const MatrixView& view = table_.parts[part];
      reader_for(view.type)(view, column, table_.rows, first + at, {&out(at, i), count});
    }
  }
}

Mat Columns::read_all() const {
  Mat all(rows(), cols());
  read(sequence(cols()), 0, all);
  return all;
}

}  // namespace bsur
