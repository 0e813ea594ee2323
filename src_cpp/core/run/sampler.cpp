// The whole run: set-up, windows of warm-up, then rounds of sampling until the error is small.
#include "bsur/sampler.hpp"

#include <cstdio>

#include "numeric/require.hpp"
#include "run/chain.hpp"
#include "run/knob.hpp"
#include "run/memory.hpp"
#include "run/planner.hpp"
#include "run/report.hpp"

namespace bsur {
namespace {

constexpr double default_tolerance = 0.02;

/// Warm-up ends with a window this precise, which leaves about four fifths of the work to sampling.
constexpr double settled_error = 3 * default_tolerance;

// In nominal seconds, over all chains.
constexpr double work_budget = 400;
constexpr double least_work = 0.02;
constexpr double longest_round = 4;

constexpr Index most_iterations = 500'000;
constexpr Index first_window = 12;

void check(const Settings& settings) {
  const Layout& layout = settings.layout;
  require(settings.chains >= 1 && settings.chains <= 1024, "chains must be from 1 to 1024, not ",
          settings.chains);
  require(settings.tune.value_or(0) >= 0, "tune must not be negative");
  require(settings.memory_limit.value_or(1) > 0, "memory_limit must be positive");
  require(layout.block_size.value_or(1) >= 1 && layout.block_size.value_or(1) <= 2048,
          "block_size must be from 1 to 2048");
  require(
      layout.panel_size.value_or(0) >= 0 && layout.panel_size.value_or(0) <= Planner::largest_panel,
      "panel_size must be from 0 to ", Planner::largest_panel);
}

void check(const Run& run) {
  require(run.draws.value_or(1) >= 1, "draws must be at least 1");
  require(run.draws.value_or(1) <= 1'000'000'000'000, "draws must be at most 1e12");
  require(run.tolerance.value_or(0.1) > 0 && run.tolerance.value_or(0.1) < 1,
          "tolerance must lie between 0 and 1");
  require(run.max_time.value_or(1) > 0, "max_time must be positive");
  require(run.cores.value_or(1) >= 1, "cores must be at least 1");
}

/// All that lasts from one call of `run` to the next.
struct State {
  Tables tables;
  Model model;
  Settings settings;
  bool streamed;
  std::unique_ptr<CovariancePrior> covariance;
  Planner planner;
  std::vector<Random> randoms;  ///< This and the next pass to the chains when those are made.
  SelectionPriors priors;
  std::vector<Chain> chains;
  Plan plan;
  Vec fingerprint;  ///< Of the data, which the caller could change between calls.
  double tolerance = default_tolerance;
  int stage = 0;
  bool warm = false;
  Index tune = 0;
  Index window = 0;  ///< The length of the last window of warm-up.

  State(Data data, Model given, const Settings& how)
      : tables(std::move(data)),
        model(std::move(given)),
        settings(how),
        streamed(choose_streaming(tables, settings)),
        covariance(make_prior(model.covariance, tables.responses)),
        planner(settings.layout, *covariance) {
    positive("slab", model.slab, {1, 1});
    for (int chain = 0; chain < settings.chains; ++chain)
      randoms.emplace_back(settings.seed, chain);
    priors = std::visit(
        [&](const auto& spec) {
          return make_priors(spec, tables.predictors.cols(), tables.responses.cols(), randoms);
        },
        model.selection);
  }
};

class Call {
 public:
  Call(State& state, const Run& run)
      : state_(state),
        run_(run),
        workers_(run.cores.value_or(available_cores()), [this] { return keep_going(); }),
        problem_(state.tables, state.model.standardize, Planner::block_size(state.settings.layout),
                 state.streamed, workers_),
        latent_(state.tables, problem_, workers_) {}

  Result operator()() {
    if (run_.tolerance) state_.tolerance = *run_.tolerance;
    start_chains();
    try {
      adopt(state_.plan);
      if (!state_.warm) warm_up();
      sample();
    } catch (const Cancelled&) {
      if (records().empty()) throw;
    }
    const Review& all = review();
    Result result = report(problem_, all, state_.chains.front().readings(latent_));
    result.warmed_up = state_.warm && all.records.front()->stage == state_.stage;
    result.converged = result.warmed_up && length(all.records) == state_.settings.chains &&
                       all.shortfall(state_.tolerance) <= 1;
    for (const Estimator* estimator : estimators()) {
      result.estimated.push_back(estimator->report(all));
      result.converged = result.converged && result.estimated.back().settled;
    }
    result.stop = stop_;
    result.tolerance = state_.tolerance;
    result.tune = state_.tune;
    result.iterations = all.total(&Record::iterations) / length(all.records);
    return result;
  }

