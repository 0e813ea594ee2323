// The run of a binomial or Poisson fit. Each window of warm-up moves the surrogate to the chains'
// mean; sampling then holds it fixed until the error is small.
#include "glm/chain.hpp"
#include "glm/report.hpp"
#include "numeric/require.hpp"
#include "run/options.hpp"

namespace bsur {
namespace {

class GlmRun {
 public:
  GlmRun(const Tables& tables, const Likelihood& likelihood, const Model& model,
         const Settings& settings, const Run& run)
      : run_(run),
        workers_(run.cores.value_or(available_cores()), [this] { return keep_going(); }),
        problem_(tables, likelihood, model,
                 static_cast<int>(settings.layout.block_size.value_or(usual_block)), workers_),
        surrogate_(problem_, problem_.outcome.first_guess(), workers_) {
    std::vector<Random> randoms;
    randoms.reserve(settings.chains);
    for (int chain = 0; chain < settings.chains; ++chain)
      randoms.emplace_back(settings.seed, chain);
    SelectionPriors priors =
        std::visit([&](const auto& spec) { return make_priors(spec, problem_.p(), 1, randoms); },
                   model.selection);
    for (int chain = 0; chain < settings.chains; ++chain) {
      chains_.emplace_back(problem_, model, std::move(priors[chain]), randoms[chain],
                           settings.chains);
    }
    const double seconds =
        (1e-9 * static_cast<double>(problem_.columns.size())) + (4e-5 * problem_.parts());
    budget_ = static_cast<Index>(std::clamp(budget_seconds / seconds / settings.chains, 1e3, 2e5));
  }

  Result operator()(std::optional<Index> tune) {
    const double tolerance = run_.tolerance.value_or(default_tolerance);
    tune = warm_up(tune);
    const Stop stop = sample(tolerance);
    const Review all = review();
    Result result = report_glm(problem_.scales, all, chains_.front().readings());
    result.converged = all.shortfall(tolerance) <= 1;
    if (const Estimator* estimator = chains_.front().prior().estimator()) {
      result.estimated.push_back(estimator->report(all));
      result.converged = result.converged && result.estimated.back().settled;
    }
    result.stop = stop;
    result.tolerance = tolerance;
    result.tune = *tune;
    result.iterations = progress_.iterations;
    return result;
  }

 private:
  using Mode = GlmChain::Mode;
  static constexpr Index usual_block = 128;
  static constexpr double warm_tolerance = 3 * default_tolerance;
  static constexpr double budget_seconds = 200;  ///< Nominal, over all chains.
  static constexpr int newton_steps = 6;
  static constexpr Index shortest_window = 48;

  /// Returns the number of iterations.
  Index warm_up(std::optional<Index> fixed) {
    progress_.phase = Phase::warmup;
    for (int i = 0; i < newton_steps; ++i) {
      advance(Mode::approach, 4, 1);
      recentre();
    }
    progress_.iterations = 0;
    for (Index size = shortest_window; progress_.iterations < fixed.value_or(budget_ / 6);
         size *= 2) {
      const Index left = fixed.value_or(0) - progress_.iterations;
      advance(Mode::tune, fixed && left < 2 * size ? left : size, 4);
      const Review window = review();
      bool settled = size > shortest_window && window.shortfall(warm_tolerance) <= 1;
      if (Estimator* estimator = chains_.front().prior().estimator()) {
        settled = estimator->step(window) && settled;
      }
      recentre();
      if (settled && !fixed) break;
    }
    return std::exchange(progress_.iterations, 0);
  }

  Stop sample(double tolerance) {
    progress_.phase = Phase::sampling;
    advance(Mode::sample, run_.draws.value_or(8 * shortest_window), 8);
    if (run_.draws) return Stop::draws;
    while (true) {
      const double shortfall = review().shortfall(tolerance);
      if (shortfall <= 1) return Stop::tolerance;
      if (progress_.iterations >= budget_) return Stop::budget;
      const double more =
          static_cast<double>(progress_.iterations) * std::clamp(0.6 * (shortfall - 1), 0.25, 1.0);
      advance(Mode::sample, std::min(static_cast<Index>(more), budget_ - progress_.iterations), 2);
    }
  }

  /// Runs every chain on, in this many batches.
  void advance(Mode mode, Index iterations, int batches) {
    // A batch counts in single precision.
    const Index each = std::min<Index>((iterations + batches - 1) / batches, 1'000'000);
    workers_.all(length(chains_), [&](int chain) {
      for (Index done = 0; done < iterations && !workers_.stopped(); done += each) {
        chains_[chain].advance(surrogate_, mode, std::min(each, iterations - done), workers_);
      }
    });
    progress_.iterations += iterations;
  }

  /// Ends a window.
  void recentre() {
    Eigen::ArrayXd centre = Eigen::ArrayXd::Zero(problem_.columns.rows());
    for (GlmChain& chain : chains_) {
      centre += chain.mean_predictor() / length(chains_);
      chain.forget();
    }
    surrogate_ = Surrogate(problem_, centre, workers_);
  }

  Review review() {
    Records records;
    for (const GlmChain& chain : chains_) records.push_back(&chain.record());
    Review found(std::move(records));
    progress_.error = found.error();
    return found;
  }

  [[nodiscard]] bool keep_going() const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    return (!run_.max_time || elapsed.count() < *run_.max_time) &&
           (!run_.on_progress || run_.on_progress(progress_));
  }

  const Run& run_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress progress_{.error = std::numeric_limits<double>::quiet_NaN()};
  Workers workers_;
  GlmProblem problem_;
  Surrogate surrogate_;
  std::vector<GlmChain> chains_;
  Index budget_ = 0;  ///< Iterations per chain.
};

}  // namespace

Result fit_glm(Data data, const Likelihood& likelihood, const Model& model,
               const Settings& settings, const Run& run) {
  check(settings);
  check(run);
  // A refused proposal is undone by flipping its cells back, which would not restore propensities.
  const auto* meta = std::get_if<MetaCovariates>(&model.selection);
  require(
      std::holds_alternative<Bernoulli>(model.selection) || (meta != nullptr && !meta->hotspots),
      "a binomial or Poisson fit takes Bernoulli, or MetaCovariates without hotspots");
  const Tables tables(std::move(data));
  return GlmRun(tables, likelihood, model, settings, run)(settings.tune);
}

}  // namespace bsur
