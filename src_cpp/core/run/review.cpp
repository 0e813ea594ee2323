#include "run/review.hpp"

namespace bsur {
namespace {

constexpr double largest_rhat = 1.1;
constexpr double least_trace_ess = 50;
constexpr double least_iterations = 400;

template <typename Scalar>
Pooled pool_field(const Records& records, Batches<Scalar> Record::* field) {
  std::vector<const Batches<Scalar>*> chains;
  for (const Record* record : records) chains.push_back(&(record->*field));
  return pool(chains);
}

double largest(const Eigen::ArrayXd& values) {
  return values.size() == 0 ? 0 : values.maxCoeff<Eigen::PropagateNaN>();
}

Eigen::ArrayXd indicator_variance(const Pooled& pooled) {
  return (pooled.mean * (1 - pooled.mean)).max(0.0);
}

std::vector<Trace> summarize_traces(const Pooled& all) {
  const auto series = [](const Eigen::ArrayXd& values, int which) -> Eigen::ArrayXd {
    return values(Eigen::seq(which, Eigen::last, int{Record::series}));
  };
  const auto variance = [&](int which) -> Eigen::ArrayXd {
    return (series(all.mean, which + 1) - series(all.mean, which).square()).max(0.0);
  };
  const Pooled compared{series(all.mean, Record::compared),
                        series(all.error_variance, Record::compared),
                        series(all.split_variance, Record::compared), all.iterations};
  const Eigen::ArrayXd rhat = compared.rhat(variance(Record::compared), 1e-12);
  const Eigen::ArrayXd ess = compared.ess(variance(Record::compared));
  const Eigen::ArrayXd mean = series(all.mean, Record::value);
  const Eigen::ArrayXd sd = variance(Record::value).sqrt();
  const Eigen::ArrayXd mcse = series(all.error_variance, Record::value).sqrt();
  std::vector<Trace> traces(mean.size());
  for (int i = 0; i < length(traces); ++i) {
    traces[i] = {"", -1, {}, mean[i], sd[i], mcse[i], rhat[i], ess[i]};
  }
  return traces;
}

}  // namespace

// The floor keeps an indicator that hardly ever moves from raising a false alarm.
Eigen::ArrayXd indicator_rhat(const Pooled& pooled) {
  return pooled.rhat(indicator_variance(pooled), 1e-3);
}

Eigen::ArrayXd indicator_ess(const Pooled& pooled) {
  return pooled.ess(indicator_variance(pooled));
}

Review::Review(Records all)
    : records(std::move(all)),
      inclusion(pool_field(records, &Record::inclusion)),
      edges(pool_field(records, &Record::edges)),
      inclusion_error(std::sqrt(largest(inclusion.error_variance))),
      edge_error(std::sqrt(largest(edges.error_variance))),
      traces(summarize_traces(pool_field(records, &Record::traces))) {}

double Review::shortfall(double tolerance) const {
  double worst = least_iterations / inclusion.iterations;
  const auto consider = [&](double ratio) {
    worst = std::isnan(ratio) ? std::numeric_limits<double>::infinity() : std::max(worst, ratio);
  };
  const auto consider_rhat = [&](double rhat) { consider((rhat - 1) / (largest_rhat - 1)); };
  for (const double error : {inclusion_error, edge_error}) consider(std::pow(error / tolerance, 2));
  consider_rhat(largest(indicator_rhat(inclusion)));
  consider_rhat(largest(indicator_rhat(edges)));
  for (const Trace& trace : traces) {
    consider_rhat(trace.rhat);
    consider(least_trace_ess / trace.ess);
  }
  return worst;
}

}  // namespace bsur
