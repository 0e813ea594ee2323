// The course of one call: windows of warm-up, then stretches of sampling until the error is small.
// A stretch is cut into rounds, and between any two rounds the course can be saved.
#pragma once

#include "run/state.hpp"

namespace bsur {

class Course {
 public:
  /// What the course asks of the call.
  struct Lead {
    std::function<const Review&()> review;
    /// Makes a new plan from the present stage, and returns whether the empirical Bayes estimates
    /// have settled.
    std::function<bool()> replan;
    std::function<double()> elapsed;
  };

  Course(RunState& state, const Run& run, Lead lead)
      : state_(state), run_(run), lead_(std::move(lead)) {}

  /// The lengths of the next rounds, at most so many. None when the run is over.
  std::vector<Index> next(int most);

  /// Takes note that those rounds have been run.
  void complete(const std::vector<Index>& rounds);

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] Index iterations() const { return done_; }
  [[nodiscard]] double share_done() const { return static_cast<double>(done_) / planned_; }
  [[nodiscard]] Stop stop() const { return stop_; }

  void transfer(Archive& io) {
    io(phase_, revisable_, done_, size_, left_, each_, planned_, work_);
  }

 private:
  /// These return whether they have scheduled a stretch.
  bool start();
  bool after_window();
  bool next_window();
  bool start_sampling(bool revisable);
  bool after_stretch();
  bool next_stretch(double step);
  bool schedule(Index iterations, int rounds);

  bool revise(Index size);
  [[nodiscard]] bool warm_up_spent() const;
  /// Nominal seconds for an iteration of all chains.
  [[nodiscard]] double cost() const { return state_.plan.cost * state_.settings.chains; }
  [[nodiscard]] Index lasting(double seconds, Index least) const;

  RunState& state_;
  const Run& run_;
  Lead lead_;
  Stop stop_ = Stop::cancelled;

  Phase phase_ = Phase::setup;
  /// Lets draws that fall far short of warm-up's promise become more warm-up: they have found
  /// something that the plan does not provide for.
  bool revisable_ = false;
  Index done_ = 0;      ///< Iterations per chain in this phase.
  Index size_ = 0;      ///< Of the present stretch.
  Index left_ = 0;      ///< Of the present stretch.
  Index each_ = 0;      ///< The length of its rounds.
  double planned_ = 1;  ///< Iterations of sampling that this call is expected to make.
  double work_ = 0;
};

}  // namespace bsur
