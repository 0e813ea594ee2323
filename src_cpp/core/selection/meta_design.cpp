#include "selection/meta_design.hpp"

#include "numeric/require.hpp"
#include "selection/prior.hpp"

namespace bsur {
namespace {

// Standard deviations of the default prior, in log odds. A slope is per standard deviation.
constexpr double meta_slope_sd = 0.7;
constexpr double meta_intercept_sd = 1.5;
constexpr double meta_response_sd = 1;  ///< Of each response's intercept around their common one.

constexpr double largest_meta_value = 1e100;

/// The odds against inclusion before the bounds, kept where both outcomes remain possible.
CellTable odds_against(const CellTable& linear) { return (-linear.max(-60.0).min(35.0)).exp(); }

/// Views values that are given per predictor or per cell.
Eigen::Map<const CellTable> view_cells(const std::vector<double>& given, int p, int s,
                                       const std::string& name) {
  const auto size = std::ssize(given);
  require(size == p || size == Index{p} * s, name, " has ", size,
          " entries; give one per predictor (", p, ") or one per cell (", p, " x ", s, ")");
  return {given.data(), p, size / p};
}

}  // namespace

MetaDesign::MetaDesign(const MetaCovariates& spec, int p, int s)
    : p_(p),
      s_(s),
      intercepts_(spec.response_intercepts ? s : 1),
      columns_(intercepts_),
      lower_(spec.lower),
      upper_(spec.upper) {
  require(p > 0, "meta-covariates need candidate predictors");
  require(lower_ >= 0 && upper_ - lower_ >= 1e-12 && upper_ <= 1,
          "the bounds on the prior probability must satisfy 0 <= lower < upper <= 1, not ", lower_,
          " and ", upper_);
  const auto per_cell = [&](const std::vector<double>& given) { return std::ssize(given) > p; };
  if (per_cell(spec.fixed_prob) || std::ranges::any_of(spec.values, per_cell)) columns_ = s;
  read_fixed(spec.fixed_prob);
  read_values(spec);
  choose_prior(spec);

  const auto given = std::ssize(spec.theta);
  if (spec.method != MetaMethod::fixed) {
    require(given == 0, "theta cannot be both given and estimated");
    return;
  }
  require(given == dimension(), "theta has ", given, " entries where the prior has ", dimension(),
          ": ", intercepts_, " for the intercept and ", slopes(), " for the meta-covariates");
  const Eigen::Map<const Vec> theta(spec.theta.data(), given);
  require((theta.array().abs() <= largest_meta_value).all(), "theta must be finite, below 1e100");
  start_ = to_given_.triangularView<Eigen::Upper>().solve(theta);
}

void MetaDesign::read_fixed(const std::vector<double>& given) {
  learned_.setOnes(p_, columns_);
  fixed_.setZero(p_, columns_);
  if (given.empty()) return;
  const auto table = view_cells(given, p_, s_, "fixed_prob");
  for (int k = 0; k < columns_; ++k) {
    for (int j = 0; j < p_; ++j) {
      const double prob = table(j, k % table.cols());
      if (std::isnan(prob)) continue;
      require(prob >= 0 && prob <= 1, "fixed_prob must lie between 0 and 1, not ", prob);
      learned_(j, k) = 0;
      fixed_(j, k) = prob;
    }
  }
}

/// Values are scaled over the learned cells, and under the default prior also centred. There a
/// constant becomes a column of zeros, whose slope keeps its prior.
void MetaDesign::read_values(const MetaCovariates& spec) {
  const int count = length(spec.values);
  to_given_.setIdentity(intercepts_ + count, intercepts_ + count);
  const CellTable cell_shares = learned_ / std::max(learned_.sum(), 1.0);
  const CellTable row_shares = cell_shares.rowwise().sum();
  for (int i = 0; i < count; ++i) {
    const std::string name = message("meta-covariate ", i);
    const CellTable given = view_cells(spec.values[i], p_, s_, name);
    require((given.abs() <= largest_meta_value).all(), name, " must be finite, below 1e100");
    const CellTable& shares = given.cols() == 1 ? row_shares : cell_shares;
    const double centre = spec.theta_sd ? 0 : (shares * given).sum();
    const double scale = std::sqrt((shares * (given - centre).square()).sum());
    const bool varies = scale > std::max(1e-11 * std::abs(centre), 1 / largest_meta_value);
    if (!varies && spec.method != MetaMethod::fixed) {
      values_.emplace_back(CellTable::Zero(p_, 1));
      continue;
    }
    const double unit = varies ? scale : 1;
    values_.emplace_back((given - centre) / unit);
    to_given_.col(intercepts_ + i).head(intercepts_).setConstant(-centre / unit);
    to_given_(intercepts_ + i, intercepts_ + i) = 1 / unit;
  }
}

void MetaDesign::read_prior(const MetaCovariates& spec) {
  const Index size = dimension();
  require(!spec.theta_sd, "theta_sd cannot be combined with theta_mean and theta_precision");
  require(std::ssize(spec.theta_mean) == size && std::ssize(spec.theta_precision) == size * size,
          "theta_mean needs ", size, " entries, and theta_precision ", size, " x ", size);
  const Vec mean = Eigen::Map<const Vec>(spec.theta_mean.data(), size);
  const Mat precision = Eigen::Map<const Mat>(spec.theta_precision.data(), size, size);
  require(mean.allFinite() && precision.allFinite() && precision.isApprox(precision.transpose()) &&
              Eigen::LLT<Mat>(precision).info() == Eigen::Success,
          "theta_mean must be finite, and theta_precision symmetric and positive definite");
  start_ = prior_mean_ = to_given_.triangularView<Eigen::Upper>().solve(mean);
  prior_precision_ = to_given_.transpose() * Mat(precision * to_given_);
}

void MetaDesign::choose_prior(const MetaCovariates& spec) {
  if (!spec.theta_mean.empty() || !spec.theta_precision.empty()) {
    read_prior(spec);
    return;
  }
  start_.setZero(dimension());
  start_.head(intercepts_).setConstant(-std::log(default_odds_against(p_)));
  if (spec.theta_sd) {
    prior_mean_.setZero(dimension());
    prior_precision_ =
        (to_given_.diagonal() / positive("theta_sd", *spec.theta_sd)).cwiseAbs2().asDiagonal();
    return;
  }
  // About one effect per response. Under a looser prior, noise can pass for many tiny effects.
  prior_mean_.setZero(dimension());
  prior_mean_.head(intercepts_).setConstant(-std::log(p_ + 1.0));
  prior_precision_ = Mat::Identity(dimension(), dimension()) / std::pow(meta_slope_sd, 2);
  // The inverse of own * I + common * 11'.
  const double own = std::pow(meta_response_sd, 2);
  const double common = std::pow(meta_intercept_sd, 2) - own;
  auto block = prior_precision_.topLeftCorner(intercepts_, intercepts_);
  block.setConstant(-common / own / (own + (intercepts_ * common)));
  block.diagonal().array() += 1 / own;
}

Mat MetaDesign::rows(int column) const {
  Mat found(p_, 1 + slopes());
  found.col(0) = learned_.col(column);
  for (int i = 0; i < slopes(); ++i) found.col(1 + i) = learned_.col(column) * values(i, column);
  return found;
}

std::vector<int> MetaDesign::places(int column) const {
  std::vector<int> found = sequence(1 + slopes(), intercepts_ - 1);
  found[0] = column % intercepts_;
  return found;
}

void MetaDesign::add_cell(int predictor, int response, double weight, Eigen::Ref<Vec> sum) const {
  const int k = column(response);
  weight *= learned_(predictor, k);
  sum[k % intercepts_] += weight;
  for (int i = 0; i < slopes(); ++i) sum[intercepts_ + i] += weight * values(i, k)[predictor];
}

Vec MetaDesign::first_moment(const CellTable& weights) const {
  Vec sum = Vec::Zero(dimension());
  for (int k = 0; k < columns_; ++k) {
    sum(places(k)) += Vec(rows(k).transpose() * weights.col(k).matrix());
  }
  return sum;
}

Mat MetaDesign::second_moment(const CellTable& weights) const {
  Mat sum = Mat::Zero(dimension(), dimension());
  for (int k = 0; k < columns_; ++k) {
    const Mat w = rows(k);
    const Mat weighted = weights.col(k).matrix().asDiagonal() * w;
    sum(places(k), places(k)) += Mat(w.transpose() * weighted);
  }
  return sum;
}

CellTable MetaDesign::linear(const Vec& theta) const {
  CellTable found(p_, columns_);
  for (int k = 0; k < columns_; ++k) {
    found.col(k).setConstant(theta[k % intercepts_]);
    for (int i = 0; i < slopes(); ++i) found.col(k) += theta[intercepts_ + i] * values(i, k);
  }
  return found;
}

CellTable MetaDesign::probability(const CellTable& linear, int first) const {
  const CellTable free = lower_ + ((upper_ - lower_) / (1 + odds_against(linear)));
  return (learned_.middleCols(first, linear.cols()) * free) +
         fixed_.middleCols(first, linear.cols());
}

MetaDesign::Link MetaDesign::link(const Vec& theta) const {
  const CellTable against = odds_against(linear(theta));
  const CellTable u = 1 / (1 + against);
  const CellTable rest = against * u;
  const double range = upper_ - lower_;
  Link found{lower_ + (range * u), (1 - upper_) + (range * rest), {}, {}};
  found.slope = range * u * rest / (found.in * found.out);
  found.bend = found.slope * ((rest - u) - (found.slope * (found.out - found.in)));
  return found;
}

}  // namespace bsur
