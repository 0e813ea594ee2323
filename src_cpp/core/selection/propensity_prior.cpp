#include "selection/propensity_prior.hpp"

namespace bsur {

/// A cell alone in its row has pi_j integrated out, approximately; any other conditions on it.
void PropensityPrior::log_odds(Indices predictors, int response, float* out) const {
  const int count = length(predictors);
  if (exchangeable()) {
    std::fill_n(out, count, lone_odds_(response, 0));
  } else {
    for (int i = 0; i < count; ++i) out[i] = lone_odds_(response, predictors[i]);
  }
  for (int i = 0; i < count; ++i) {
    const int j = predictors[i];
    if (row_size(j) > 0 && row_mates({j, response}) > 0) out[i] = given_pi({j, response});
  }
}

void PropensityPrior::row_log_odds(int predictor, float* out) const {
  const float* const lone_odds = &lone_odds_(0, column(predictor));
  if (row_size(predictor) == 0) {
    std::copy_n(lone_odds, s_, out);
    return;
  }
  const double pi = pi_[predictor];
  const double* const o = &rates_(0, column(predictor));
  std::fill(out + s_, out + padded(s_), 1);
#pragma omp simd
  for (int k = 0; k < s_; ++k)
    out[k] = static_cast<float>(o[k] * pi / std::max(1 - (o[k] * pi), 1e-30));
  Eigen::Map<Eigen::ArrayXf> odds(out, padded(s_));
  odds = odds.max(1e-37F).log();
#pragma omp simd
  for (int k = 0; k < s_; ++k) out[k] = o[k] * pi >= 1 ? certain : out[k];
  if (row_size(predictor) > 1) return;
  const auto lone = std::find(row(predictor), row(predictor) + s_, 1) - row(predictor);
  out[lone] = lone_odds[lone];
}

bool PropensityPrior::try_flips(std::span<const Cell> cells, double log_rest, Random& random) {
  redrawn_.clear();
  for (std::size_t first = 0, last = 0; first < cells.size(); first = last) {
    const int j = cells[first].predictor;
    int untouched = row_size(j);
    for (; last < cells.size() && cells[last].predictor == j; ++last) {
      untouched -= static_cast<int>(has(cells[last]));
    }
    const auto in_row = cells.subspan(first, last - first);
    if (untouched > 0) {
      for (const Cell cell : in_row) {
        log_rest += has(cell) ? -given_pi(cell) : given_pi(cell);
        flip(cell);
      }
      continue;
    }
    log_rest -= load_row(j).weigh(pi_[j], nullptr);
    for (const Cell cell : in_row) flip(cell);
    log_rest += load_row(j).weigh(redrawn_.emplace_back(j, 0).second, &random);
  }
  if (!random.accept(log_rest)) {
    for (const Cell cell : cells) flip(cell);
    return false;
  }
  for (const auto& [j, pi] : redrawn_) pi_[j] = pi;
  return true;
}

/// pi moves with the row. If the predictors share their rates, that leaves the prior unchanged.
bool PropensityPrior::try_row_move(int from, int to, Indices responses, double log_rest,
                                   Random& random) {
  if (!exchangeable()) {
    const auto in_place_of = [&](int j, Indices cells, double pi) {
      row_.load(rates_.col(j), log_rates_.col(j), totals_[j], cells);
      return row_.log_likelihood(pi);
    };
    log_rest += in_place_of(to, responses, pi_[from]) + in_place_of(from, {}, pi_[to]);
    log_rest -= in_place_of(from, responses, pi_[from]) + in_place_of(to, {}, pi_[to]);
  }
  if (!random.accept(log_rest)) return false;
  for (const int k : responses) {
    flip({from, k});
    flip({to, k});
  }
  std::swap(pi_[from], pi_[to]);
  return true;
}

bool PropensityPrior::update_row(int predictor, Random& random) {
  update_pi(predictor, random);
  return row_size(predictor) > 0;
}

void PropensityPrior::set_rates(const ConstMatRef& rates) {
  const auto [a, b] = pi_prior_;
  rates_ = rates;
  log_rates_ = rates_.array().log();
  totals_ = rates_.colwise().sum();
  square_totals_ = rates_.colwise().squaredNorm();
  lone_odds_.resize(s_, rates_.cols());
  for (Index j = 0; j < rates_.cols(); ++j) {
    const double shared = std::log(a) + (a * std::log(b + totals_[j]));
    const auto rate = b + (totals_[j] - rates_.col(j).array()).max(0.0);
    lone_odds_.col(j) = (log_rates_.col(j).array() + shared - ((a + 1) * rate.log())).cast<float>();
  }
}

void PropensityPrior::start(const ConstMatRef& rates, Random& random) {
  set_rates(rates);
  const Vec ceilings = 0.5 * rates_.colwise().maxCoeff().cwiseInverse();
  for (int j = 0; j < p_; ++j) {
    pi_[j] = std::min(random.gamma(pi_prior_.first) / (pi_prior_.second + totals_[column(j)]),
                      ceilings[column(j)]);
  }
}

void PropensityPrior::update_propensities(Random& random) {
  for (int j = 0; j < p_; ++j) {
    if (row_size(j) > 0) update_pi(j, random);
  }
  // Empty rows hardly affect anything, so they take turns.
  for (int turns = std::min(p_, 32 + (p_ / 64)); turns > 0; --turns) {
    turn_ = (turn_ + 1) % p_;
    if (row_size(turn_) == 0) update_pi(turn_, random);
  }
}

float PropensityPrior::given_pi(Cell cell) const {
  const double probability = rates_(cell.response, column(cell.predictor)) * pi_[cell.predictor];
  if (probability >= 1) return certain;
  return std::max(-certain, std::log(static_cast<float>(probability / (1 - probability))));
}

const RowPropensity& PropensityPrior::load_row(int j) {
  list_row(j, listed_);
  row_.load(rates_.col(column(j)), log_rates_.col(column(j)), totals_[column(j)], listed_);
  return row_;
}

void PropensityPrior::update_pi(int j, Random& random) {
  const double pi = pi_[j];
  const double shape = pi_prior_.first + row_size(j);
  if (row_size(j) > 1) {  // Near the clip the gamma proposal is a poor guide.
    load_row(j);
    pi_[j] *= std::exp(random.slice(
        2 / std::sqrt(shape), [&](double step) { return row_.log_density(pi * std::exp(step)); }));
    return;
  }
  const double rate = row_size(j) == 0 ? pi_prior_.second + totals_[column(j)] : load_row(j).rate();
  const double next = random.gamma(shape) / rate;
  const double u = random.uniform();
  // The ratio is at least 1 - pi^2 sum(o^2), which nearly always settles it.
  if (u >= 1 - (next * next * square_totals_[column(j)])) {
    load_row(j);
    const double log_ratio = (rate - pi_prior_.second) * (next - pi);
    if (!(std::log(u) < log_ratio + row_.log_remainder(next) - row_.log_remainder(pi))) return;
  }
  pi_[j] = next;
}

}  // namespace bsur
