// Block L0 from end to end: check the data, estimate the penalties, search, and refit.
#include "bsur/l0.hpp"
#include "l0/penalties.hpp"
#include "l0/pilot.hpp"
#include "l0/search.hpp"
#include "numeric/require.hpp"

namespace bsur::l0 {
namespace {

/// Up to twice this many predictors share one window, and X'X is held. More are streamed.
constexpr int usual_width = 1024;

void check_request(const Tables& tables, const L0Effort& effort) {
  require(tables.responses.cols() == 1, "block L0 takes one response, but y has ",
          tables.responses.cols(), " columns");
  require(tables.covariates.cols() == 0, "block L0 takes no covariates");
  require(!tables.samples.weighted, "block L0 takes no weights and no summary statistics");
  require(tables.specific.empty() && tables.random_effects.empty(),
          "block L0 takes no restrictions and no random effects");
  tables.samples.require_finite(tables.responses, 0, 0, tables.responses.read_all().col(0));
  require(effort.enumerated <= 20, "at most 20 predictors can be enumerated");
  require(effort.window.value_or(1) > 0, "the window must hold at least one predictor");
  require(effort.sweeps > 0, "the pilot needs at least one sweep");
}

double column_mean(const Columns& table, int column) {
  Vec values(table.rows());
  table.read({&column, 1}, 0, values);
  return (values / static_cast<double>(table.rows())).sum();
}

/// Least squares from the columns themselves, which keeps the digits that X'X loses.
L0Result least_squares(const Tables& tables, const Problem& problem, const Criterion& criterion,
                       const std::vector<int>& support) {
  const int size = length(support);
  const auto y = problem.responses.values.col(0);
  const double unit = problem.responses.scale[0];
  Mat columns(y.size(), size);
  for (int i = 0; i < size; ++i) columns.col(i) = problem.design.column(support[i]);
  const Vec slopes = size == 0 ? Vec() : Vec(Eigen::HouseholderQR<Mat>(columns).solve(y));
  const double left = (y - (columns * slopes)).squaredNorm();
  const double share = left / y.squaredNorm();

  L0Result result;
  result.support.assign(support.begin(), support.end());
  result.coef.assign(problem.p(), 0);
  result.intercept = column_mean(tables.responses, 0);
  for (int i = 0; i < size; ++i) {
    const int j = support[i];
    result.coef[j] = slopes[i] * unit / problem.design.scale(j);
    result.intercept -= result.coef[j] * column_mean(tables.predictors, j);
    require(std::isfinite(result.intercept), "the coefficient of ", tables.predictors.describe(j),
            " is too large to represent; rescale that column or y");
  }
  const auto n = static_cast<double>(y.size());
  result.noise_sd = unit * std::sqrt(left / (n - 1 - size));
  result.score = criterion.score(share, criterion.penalties(support).sum(), size) +
                 (n * (std::log(unit) + (std::log(y.squaredNorm() / n) / 2)));
  result.max_size = criterion.cap();
  result.at_cap = size == criterion.cap() && size < problem.p();
  result.perfect_fit = share <= perfect_share;
  return result;
}

L0Result select_model(const Tables& tables, const Problem& problem, Penalties& penalties, int width,
                      const L0Options& options, const Workers& workers) {
  Random random(options.seed, 0);
  Window window(problem);
  std::vector<int> support;
  const auto minimise = [&](Search& search) {
    const bool few = problem.p() <= options.effort.enumerated;
    support = few ? search.enumerate() : search.improve(support, random);
    std::ranges::sort(support);
  };
  Vec inclusion;
  if (penalties.need_pilot()) {
    const Criterion standard = penalties.pilot_criterion();
    Search search(window, standard, width, workers);
    minimise(search);
    const PilotPlan plan{support, search.shortlist(support), width, options.effort.sweeps};
    inclusion = sample_inclusion(window, standard, plan, random, workers);
    penalties.estimate(inclusion);
  }
  const Criterion criterion = penalties.criterion();
  Search search(window, criterion, width, workers);
  minimise(search);
  if (workers.stopped()) return {};
  L0Result result = least_squares(tables, problem, criterion, support);
  result.blocks = penalties.report(support);
  result.pilot_pip.assign(inclusion.begin(), inclusion.end());
  return result;
}

}  // namespace
}  // namespace bsur::l0

namespace bsur {

L0Result block_l0(Data data, const std::vector<int>& blocks, const L0Options& options) {
  const Tables tables(std::move(data));
  l0::check_request(tables, options.effort);
  const int p = tables.predictors.cols();
  l0::Penalties penalties(tables.responses.rows(), p, blocks, options);
  const int width =
      std::min(p, options.effort.window.value_or(p <= 2 * l0::usual_width ? p : l0::usual_width));
  Workers workers(1, options.keep_going);
  const Problem problem(tables, /*standardize=*/true, lanes, /*streamed=*/p > width, workers);
  L0Result result;
  workers.all(1, [&](int) {
    result = l0::select_model(tables, problem, penalties, width, options, workers);
  });
  return result;
}

}  // namespace bsur
