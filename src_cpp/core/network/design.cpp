#include "network/design.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

struct RegressionRule {
  const char* name;
  double intercept_sd;
  double slope_sd;
  double lowest;  ///< This and the next bound what fixed coefficients may give a pair.
  double highest;
};

constexpr std::array<RegressionRule, PairDesign::regressions> regression_rules{
    {{"probability", 1.5, 1, -100, 100},
     {"mean", 0.2, 0.1, -10, 10},
     {"scale", 0.5, 0.25, -10, 5}}};

/// Differences below this share of a network's values are rounding, as that of single precision.
constexpr double network_rounding = 1e-6;

}  // namespace

PairDesign::PairDesign(const Network& spec, const Columns& responses)
    : responses_(responses.cols()),
      terms_(1 + length(spec.networks)),
      values_(Mat::Zero(padded(responses_), Index{responses_} * terms_)) {
  for (int k = 0; k < responses_; ++k) values_.col(Index{k} * terms_).setOnes();
  std::vector<std::string> names{"intercept"};
  Vec damping = Vec::Ones(terms_);
  for (const ExternalNetwork& network : spec.networks) {
    require(std::find(names.begin(), names.end(), network.name) == names.end(),
            "the network name '", network.name, "' is taken by the intercept or another network");
    // A network with a few extreme values would otherwise give their pairs absurd priors.
    damping[length(names)] = std::min(1.0, 5 / standardize(network, length(names), responses));
    names.push_back(network.name);
  }

  const std::array centres{std::log(2.0 / std::max(responses_ - 3, 2)), 0.0, std::log(0.2)};
  const std::array given{&spec.probability, &spec.mean, &spec.scale};
  for (const Regression regression : {probability, mean, scale}) {
    const RegressionRule& rule = regression_rules[regression];
    CoefficientPrior& prior = priors_[regression];
    prior.mean = centres[regression] * Vec::Unit(terms_, 0);
    prior.sd = rule.slope_sd * damping;
    prior.sd[0] = rule.intercept_sd;
    for (const std::string& name : names) {
      prior.names.push_back(message("network_", rule.name, "[", name, "]"));
    }
    if (const auto& coefficients = *given[regression]) fix(regression, *coefficients);
  }
}

double PairDesign::standardize(const ExternalNetwork& network, int term, const Columns& responses) {
  const int s = responses_;
  const std::string name = message("the network '", network.name, "'");
  require(std::ssize(network.values) == Index{s} * s, name, " must have ", s, " x ", s,
          " values, not ", network.values.size());
  require(s >= 3, name, " cannot vary over pairs: networks need at least 3 responses, not ", s);
  Mat values = Eigen::Map<const Mat>(network.values.data(), s, s);
  values.diagonal().setZero();
  const auto between = [&](Index a, Index b) {
    return message(" between ", responses.describe(static_cast<int>(std::min(a, b))), " and ",
                   responses.describe(static_cast<int>(std::max(a, b))));
  };
  Index a = 0;
  Index b = 0;
  if (values.array().isFinite().cast<int>().minCoeff(&a, &b) == 0) {
    throw InputError(message(name, " has a missing or infinite value", between(a, b)));
  }
  const double largest = std::max(values.cwiseAbs().maxCoeff(), 1e-300);
  values /= largest;
  if ((values - values.transpose()).cwiseAbs().maxCoeff(&a, &b) > network_rounding) {
    throw InputError(message(name, " is not symmetric: it has ", largest * values(a, b), " and ",
                             largest * values(b, a), between(a, b)));
  }

  const double pairs = s * (s - 1.0);
  Mat centred = ((values + values.transpose()) / 2).array() - (values.sum() / pairs);
  centred.diagonal().setZero();
  require(centred.cwiseAbs().maxCoeff() > 1e-12, name,
          " is constant: it has the same value for all pairs of responses");
  centred /= std::sqrt(centred.squaredNorm() / pairs);
  for (int k = 0; k < s; ++k) values_.col((Index{k} * terms_) + term).head(s) = centred.col(k);
  return centred.cwiseAbs().maxCoeff();
}

void PairDesign::fix(Regression regression, const std::vector<double>& coefficients) {
  const RegressionRule& rule = regression_rules[regression];
  require(length(coefficients) == terms_, "Network ", rule.name,
          " needs an intercept and a coefficient per network, ", terms_, " in all, not ",
          coefficients.size());
  CoefficientPrior& prior = priors_[regression];
  prior.mean = Eigen::Map<const Vec>(coefficients.data(), terms_);
  prior.fixed = true;
  require(prior.mean.allFinite(), "Network ", rule.name, " must be finite");
  for (int k = 1; k < responses_; ++k) {
    for (const double value : Vec(of(k).topRows(k) * prior.mean)) {
      require(value >= rule.lowest && value <= rule.highest, "the linear predictor of Network ",
              rule.name, " must lie from ", rule.lowest, " to ", rule.highest,
              " for every pair, not at ", value);
    }
  }
}

}  // namespace bsur
