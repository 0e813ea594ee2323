#include "data/design.hpp"

#include <limits>

#include "numeric/require.hpp"

namespace bsur {
namespace {

constexpr Index tile_rows = 8 * Ternary::word_rows;
constexpr int run_columns = 128;

}  // namespace

Design::Design(const Tables& tables, const Covariates& covariates, bool standardize,
               Workers& workers)
    : table_(tables.predictors),
      samples_(tables.samples),
      covariates_(covariates),
      basis_(covariates.basis),
      middle_(size()),
      reach_(size()),
      factor_(size()),
      squares_(size()),
      projected_(basis_.cols(), size()) {
  const std::vector<int> all = sequence(size());
  std::atomic<bool> ternary = covariates.centred && !samples_.weighted;
  each_run(all, workers, [&](int, Indices run) {
    if (!find_ranges(run)) ternary = false;
  });
  weighted_ = samples_.weighted;
  std::optional<Ternary> packed;
  if (ternary) packed.emplace(samples(), size());
  each_run(all, workers,
           [&](int, Indices run) { find_spreads(run, standardize, packed ? &*packed : nullptr); });
  ternary_ = std::move(packed);
}

void Design::each_run(Indices columns, Workers& workers,
                      const std::function<void(int, Indices)>& task) {
  workers.all((length(columns) + run_columns - 1) / run_columns, [&](int run) {
    const int first = run * run_columns;
    task(first, columns.subspan(first, std::min(run_columns, length(columns) - first)));
  });
}

template <typename Visit>
void Design::each_tile(Indices columns, Visit visit) const {
  Mat tile(std::min(tile_rows, samples()), length(columns));
  for (Index first = 0; first < samples(); first += tile_rows) {
    auto z = tile.topRows(std::min(tile_rows, samples() - first));
    read(columns, first, z);
    visit(first, z);
  }
}

void Design::read(Indices columns, Index first, MatRef out) const {
  if (!ternary_) table_.read(columns, first, out);
  for (int i = 0; i < length(columns); ++i) {
    const int j = columns[i];
    if (ternary_) {
      ternary_->read(j, first, {&out(0, i), static_cast<std::size_t>(out.rows())});
    } else {
      out.col(i) = (out.col(i).array() - middle_[j]) * (1 / reach_[j]);
      if (weighted_) out.col(i).array() *= samples_.roots.segment(first, out.rows()).array();
    }
  }
}

/// Returns whether the columns hold whole numbers that span at most 2, so that z is ternary.
bool Design::find_ranges(Indices columns) {
  Vec low = Vec::Constant(length(columns), std::numeric_limits<double>::infinity());
  Vec high = -low;
  bool whole = true;
  middle_(columns).setZero();
  reach_(columns).setOnes();
  each_tile(columns, [&](Index first, const auto& x) {
    for (int i = 0; i < length(columns); ++i) {
      samples_.require_finite(table_, columns[i], first, x.col(i));
      low[i] = std::min(low[i], x.col(i).minCoeff());
      high[i] = std::max(high[i], x.col(i).maxCoeff());
      whole = whole && (x.col(i).array() - x.col(i).array().rint()).abs().sum() == 0;
    }
  });
  for (int i = 0; i < length(columns); ++i) {
    const int j = columns[i];
    middle_[j] = (low[i] / 2) + (high[i] / 2);
    reach_[j] = (high[i] / 2) - (low[i] / 2);
    // A spread of one rounding error is a constant; the infinite reach reads it as zeros.
    if (reach_[j] <= 4e-16 * std::abs(middle_[j])) {
      reach_[j] = std::numeric_limits<double>::infinity();
    } else if (reach_[j] <= 1e-300) {
      throw InputError(message(table_.describe(j), " varies by only ", high[i] - low[i],
                               ", which is too little to compute with; rescale it"));
    } else if (!covariates_.centred) {
      reach_[j] += std::abs(std::exchange(middle_[j], 0));
    }
  }
  return whole && (high - low).maxCoeff() <= 2;
}

void Design::find_spreads(Indices columns, bool standardize, Ternary* packed) {
  Vec sum = Vec::Zero(length(columns));
  Vec square = sum;
  Mat projected = Mat::Zero(basis_.cols(), length(columns));
  each_tile(columns, [&](Index first, const auto& z) {
    sum.noalias() += z.transpose() * samples_.roots.segment(first, z.rows());
    square += z.colwise().squaredNorm();
    projected.noalias() += basis_.middleRows(first, z.rows()).transpose() * z;
    for (int i = 0; packed != nullptr && i < length(columns); ++i) {
      packed->write(columns[i], first, {z.col(i).data(), static_cast<std::size_t>(z.rows())});
    }
  });
  projected_(Eigen::all, columns) = projected;
  for (int i = 0; i < length(columns); ++i) {
    const int j = columns[i];
    const double left = square[i] - projected.col(i).squaredNorm();
    factor_[j] = 0;
    if (left > 1e-12 * square[i]) {
      const double about_mean = square[i] - std::pow(sum[i] / covariates_.constant_norm, 2);
      const double spread =
          std::sqrt(std::max(about_mean, 1e-15 * square[i]) / (samples_.count - 1));
      if (!standardize) require_usable_spread(table_, j, spread * reach_[j]);
      factor_[j] = standardize ? 1 / spread : reach_[j];
    }
    squares_[j] = std::max(left, 0.0) * factor_[j] * factor_[j];
  }
}

Vec Design::coordinates(int j) const {
  // The basis opens with the constant column, which takes the whole of the offset.
  Vec found = projected_.col(j);
  if (covariates_.centred) found[0] += middle_[j] / reach_[j] * covariates_.constant_norm;
  return found * factor_[j];
}

Vec Design::column(int j) const {
  Vec z(samples());
  read({&j, 1}, 0, z);
  z.noalias() -= basis_ * projected_.col(j);
  return z *= factor_[j];
}

void Design::cross(Indices columns, const ConstMatRef& residuals, MatRef out) const {
  out.setZero();
  for (int at = 0; at < length(columns); at += run_columns) {
    const Indices run = columns.subspan(at, std::min(run_columns, length(columns) - at));
    each_tile(run, [&](Index first, const auto& z) {
      out.middleRows(at, z.cols()).noalias() +=
          z.transpose() * residuals.middleRows(first, z.rows());
    });
  }
  out = Vec(factor_(columns)).asDiagonal() * out;
}

void Design::quick_cross(Indices columns, const ConstMatRef& residuals, MatRef out) const {
  // Few samples gain no speed, and are often fitted more closely than single precision can tell.
  if (!ternary_ || samples() < Ternary::word_rows / 2) {
    cross(columns, residuals, out);
    return;
  }
  ternary_->cross(columns, residuals, out);
  out = Vec(factor_(columns)).asDiagonal() * out;
}

void Design::gram(Indices a, Indices b, MatRef out) const {
  out.noalias() = -Mat(projected_(Eigen::all, a)).transpose() * Mat(projected_(Eigen::all, b));
  if (ternary_) {
    for (int k = 0; k < length(b); ++k) {
      for (int i = 0; i < length(a); ++i) out(i, k) += ternary_->dot(a[i], b[k]);
    }
  } else {
    Mat other(std::min(tile_rows, samples()), length(b));
    each_tile(a, [&](Index first, const auto& z) {
      read(b, first, other.topRows(z.rows()));
      out.noalias() += z.transpose() * other.topRows(z.rows());
    });
  }
  out = Vec(factor_(a)).asDiagonal() * out * Vec(factor_(b)).asDiagonal();
}

}  // namespace bsur
