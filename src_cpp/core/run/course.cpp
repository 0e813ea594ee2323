#include "run/course.hpp"

namespace bsur {
namespace {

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

std::vector<Index> Course::next(int most) {
  if (left_ == 0 && !(phase_ == Phase::setup    ? start()
                      : phase_ == Phase::warmup ? after_window()
                                                : after_stretch())) {
    return {};
  }
  std::vector<Index> rounds;
  for (Index left = left_; left > 0 && length(rounds) < most; left -= rounds.back()) {
    // A short start lets an early stop find draws in every chain.
    const bool short_start = done_ == 0 && rounds.empty() && each_ > lasting(longest_round / 4, 8);
    rounds.push_back(std::min(short_start ? lasting(longest_round / 40, 1) : each_, left));
  }
  return rounds;
}

void Course::complete(const std::vector<Index>& rounds) {
  for (const Index count : rounds) {
    work_ += cost() * static_cast<double>(count);
    done_ += count;
    left_ -= count;
  }
}

bool Course::start() { return state_.warm ? start_sampling(false) : next_window(); }

bool Course::after_window() {
  const bool first = state_.tune == 0;
  const bool precise = !first && lead_.review().shortfall(default_tolerance) <= settled_shortfall;
  const bool settled = revise(size_) && precise;
  const bool enough = run_.draws && 4 * state_.tune > *run_.draws && !first;
  const bool over = !state_.settings.tune && (settled || enough || warm_up_spent());
  return over ? start_sampling(true) : next_window();
}

/// Windows double in length.
bool Course::next_window() {
  const std::optional<Index> fixed = state_.settings.tune;
  if (fixed && state_.tune >= *fixed) return start_sampling(false);
  const bool first = state_.tune == 0;
  Index size = first ? first_window
                     : std::max<Index>({2 * state_.window, 48, Index{4} * state_.plan.period});
  if (fixed && *fixed - state_.tune < 2 * size) size = *fixed - state_.tune;
  ++state_.stage;
  phase_ = Phase::warmup;
  done_ = state_.tune;
  return schedule(size, first ? 2 : 4);
}

bool Course::start_sampling(bool revisable) {
  if (!std::exchange(state_.warm, true)) ++state_.stage;
  phase_ = Phase::sampling;
  revisable_ = revisable;
  done_ = 0;
  if (run_.draws) {
    planned_ = static_cast<double>(*run_.draws);
    return schedule(*run_.draws, 8);
  }
  return next_stretch(
      std::max({2.0 * static_cast<double>(state_.window), least_work / cost(), 250.0}));
}

bool Course::after_stretch() {
  const double shortfall = run_.draws ? 0 : lead_.review().shortfall(state_.tolerance);
  if (shortfall <= 1) {
    stop_ = run_.draws ? Stop::draws : Stop::tolerance;
    return false;
  }
  const double so_far = lead_.review().inclusion.iterations / state_.settings.chains;
  if (revisable_ && !warm_up_spent() &&
      lead_.review().shortfall(default_tolerance) > 0.7 * settled_shortfall) {
    revise(std::exchange(done_, 0));
    ++state_.stage;
    return next_stretch(so_far);
  }
  planned_ = static_cast<double>(done_) + (so_far * (shortfall - 1));
  if (!run_.max_time) planned_ = std::min(planned_, work_budget / cost());
  // Each step aims a little short of the forecast, which is noisy and errs on the long side.
  return next_stretch(so_far * std::clamp(0.6 * (shortfall - 1), 0.15, 1.0));
}

bool Course::next_stretch(double step) {
  const auto done = static_cast<double>(done_);
  const double allowed =
      run_.max_time ? step : std::min((work_budget - work_) / cost(), most_iterations - done);
  if (done > 0 && allowed < std::min(step, done / 20)) {
    stop_ = Stop::budget;
    return false;
  }
  step = std::max(std::min(step, allowed), 8.0);
  planned_ = std::max(planned_, done + step);
  return schedule(static_cast<Index>(step), done_ == 0 ? 8 : 1);
}

/// In at least this many rounds.
bool Course::schedule(Index iterations, int rounds) {
  size_ = left_ = iterations;
  each_ = std::min((iterations + rounds - 1) / rounds,
                   lasting(longest_round, std::max(state_.plan.period, 8)));
  if (run_.max_time) each_ = std::min(each_, lasting(*run_.max_time / 8, 4));
  return true;
}

/// Takes the present stage as a window of warm-up: it leads to a new plan, and its draws are then
/// dropped.
bool Course::revise(Index size) {
  state_.tune += size;
  state_.window = size;
  return lead_.replan();
}

bool Course::warm_up_spent() const {
  return work_ > work_budget / 6 || state_.tune > most_iterations / 6 ||
         (run_.max_time && lead_.elapsed() > *run_.max_time / 5);
}

Index Course::lasting(double seconds, Index least) const {
  return std::max(static_cast<Index>(std::min(seconds / cost(), 1e15)), least);
}

}  // namespace bsur
