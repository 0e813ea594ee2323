#include "run/observer.hpp"

namespace bsur {
namespace {

/// The covariance and the propensities change slowly and cost more, so they are summed less often.
constexpr Index summary_spacing = 4;

}  // namespace

Observer::Observer(Chain& chain, const Round& round, Record& record)
    : chain_(chain),
      round_(round),
      record_(record),
      s_(round.problem.s()),
      all_(round.problem.p(), s_),
      panel_(round.panel.size(), s_),
      edges_{Vec::Zero(pair_count(s_)), Vec::Zero(pair_count(s_))} {}

BlockTally Observer::visit(const Block& block, bool in_panel) {
  PanelTally& sums = in_panel ? panel_ : all_;
  sums.visits.segment(block.begin, block.size()).array() += 1;
  for (const int j : block.predictors) record_.visits[j] += 1;
  return {sums.inclusion.middleRows(block.begin, block.size()), record_.coef, record_.coef_square};
}

void Observer::observe() {
  const Readings readings = chain_.readings(round_.latent);
  if (traces_.size() == 0) traces_.setZero(Record::series, length(readings));
  for (int i = 0; i < length(readings); ++i) {
    const double value = readings[i].value;
    const double compared = readings[i].positive ? std::log(value) : value;
    traces_(Record::value, i) += value;
    traces_(Record::value_square, i) += value * value;
    traces_(Record::compared, i) += compared;
    traces_(Record::compared_square, i) += compared * compared;
  }
  if (record_.iterations % summary_spacing == 0) summarize();
  if (record_.draws.wants(record_.iterations)) keep(readings);
  ++record_.iterations;
  iterations_ += 1;
}

void Observer::summarize() {
  const Precision& precision = chain_.covariance->precision();
  precision.invert(inverse_);
  record_.covariance += inverse_.topRows(s_);
  const Vec unit = precision.diagonal().cwiseSqrt().cwiseInverse();
  for (int k = 0; k < s_; ++k) {
    for (const int l : precision.support(k)) {
      record_.partial_corr(l, k) -= precision(l, k) * (unit[l] * unit[k]);
    }
  }
  const auto [draws, prior_mean] = chain_.prior->propensities(chain_.random);
  const Mat latent = round_.latent.coefficients(chain_.latent);
  if (record_.summaries == 0) {
    record_.propensity.setZero(draws.size(), 3);
    record_.latent.setZero(latent.rows(), s_);
  }
  record_.latent += latent;
  record_.propensity.col(0) += draws;
  record_.propensity.col(1) += draws.cwiseAbs2();
  record_.propensity.col(2).array() += (draws.array() > prior_mean).cast<double>();
  record_.summaries += 1;
}

void Observer::keep(const Readings& readings) {
  const Precision& precision = chain_.covariance->precision();
  Draw draw{chain_.effects,
            {},
            Mat(round_.problem.covariates.basis.cols(), s_),
            round_.latent.coefficients(chain_.latent),
            {}};
  for (int k = 0; k < s_; ++k) {
    for (const int l : precision.support(k)) {
      if (l <= k) draw.precision.push_back({.row = l, .response = k, .value = precision(l, k)});
    }
  }
  for (auto row : draw.fixed_noise.rowwise()) row = precision.noise(chain_.random);
  for (const Reading& reading : readings) draw.readings.push_back(reading.value);
  record_.draws.keep(std::move(draw));
}

void Observer::close() {
  if (iterations_ == 0) return;
  Mat& inclusion = all_.inclusion;
  inclusion(round_.panel.predictors(), Eigen::all) += panel_.inclusion;
  all_.visits(round_.panel.predictors()) += panel_.visits;
  inclusion.array().colwise() /= all_.visits.array();
  record_.inclusion.add(iterations_, inclusion.reshaped().array().cast<float>());

  Eigen::ArrayXf edges = (edges_.sum.array() / edges_.visits.array().max(1.0)).cast<float>();
  for (int b = 0; b < s_; ++b) {
    for (int a = 0; a < b; ++a) {
      if (edges_.visits[pair_index(a, b)] == 0 && chain_.covariance->has_edge(a, b))
        edges[pair_index(a, b)] = 1;
    }
  }
  record_.edges.add(iterations_, std::move(edges));
  record_.traces.add(iterations_, traces_.reshaped() / iterations_);
}

}  // namespace bsur
