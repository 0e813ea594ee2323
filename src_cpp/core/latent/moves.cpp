#include "latent/moves.hpp"

namespace bsur {
namespace {

/// The step between the variance ratios for which Gram matrices are kept.
constexpr double rung_ratio = 1.5;

}  // namespace

void LatentMoves::update(const Panel& panel, const Workers& workers) {
  model_.specific.update(state_.specific, residuals_, context_.precision, context_.random);
  impute_rows();
  for (int i = 0; i < length(model_.uses) && !workers.stopped(); ++i) {
    update_use(i, model_.uses[i].absorbs && panel.size() > 0 ? &panel : nullptr);
  }
}

/// Draws the common terms' coefficients, which makes rows independent, then each row's gaps
/// jointly.
void LatentMoves::impute_rows() {
  if (model_.patterns.empty()) return;
  const Precision& precision = context_.precision;
  const Mat& basis = problem_.covariates.basis;
  Mat noise(basis.cols(), problem_.s());
  for (auto row : noise.rowwise()) row = precision.noise(context_.random);
  residuals_.noalias() += basis * noise;
  Square storage;
  Vec step;
  for (const GapPattern& pattern : model_.patterns) {
    const int size = length(pattern.responses);
    auto factor = storage.sized(size);
    for (int j = 0; j < size; ++j) {
      for (int i = j; i < size; ++i)
        factor(i, j) = precision(pattern.responses[i], pattern.responses[j]);
    }
    cholesky(factor);
    const int* place = pattern.places.data();
    for (const int row : pattern.rows) {
      step.setZero(size);
      for (int j = 0; j < size; ++j) {
        const int k = pattern.responses[j];
        for (const int l : precision.support(k)) step[j] -= precision(l, k) * residuals_(row, l);
      }
      solve_lower(factor, step.data());
      for (double& entry : step) entry += context_.random.normal();
      solve_upper(factor, step.data(), size);
      for (int j = 0; j < size; ++j) {
        residuals_(row, pattern.responses[j]) += step[j];
        state_.coefficients[model_.gap_uses[pattern.responses[j]]][*place++] -= step[j];
      }
    }
  }
  residuals_.noalias() -= basis * Mat(basis.transpose() * residuals_);
}

Vec LatentMoves::ratios(int index, double variance) const {
  const Use& use = model_.uses[index];
  return use.spread * (variance * context_.precision(use.response, use.response));
}

void LatentMoves::update_use(int index, const Panel* panel) {
  const Use& use = model_.uses[index];
  const Term& term = model_.terms[use.term];
  const int k = use.response;
  const double precision = context_.precision(k, k);
  // The part of the response's residual that the other residuals do not predict.
  Vec z = Vec::Zero(residuals_.rows());
  for (const int l : context_.precision.support(k)) {
    z += context_.precision(l, k) / precision * residuals_.col(l);
  }
  residuals_.col(k) -= z;
  Vec b = term.project(z);
  if (panel != nullptr) select(index, *panel, z, b);

  Vec& coefficients = state_.coefficients[index];
  b += term.gram_times(coefficients);
  if (use.kind == Use::random) update_variance(index, b);
  const Vec drawn =
      Shrinkage(term, ratios(index, state_.variances[index])).draw(b, precision, context_.random);
  term.add(coefficients - drawn, z);
  residuals_.col(k) += z;
  if (use.kind == Use::covariates) {
    model_.specific.shift(state_.specific, k, use.directions * drawn);
  } else {
    coefficients = drawn;
  }
}

/// With the coefficients integrated out. The standard deviation is half-normal, with scale 1.
void LatentMoves::update_variance(int index, const Vec& b) {
  const Use& use = model_.uses[index];
  const double precision = context_.precision(use.response, use.response);
  double& variance = state_.variances[index];
  variance *= std::exp(context_.random.slice(4, [&](double step) {
    const double next = variance * std::exp(step);
    return ((step - next) / 2) +
           Shrinkage(model_.terms[use.term], ratios(index, next)).log_evidence(b, precision);
  }));
}

/// Sweeps the response's cells with the term integrated out. A random effect's Gram matrices would
/// change with its variance, so it is split into two independent parts: one, whose variance over
/// the noise's is the rung of a fixed ladder, is integrated out, and the small rest is held.
void LatentMoves::select(int index, const Panel& panel, Vec& z, Vec& b) {
  const Use& use = model_.uses[index];
  const Term& term = model_.terms[use.term];
  const int k = use.response;
  Vec freed = state_.coefficients[index];
  Vec rung_ratios;
  int rung = 0;
  if (use.kind == Use::random) {
    const double variance = state_.variances[index];
    const Vec full = ratios(index, variance);
    if (full.maxCoeff() < 0.2) return;
    rung = static_cast<int>(std::floor(std::log(full.maxCoeff()) / std::log(rung_ratio)));
    const double share = std::min(1.0, std::pow(rung_ratio, rung) / full.maxCoeff());
    rung_ratios = term.norms().cwiseAbs2() *
                  (std::pow(rung_ratio, rung) / std::pow(term.norms().maxCoeff(), 2));
    for (int i = 0; i < term.size(); ++i) {
      const double sd = std::sqrt(share * (1 - share) * variance * use.spread[i]);
      freed[i] = (share * freed[i]) + (sd * context_.random.normal());
    }
  }
  const Shrinkage shrinkage(term, rung_ratios);
  const Vec restored = term.gram_times(freed);

  std::vector<Effect> present(problem_.p());
  std::erase_if(effects_, [&](const Effect& e) {
    if (e.response == k) present[e.row] = e;
    return e.response == k;
  });
  Effects before;
  Vec change;
  for (int at = 0; at < panel.blocks(); ++at) {
    Block block = panel.block(at);
    const auto gram = model_.gram(block, use.term, rung, shrinkage);
    block.gram = gram->data();
    block.stride = gram->rows();
    block.squares = &(*gram)(0, block.size());
    Vec scores = Vec::Zero(padded(block.size()));
    term.scores(block.predictors, z, shrinkage.mean(b + restored) - freed,
                scores.head(block.size()));
    before.clear();
    change.setZero(block.size());
    for (int place = 0; place < block.size(); ++place) {
      if (!context_.prior.has({block.predictors[place], k})) continue;
      before.push_back(std::exchange(present[block.predictors[place]], {}));
      before.back().row = place;
      change[place] = -before.back().value;
    }
    for (Effect e : line_.update_alone(block, k, before, scores, context_)) {
      change[e.row] += e.value;
      e.row = block.predictors[e.row];
      present[e.row] = e;
    }
    for (int place = 0; place < block.size(); ++place) {
      if (change[place] == 0) continue;
      const Vec x = problem_.design.column(block.predictors[place]);
      z -= change[place] * x;
      b -= change[place] * (term.dense() ? term.overlap(block.predictors[place]) : term.project(x));
    }
  }
  std::copy_if(present.begin(), present.end(), std::back_inserter(effects_),
               [](const Effect& e) { return e.value != 0; });
}

/// In the directions that the gaps leave free, u_k = U rho + noise. With L L' the products of U in
/// those directions, u_k enters U'U only through L' rho + s - 1 normal draws, and a chi-square.
void LatentMoves::update_covariance(int response, int steps, const CovarianceStep& step) {
  const int index = model_.gap_uses[response];
  const Term& term = model_.terms[model_.uses[index].term];
  const Shrinkage flat(term, {});
  const int s = problem_.s();
  if (flat.rank() <= s) return;
  std::vector<int> others = sequence(s);
  std::erase(others, response);
  Mat projected(term.size(), s);
  for (int l = 0; l < s; ++l) projected.col(l) = term.project(residuals_.col(l));
  const Mat free = projected.transpose() * flat.mean(projected);
  ResidualProducts products{residuals_.transpose() * residuals_ / 2};
  const Vec observed = (2 * products.half.col(response)) - free.col(response);
  products.half.row(response).setZero();
  Square storage;
  auto factor = storage.sized(s - 1) = free(others, others);
  cholesky(factor);
  const Mat lower = factor.triangularView<Eigen::Lower>();

  const Precision& precision = context_.precision;
  Vec whitened(s - 1);
  Vec cross(s - 1);
  for (int i = 0; i < steps; ++i) {
    const double variance = 1 / precision(response, response);
    for (double& entry : whitened) entry = std::sqrt(variance) * context_.random.normal();
    for (const int l : precision.support(response)) {
      if (l == response) continue;
      whitened -=
          variance * precision(l, response) * lower.row(l - (l > response ? 1 : 0)).transpose();
    }
    cross.noalias() = lower * whitened;
    const double rest = 2 * context_.random.gamma(static_cast<double>(flat.rank() - (s - 1)) / 2);
    for (int l = 0; l < s - 1; ++l)
      products.half(others[l], response) = observed[others[l]] + cross[l];
    products.half(response, response) =
        (observed[response] + whitened.squaredNorm() + (variance * rest)) / 2;
    step(products);
  }
  update_use(index, nullptr);
}

}  // namespace bsur