 private:
  void start_chains() {
    const Vec fingerprint = problem_.cross.colwise().squaredNorm().transpose() +
                            problem_.responses.products.colwise().sum().transpose();
    if (!state_.chains.empty()) {
      require(fingerprint == state_.fingerprint, "the data have changed since the fit began");
      return;
    }
    state_.fingerprint = fingerprint;
    state_.plan = state_.planner.first(problem_, latent_);
    for (int chain = 0; chain < state_.settings.chains; ++chain) {
      state_.chains.emplace_back(problem_, latent_, state_.model, *state_.covariance,
                                 std::move(state_.priors[chain]), state_.randoms[chain], chain);
    }
  }

  [[nodiscard]] std::vector<Estimator*> estimators() const {
    std::vector<Estimator*> found{state_.chains.front().prior->estimator(),
                                  state_.covariance->estimator()};
    std::erase(found, nullptr);
    return found;
  }

  void adopt(const Plan& plan) {
    latent_.forget_panel();
    panel_.reset();
    panel_.emplace(plan.panel, problem_.gram(plan.panel.predictors, workers_));
    state_.plan = plan;
  }

  /// Windows double in length. Each ends in a new plan, and its draws are then dropped.
  void warm_up() {
    const std::optional<Index> fixed = state_.settings.tune;
    progress_.phase = Phase::warmup;
    while (!fixed || state_.tune < *fixed) {
      Index size = state_.tune == 0 ? first_window : std::max<Index>(2 * state_.window, 48);
      if (state_.tune > 0) size = std::max<Index>(size, Index{4} * state_.plan.period);
      if (fixed && *fixed - state_.tune < 2 * size) size = *fixed - state_.tune;
      ++state_.stage;
      progress_.iterations = state_.tune;
      advance(size, state_.tune == 0 ? 2 : 4);
      const bool first = state_.tune == 0;
      state_.tune += size;
      state_.window = size;
      const Review& window = review();
      if (knob("VERBOSE", 0) > 0)
        std::fprintf(stderr,
                     "warm %ld t=%.2f work=%.2f P=%d blocks=%d period=%d pairs=%d sweeps=%d "
                     "gperiod=%d err %.3f %.3f m=%.1f E=%.1f short %.1f\n",
                     size, elapsed(), work_, panel_->size(), panel_->blocks(), state_.plan.period,
                     length(state_.plan.graph.unsettled), state_.plan.graph.sweeps,
                     state_.plan.graph.period, window.inclusion_error, window.edge_error,
                     window.inclusion.mean.sum(), window.edges.mean.sum(),
                     window.shortfall(default_tolerance));
      bool settled = !first && window.shortfall(default_tolerance) <=
                                   std::pow(settled_error / default_tolerance, 2);
      const bool spent = work_ > work_budget / 6 || state_.tune > most_iterations / 6 ||
                         (run_.draws && 4 * state_.tune > *run_.draws && !first) ||
                         (run_.max_time && elapsed() > *run_.max_time / 5);
      for (Estimator* estimator : estimators()) settled = estimator->step(window) && settled;
      adopt(state_.planner.next(problem_, latent_, state_.plan, window, workers_));
      if (!fixed && (settled || spent)) break;
    }
    ++state_.stage;
    state_.warm = true;
  }

