// One call of `run`: prepare the data, run the rounds that the course asks for, and report.
#include "bsur/sampler.hpp"

#include "run/course.hpp"
#include "run/options.hpp"
#include "run/remote.hpp"
#include "run/report.hpp"
#include "run/specification.hpp"

namespace bsur {
namespace {

/// Rounds that are sent to a worker together, so that they outlast the sending.
constexpr int rounds_per_task = 8;

/// Checkpoints take at most a part in this many of the time.
constexpr double checkpoint_spacing = 20;

/// What a checkpoint opens with: all that must be known before the data are prepared.
void transfer_heading(Archive& io, RunState& state, const Run& run) {
  require(io.agrees(state.settings.seed), "it belongs to a fit with another seed");
  Archive specification;
  std::optional<Index> draws = run.draws;
  specification(state.model, state.settings, draws);
  require(io.agrees(checksum(std::move(specification).seal())),
          "it belongs to a fit with other priors, chains, draws or tune");
  io(state.streamed);
}

template <typename Read>
auto from_checkpoint(Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(message("cannot resume from the checkpoint: ", error.what()));
  }
}

class Call {
 public:
  Call(RunState& state, const Run& run)
      : state_(state),
        run_(run),
        course_(state, run,
                {[this]() -> const Review& { return review(); }, [this] { return replan(); },
                 [this] { return elapsed(); }}),
        workers_(run.cores.value_or(available_cores()), [this] { return keep_going(); }),
        space_(state, workers_) {}

  void transfer(Archive& io) {
    require(space_.has_same_data(io), "it belongs to a fit of other data");
    io(state_, course_);
  }

  Result operator()() {
    if (run_.tolerance) state_.tolerance = *run_.tolerance;
    try {
      space_.follow_plan(workers_);
      while (advance()) checkpoint();
      stop_ = course_.stop();
    } catch (const Cancelled&) {
      if (records().empty()) throw;
    }
    const Review& all = review();
    Result result = report(space_.problem, all, state_.chains.front().readings(space_.latent));
    result.warmed_up = state_.warm && all.records.front()->stage == state_.stage;
    result.converged = result.warmed_up && length(all.records) == state_.settings.chains &&
                       all.shortfall(state_.tolerance) <= 1;
    for (const Estimator* estimator : state_.estimators()) {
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
  /// Runs every chain on, and returns false at the end of the course. A stop throws Cancelled.
  bool advance() {
    const std::vector<Index> rounds = course_.next(run_.delegate ? rounds_per_task : 1);
    if (rounds.empty()) {
      if (unsaved_) checkpoint(true);
      return false;
    }
    review_.reset();
    if (run_.delegate) {
      advance_remotely(state_, space_, rounds, run_.delegate, [this] { return keep_going(); });
    } else {
      workers_.all(state_.settings.chains,
                   [&](int chain) { space_.advance(chain, rounds.front(), workers_); });
    }
    course_.complete(rounds);
    return true;
  }

  void checkpoint(bool last = false) {
    const double begin = elapsed();
    unsaved_ = !last && begin < next_checkpoint_;
    if (!run_.on_checkpoint || unsaved_) return;
    Archive io;
    transfer_heading(io, state_, run_);
    transfer(io);
    run_.on_checkpoint(std::move(io).seal());
    next_checkpoint_ = begin + (checkpoint_spacing * (elapsed() - begin));
  }

  bool replan() {
    bool settled = true;
    for (Estimator* one : state_.estimators()) settled = one->step(review()) && settled;
    state_.plan =
        state_.planner.next(space_.problem, space_.latent, state_.plan, review(), workers_);
    space_.follow_plan(workers_);
    return settled;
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
    error_ = review_->error();
    return *review_;
  }

  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  bool keep_going() {
    const double done = course_.phase() == Phase::sampling ? 0.2 + (0.8 * course_.share_done())
                                                           : 0.2 * elapsed() / (elapsed() + 5);
    const double timed = run_.max_time ? elapsed() / *run_.max_time : 0;
    const Progress progress{course_.phase(), course_.iterations(),
                            std::min(1.0, std::max(done, timed)), error_};
    stop_ = timed >= 1 ? Stop::time : Stop::cancelled;
    return timed < 1 && (!run_.on_progress || run_.on_progress(progress));
  }

  RunState& state_;
  const Run& run_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double error_ = std::numeric_limits<double>::quiet_NaN();
  Stop stop_ = Stop::cancelled;
  double next_checkpoint_ = 0;
  bool unsaved_ = false;
  Course course_;
  Workers workers_;
  Workspace space_;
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
  if (run.resume.empty()) return Call(*engine_, run)();
  Archive io = from_checkpoint([&] {
    Archive opened(run.resume);
    transfer_heading(opened, *engine_, run);
    return opened;
  });
  Call call(*engine_, run);
  from_checkpoint([&] { call.transfer(io); });
  return call();
}

std::uint64_t checkpoint_seed(std::string_view checkpoint) {
  return from_checkpoint([&] {
    std::uint64_t seed = 0;
    Archive{checkpoint}(seed);
    return seed;
  });
}

}  // namespace bsur
