// The whole run: set-up, windows of warm-up, then rounds of sampling until the error is small.
#include "bsur/sampler.hpp"

#include "numeric/require.hpp"
#include "run/chain.hpp"
#include "run/memory.hpp"
#include "run/options.hpp"
#include "run/planner.hpp"
#include "run/report.hpp"

namespace bsur {
namespace {

constexpr double default_tolerance = 0.02;

/// Warm-up ends with a window that is this many times too short, which leaves about four fifths of
/// the work to sampling.
constexpr double settled_shortfall = 9;

// In nominal seconds, over all chains.
constexpr double work_budget = 400;
constexpr double least_work = 0.02;
constexpr double longest_round = 4;

constexpr Index most_iterations = 500'000;
constexpr Index first_window = 12;

}  // namespace

/// All that lasts from one call of `run` to the next.
struct RunState {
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

  RunState(Data data, Model given, const Settings& how)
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

namespace {

class Call {
 public:
  Call(RunState& state, const Run& run)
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
      const bool fresh = !state_.warm;
      if (fresh) warm_up();
      sample(fresh && !state_.settings.tune);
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

  /// Takes the present stage as a window of warm-up: it leads to a new plan, and its draws are then
  /// dropped. Returns whether the empirical Bayes estimates have settled.
  bool revise(Index size) {
    state_.tune += size;
    state_.window = size;
    bool settled = true;
    for (Estimator* estimator : estimators()) settled = estimator->step(review()) && settled;
    adopt(state_.planner.next(problem_, latent_, state_.plan, review(), workers_));
    return settled;
  }

  [[nodiscard]] bool warm_up_spent() const {
    return work_ > work_budget / 6 || state_.tune > most_iterations / 6 ||
           (run_.max_time && elapsed() > *run_.max_time / 5);
  }

  /// Windows double in length.
  void warm_up() {
    const std::optional<Index> fixed = state_.settings.tune;
    progress_.phase = Phase::warmup;
    while (!fixed || state_.tune < *fixed) {
      const bool first = state_.tune == 0;
      Index size = first ? first_window
                         : std::max<Index>({2 * state_.window, 48, Index{4} * state_.plan.period});
      if (fixed && *fixed - state_.tune < 2 * size) size = *fixed - state_.tune;
      ++state_.stage;
      progress_.iterations = state_.tune;
      advance(size, first ? 2 : 4);
      const bool precise = !first && review().shortfall(default_tolerance) <= settled_shortfall;
      const bool settled = revise(size) && precise;
      const bool enough = run_.draws && 4 * state_.tune > *run_.draws && !first;
      if (!fixed && (settled || enough || warm_up_spent())) break;
    }
    ++state_.stage;
    state_.warm = true;
  }

  /// `revisable` lets draws that fall far short of warm-up's promise become more warm-up: they have
  /// found something that the plan does not provide for.
  void sample(bool revisable) {
    progress_.phase = Phase::sampling;
    progress_.iterations = 0;
    if (run_.draws) {
      planned_ = static_cast<double>(*run_.draws);
      advance(*run_.draws, 8);
      stop_ = Stop::draws;
      return;
    }
    double step = std::max({2.0 * static_cast<double>(state_.window), least_work / cost(), 250.0});
    while (true) {
      const auto done = static_cast<double>(progress_.iterations);
      const double allowed =
          run_.max_time ? step : std::min((work_budget - work_) / cost(), most_iterations - done);
      if (done > 0 && allowed < std::min(step, done / 20)) {
        stop_ = Stop::budget;
        return;
      }
      step = std::max(std::min(step, allowed), 8.0);
      planned_ = std::max(planned_, done + step);
      advance(static_cast<Index>(step), done == 0 ? 8 : 1);
      const double shortfall = review().shortfall(state_.tolerance);
      if (shortfall <= 1) {
        stop_ = Stop::tolerance;
        return;
      }
      const double so_far = review().inclusion.iterations / state_.settings.chains;
      if (revisable && !warm_up_spent() &&
          review().shortfall(default_tolerance) > 0.7 * settled_shortfall) {
        revise(std::exchange(progress_.iterations, 0));
        ++state_.stage;
        step = so_far;
        continue;
      }
      // Each step aims a little short of the forecast, which is noisy and errs on the long side.
      step = so_far * std::clamp(0.6 * (shortfall - 1), 0.15, 1.0);
      planned_ = static_cast<double>(progress_.iterations) + (so_far * (shortfall - 1));
      if (!run_.max_time) planned_ = std::min(planned_, work_budget / cost());
    }
  }

  /// Nominal seconds for an iteration of all chains.
  [[nodiscard]] double cost() const { return state_.plan.cost * state_.settings.chains; }

  /// Runs every chain on, in at least this many rounds. A stop throws Cancelled.
  void advance(Index iterations, int rounds) {
    const auto lasting = [&](double seconds, Index least) {
      return std::max(static_cast<Index>(std::min(seconds / cost(), 1e15)), least);
    };
    Index each = std::min((iterations + rounds - 1) / rounds,
                          lasting(longest_round, std::max(state_.plan.period, 8)));
    if (run_.max_time) each = std::min(each, lasting(*run_.max_time / 8, 4));
    review_.reset();
    for (Index done = 0; done < iterations;) {
      // A short start lets an early stop find draws in every chain.
      const bool short_start = progress_.iterations == 0 && each > lasting(longest_round / 4, 8);
      const Index count =
          std::min(short_start ? lasting(longest_round / 40, 1) : each, iterations - done);
      const Round round{problem_, latent_,      state_.plan,
                        *panel_,  state_.stage, state_.settings.chains,
                        count,    workers_};
      workers_.all(round.chains, [&](int chain) { state_.chains[chain].advance(round); });
      work_ += cost() * static_cast<double>(count);
      progress_.iterations += count;
      done += count;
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
    require(review_->total(&Record::covariance).allFinite(),
            "the likelihood is unbounded: on the rows where it is observed, a response is an exact "
            "linear combination of other responses and predictors, so drop one");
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

  RunState& state_;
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

class Sampler::Engine : public RunState {
  using RunState::RunState;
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