  void sample() {
    progress_.phase = Phase::sampling;
    progress_.iterations = 0;
    const double cost = state_.plan.cost * state_.settings.chains;
    if (run_.draws) {
      planned_ = static_cast<double>(*run_.draws);
      const double c0 = std::clock();
      advance(*run_.draws, 8);
      if (knob("SAMP", 0) > 0) {
        int rows = 0, sw = 0;
        for (auto& v : state_.plan.rows) rows += v.sweeps > 0, sw += v.sweeps;
        Eigen::ArrayXd e = review()
                               .inclusion.error_variance.reshaped(problem_.p(), problem_.s())
                               .rowwise()
                               .maxCoeff();
        std::sort(e.begin(), e.end(), std::greater<>());
        const double c = (std::clock() - c0) / 1e6;
        std::fprintf(stderr,
                     "  samp cpu %.2f nominal %.2f P=%d period %d rows %d sweeps %d gsweeps %d "
                     "latent %d need top1 %.1f top10 %.1f top50 %.1f edge %.1f\n",
                     c, cost * *run_.draws, panel_->size(), state_.plan.period, rows, sw,
                     state_.plan.graph.sweeps, state_.plan.latent.period, e[0] * c / 4e-4,
                     e.head(10).mean() * c / 4e-4, e.head(50).mean() * c / 4e-4,
                     std::pow(review().edge_error, 2) * c / 4e-4);
      }
      stop_ = Stop::draws;
      return;
    }
    // Each step aims a little short of the forecast, which is noisy and errs on the long side.
    double step = std::max({2.0 * static_cast<double>(state_.window), least_work / cost, 250.0});
    while (true) {
      const auto done = static_cast<double>(progress_.iterations);
      const double allowed =
          run_.max_time ? step : std::min((work_budget - work_) / cost, most_iterations - done);
      if (done > 0 && allowed < std::min(step, done / 20)) {
        stop_ = Stop::budget;
        return;
      }
      step = std::max(std::min(step, allowed), 8.0);
      planned_ = std::max(planned_, done + step);
      advance(static_cast<Index>(step), done == 0 ? 8 : 1);
      const double shortfall = review().shortfall(state_.tolerance);
      if (knob("VERBOSE", 0) > 0)
        std::fprintf(stderr,
                     "samp %ld t=%.2f work=%.2f P=%d blocks=%d period=%d pairs=%d sweeps=%d "
                     "gperiod=%d err %.3f %.3f short %.1f\n",
                     progress_.iterations, elapsed(), work_, panel_->size(), panel_->blocks(),
                     state_.plan.period, length(state_.plan.graph.unsettled),
                     state_.plan.graph.sweeps, state_.plan.graph.period, review().inclusion_error,
                     review().edge_error, shortfall);
      if (shortfall <= 1) {
        stop_ = Stop::tolerance;
        return;
      }
      const double so_far = review().inclusion.iterations / state_.settings.chains;
      step = so_far * std::clamp(0.6 * (shortfall - 1), 0.15, 1.0);
      planned_ = static_cast<double>(progress_.iterations) + (so_far * (shortfall - 1));
      if (!run_.max_time) planned_ = std::min(planned_, work_budget / cost);
    }
  }

  /// Runs every chain on, in at least this many rounds. A stop throws Cancelled.
  void advance(Index iterations, int rounds) {
    const Plan& plan = state_.plan;
    const int chains = state_.settings.chains;
    const double cost = plan.cost * chains;
    Index each =
        std::min((iterations + rounds - 1) / rounds,
                 std::max<Index>({static_cast<Index>(longest_round / cost), plan.period, 8}));
    if (run_.max_time)
      each = std::min(each, std::max<Index>(4, static_cast<Index>(*run_.max_time / 8 / cost)));
    review_.reset();
    for (Index done = 0; done < iterations; done += each) {
      const Round round{
          problem_, latent_, plan, *panel_, state_.stage, chains, std::min(each, iterations - done),
          workers_};
      workers_.all(chains, [&](int chain) { state_.chains[chain].advance(round); });
      work_ += cost * static_cast<double>(round.iterations);
      progress_.iterations += round.iterations;
    }
  }

  /// Of the latest stage that any chain has draws from.
  [[nodiscard]] Records records() const {
    Records found;
    for (const Chain& chain : state_.chains) {
      const std::optional<Record>& record = chain.record;
      if (!record || (!found.empty() && record->stage < found.front()->stage)) continue;
      if (!found.empty() && record->stage > found.front()->stage) found.clear();
      found.push_back(&*record);
    }
    return found;
  }

  const Review& review() {
    if (!review_) review_.emplace(records());
    progress_.error = review_->error();
    return *review_;
  }

  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  bool keep_going() {
    const double done = progress_.phase == Phase::sampling
                            ? 0.2 + (0.8 * static_cast<double>(progress_.iterations) / planned_)
                            : 0.2 * elapsed() / (elapsed() + 5);
    const double timed = run_.max_time ? elapsed() / *run_.max_time : 0;
    progress_.fraction = std::min(1.0, std::max(done, timed));
    stop_ = timed >= 1 ? Stop::time : Stop::cancelled;
    return timed < 1 && (!run_.on_progress || run_.on_progress(progress_));
  }

  State& state_;
  const Run& run_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress progress_{.error = std::numeric_limits<double>::quiet_NaN()};
  double planned_ = 1;  ///< Iterations of sampling that this call is expected to make.
  double work_ = 0;
  Stop stop_ = Stop::cancelled;
  Workers workers_;
  Problem problem_;
  LatentModel latent_;
  std::optional<Panel> panel_;
  std::optional<Review> review_;
};

}  // namespace

class Sampler::Engine : public State {
  using State::State;
};

Sampler::Sampler(Data data, Model model, Settings settings) {
  check(settings);
  engine_ = std::make_unique<Engine>(std::move(data), std::move(model), settings);
}

Sampler::Sampler(Sampler&&) noexcept = default;
Sampler& Sampler::operator=(Sampler&&) noexcept = default;
Sampler::~Sampler() = default;

Result Sampler::run(const Run& run) {
  check(run);
  return Call(*engine_, run)();
}

}  // namespace bsur
