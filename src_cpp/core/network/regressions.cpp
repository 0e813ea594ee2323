#include "network/regressions.hpp"

namespace bsur {
namespace {

/// A log likelihood around one value of the coefficients.
struct LocalCurve {
  double value = 0;
  Vec gradient;
  Mat information;  ///< Only the lower triangle counts.

  explicit LocalCurve(Index size) : gradient(Vec::Zero(size)), information(Mat::Zero(size, size)) {}

  /// Adds rows with these first and negated second derivatives in their linear predictors.
  void add(const ConstMatRef& terms, const Eigen::Ref<const Eigen::ArrayXd>& first,
           const Eigen::Ref<const Eigen::ArrayXd>& second) {
    for (Index j = 0; j < terms.cols(); ++j) {
      gradient[j] += (terms.col(j).array() * first).sum();
      for (Index i = j; i < terms.cols(); ++i) {
        information(i, j) += (terms.col(i).array() * terms.col(j).array() * second).sum();
      }
    }
  }
};

/// The log posterior at a point, the Newton step from it, and the root of its curvature.
struct NewtonPoint {
  double value;
  Vec step;
  Mat root;

  NewtonPoint(const Vec& at, LocalCurve curve, const CoefficientPrior& prior) {
    const Vec deviation = (at - prior.mean).cwiseQuotient(prior.sd);
    curve.information.diagonal() += prior.sd.cwiseAbs2().cwiseInverse();
    const Eigen::LLT<Mat> factor(curve.information);
    value = factor.info() == Eigen::Success ? curve.value - (deviation.squaredNorm() / 2)
                                            : -std::numeric_limits<double>::infinity();
    step = factor.solve(curve.gradient - deviation.cwiseQuotient(prior.sd));
    root = factor.matrixU();
  }
};

/// A Metropolis-Hastings step that goes some multiple of the Newton step, plus noise. Most go well
/// past the mode, which speeds the slow drift that the coefficients share with the graph. Those
/// that stay put are a random walk, which gets out of tails where Newton's approximation is poor.
template <typename Likelihood>
void newton_move(Vec& at, const CoefficientPrior& prior, bool climbing, Random& random,
                 Likelihood likelihood) {
  if (prior.fixed) return;
  const NewtonPoint here(at, likelihood(at), prior);
  Vec noise(at.size());
  for (double& entry : noise) entry = random.normal();
  const Vec spread_out = here.root.triangularView<Eigen::Upper>().solve(noise);
  if (climbing) {
    const Vec step = here.step + spread_out;
    if (step.allFinite()) {
      at += step / std::max(1.0, 4 * step.cwiseQuotient(prior.sd).cwiseAbs().maxCoeff());
    }
    return;
  }
  const double kind = random.uniform();
  const double multiple = kind < 0.8 ? 1.9 : (kind < 0.9 ? 1 : 0);
  const double spread = multiple > 0 ? std::sqrt(multiple * (2 - multiple)) : 1;
  const Vec proposal = at + (multiple * here.step) + (spread * spread_out);
  const NewtonPoint there(proposal, likelihood(proposal), prior);
  const Vec back = there.root * (at - proposal - (multiple * there.step)) / spread;
  const double volume = (there.root.diagonal().array() / here.root.diagonal().array()).log().sum();
  if (random.accept(there.value - here.value + volume +
                    ((noise.squaredNorm() - back.squaredNorm()) / 2))) {
    at = proposal;
  }
}

/// The likelihood of the log odds' coefficients, given the sum of the edges' terms.
LocalCurve edge_curve(const PairDesign& design, const Vec& joined, const Vec& at) {
  LocalCurve curve(at.size());
  const int rows = padded(design.responses());
  Eigen::ArrayXd linear(rows);
  Eigen::ArrayXd small(rows);
  Eigen::ArrayXd first(rows);
  Eigen::ArrayXd second(rows);
  for (int k = 1; k < design.responses(); ++k) {
    const int size = padded(k);
    const auto terms = design.of(k).topRows(size);
    linear.head(size).matrix().noalias() = terms * at;
    small.head(size) = (-linear.head(size).abs().min(200.0)).exp();
    second.head(size) = (1 + small.head(size)).log();
    curve.value -= (linear.head(k).max(0.0) + second.head(k)).sum();
#pragma omp simd
    for (int l = 0; l < size; ++l) {
      const double larger = 1 / (1 + small[l]);
      const double smaller = small[l] * larger;
      first[l] = linear[l] > 0 ? -larger : -smaller;
      second[l] = larger * smaller;
    }
    first.segment(k, size - k).setZero();
    second.segment(k, size - k).setZero();
    curve.add(terms, first.head(size), second.head(size));
  }
  curve.value += joined.dot(at);
  curve.gradient += joined;
  return curve;
}

}  // namespace

PairRegressions::PairRegressions(const PairDesign& design, Random& random) : design_(design) {
  for (int regression = 0; regression < PairDesign::regressions; ++regression) {
    const CoefficientPrior& prior = design.prior(regression);
    coefficients_[regression] = prior.mean;
    if (!prior.fixed) coefficients_[regression][0] += prior.sd[0] * random.normal() / 4;
  }
}

void PairRegressions::priors_of(int response, PairPriors& out) const {
  const auto terms = design_.of(response);
  const auto predict = [&](int regression, Eigen::ArrayXd& linear) {
    const Vec& at = coefficients_[regression];
    linear.setConstant(terms.rows(), at[0]);
    for (int j = 1; j < length(at); ++j) linear += at[j] * terms.col(j).array();
  };
  predict(PairDesign::probability, out.log_odds);
  predict(PairDesign::mean, out.mean);
  predict(PairDesign::scale, out.weight);
  out.weight = (-2 * out.weight).exp();
}

void PairRegressions::update(const Precision& precision, bool climbing, Random& random) {
  Index edges = 0;
  for (int k = 0; k < precision.size(); ++k) edges += length(precision.support(k)) - 1;
  Mat terms(edges / 2, design_.terms());
  Eigen::ArrayXd partial(terms.rows());
  const Vec unit = precision.diagonal().cwiseSqrt().cwiseInverse();
  Index row = 0;
  for (int k = 0; k < precision.size(); ++k) {
    for (const int l : precision.support(k)) {
      if (l >= k) continue;
      terms.row(row) = design_.of(k).row(l);
      partial[row++] = -precision(l, k) * unit[l] * unit[k];
    }
  }

  const auto move = [&](int regression, auto likelihood) {
    newton_move(coefficients_[regression], design_.prior(regression), climbing, random, likelihood);
  };
  const Vec joined = terms.colwise().sum();
  move(PairDesign::probability, [&](const Vec& at) { return edge_curve(design_, joined, at); });

  const Eigen::ArrayXd weight = (-2 * (terms * coefficients_[PairDesign::scale]).array()).exp();
  move(PairDesign::mean, [&](const Vec& at) {
    const Eigen::ArrayXd misfit = partial - (terms * at).array();
    LocalCurve curve(at.size());
    curve.value = -(weight * misfit.square()).sum() / 2;
    curve.add(terms, weight * misfit, weight);
    return curve;
  });

  const Eigen::ArrayXd squares =
      (partial - (terms * coefficients_[PairDesign::mean]).array()).square();
  move(PairDesign::scale, [&](const Vec& at) {
    const Eigen::ArrayXd log_scale = terms * at;
    const Eigen::ArrayXd relative = squares * (-2 * log_scale).exp();
    LocalCurve curve(at.size());
    curve.value = -(log_scale + (relative / 2)).sum();
    curve.add(terms, relative - 1, 2 * relative);
    return curve;
  });
}

void PairRegressions::read(Readings& out) const {
  for (int regression = 0; regression < PairDesign::regressions; ++regression) {
    const CoefficientPrior& prior = design_.prior(regression);
    for (int j = 0; j < design_.terms() && !prior.fixed; ++j) {
      out.push_back({prior.names[j].c_str(), -1, coefficients_[regression][j], false});
    }
  }
}

}  // namespace bsur
