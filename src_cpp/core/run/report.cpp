#include "run/report.hpp"

namespace bsur {
namespace {

template <typename Values>
Matrix to_matrix(const Values& values, Index rows, Index cols) {
  Matrix matrix(rows, cols);
  Eigen::Map<Mat>(matrix.values.data(), rows, cols) = values.reshaped(rows, cols);
  return matrix;
}

Matrix to_matrix(const Mat& values) { return to_matrix(values, values.rows(), values.cols()); }

/// Estimates that are unbiased can stray just outside [0, 1].
template <typename Shape>
Estimate estimate(const Pooled& pooled, Shape shape) {
  return {shape(pooled.mean.max(0.0).min(1.0), 0), shape(pooled.error_variance.sqrt(), 0),
          shape(indicator_rhat(pooled), 1), shape(indicator_ess(pooled), pooled.iterations)};
}

class Units {
 public:
  explicit Units(const Problem& problem)
      : problem_(problem),
        y_(problem.responses.scale),
        x_(problem.p()),
        projected_(problem.covariates.basis.cols(), problem.p()) {
    for (int j = 0; j < problem.p(); ++j) {
      x_[j] = problem.design.scale(j);
      projected_.col(j) = problem.design.coordinates(j);
    }
  }

  [[nodiscard]] Mat coef(const Mat& values) const {
    return x_.cwiseInverse().asDiagonal() * values * y_.asDiagonal();
  }
  [[nodiscard]] double coef(const Effect& e) const { return e.value / x_[e.row] * y_[e.response]; }
  [[nodiscard]] double precision(const Effect& e) const {
    return e.value / y_[e.row] / y_[e.response];
  }
  [[nodiscard]] Mat covariance(const Mat& values) const {
    return values.cwiseProduct(y_ * y_.transpose());
  }

  /// The intercepts and the covariates' coefficients take up what the effects leave.
  [[nodiscard]] Mat fixed(const Mat& coef) const { return from_coordinates(-projected_ * coef); }
  [[nodiscard]] Mat fixed(const Draw& draw) const {
    Mat shift = draw.fixed_noise;
    for (const Effect& e : draw.effects) shift.col(e.response) -= e.value * projected_.col(e.row);
    return from_coordinates(shift);
  }

 private:
  [[nodiscard]] Mat from_coordinates(const Mat& shift) const {
    return problem_.responses.fitted +
           problem_.covariates.to_coefficients * shift * y_.asDiagonal();
  }

  const Problem& problem_;
  const Vec& y_;
  Vec x_;
  Mat projected_;
};

template <typename Convert>
void append(SparseDraws& out, const Effects& entries, Convert convert) {
  for (const Effect& entry : entries) {
    out.row.push_back(entry.row);
    out.col.push_back(entry.response);
    out.value.push_back(convert(entry));
  }
  out.start.push_back(std::ssize(out.value));
}

void append(Matrix& out, const Mat& draw) {
  out.values.insert(out.values.end(), draw.data(), draw.data() + draw.size());
  out.rows = draw.size();
  ++out.cols;
}

void report_draws(const Review& review, const Units& units, Result& result) {
  Draws& draws = result.draws;
  for (int chain = 0; chain < length(review.records); ++chain) {
    for (const Draw& draw : review.records[chain]->draws.list()) {
      draws.chain.push_back(chain);
      append(draws.coef, draw.effects, [&](const Effect& e) { return units.coef(e); });
      append(draws.precision, draw.precision, [&](const Effect& e) { return units.precision(e); });
      append(draws.fixed, units.fixed(draw) + draw.latent.topRows(result.fixed.rows));
      append(draws.random, draw.latent.bottomRows(result.random.rows));
      for (int i = 0; i < length(draw.readings); ++i) {
        result.traces[i].draws.push_back(draw.readings[i]);
      }
    }
  }
}

}  // namespace

Result report(const Problem& problem, const Review& review, const Readings& readings) {
  const int p = problem.p();
  const int s = problem.s();
  const Units units(problem);
  Result result;
  result.pip = estimate(review.inclusion, [&](const Eigen::ArrayXd& values, double /*diagonal*/) {
    return to_matrix(values.matrix(), p, s);
  });
  result.edge_prob = estimate(review.edges, [&](const Eigen::ArrayXd& values, double diagonal) {
    Matrix square(s, s);
    for (int b = 0; b < s; ++b) {
      for (int a = 0; a < b; ++a) square(a, b) = square(b, a) = values[pair_index(a, b)];
      square(b, b) = diagonal;
    }
    return square;
  });

  const Vec per_visit = review.total(&Record::visits).cwiseInverse();
  const Mat coef = per_visit.asDiagonal() * review.total(&Record::coef);
  const Mat square = per_visit.asDiagonal() * review.total(&Record::coef_square);
  result.coef = to_matrix(units.coef(coef));
  result.coef_sd = to_matrix(units.coef((square - coef.cwiseAbs2()).cwiseMax(0.0).cwiseSqrt()));

  const double summaries = review.total(&Record::summaries);
  const Mat latent = review.total(&Record::latent) / summaries;
  const Mat fixed = units.fixed(coef);
  result.fixed = to_matrix(fixed + latent.topRows(fixed.rows()));
  result.random = to_matrix(latent.bottomRows(latent.rows() - fixed.rows()));
  result.covariance = to_matrix(units.covariance(review.total(&Record::covariance) / summaries));
  Mat partial_corr = review.total(&Record::partial_corr) / summaries;
  partial_corr.diagonal().setOnes();
  result.partial_corr = to_matrix((partial_corr + partial_corr.transpose()) / 2);
  Mat propensity = review.total(&Record::propensity) / summaries;
  propensity.col(1) = (propensity.col(1) - propensity.col(0).cwiseAbs2()).cwiseMax(0.0).cwiseSqrt();
  result.propensity = to_matrix(propensity);

  result.traces = review.traces;
  for (int i = 0; i < length(readings); ++i) {
    result.traces[i].name = readings[i].name;
    result.traces[i].response = readings[i].response;
  }
  report_draws(review, units, result);
  return result;
}

}  // namespace bsur
