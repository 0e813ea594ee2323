// Running a fit: how long, on how many threads, and how to watch, cancel or extend it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bsur/data.hpp"
#include "bsur/model.hpp"
#include "bsur/result.hpp"

namespace bsur {

/// Overrides of how the predictors are laid out. They change the speed, never the posterior.
struct Layout {
  std::optional<bool> stream;       ///< Read X in blocks instead of holding X'X.
  std::optional<Index> block_size;  ///< The most predictors that are updated together.
  std::optional<Index> panel_size;  ///< The size of the panel of uncertain predictors.
};

/// What fixes the draws. The same settings and data give the same draws on any number of cores.
struct Settings {
  std::uint64_t seed = 0;
  int chains = 4;
  std::optional<Index> tune;           ///< Per chain; empty to warm up until the chains settle.
  std::optional<double> memory_limit;  ///< Bytes; empty for what the machine has.
  Layout layout;
};

/// The bytes that this process may use, which is the default `memory_limit`.
BSUR_API double available_memory();

enum class Phase : std::uint8_t { setup, warmup, sampling };

struct Progress {
  Phase phase = Phase::setup;
  Index iterations = 0;  ///< Per chain, in this phase.
  double fraction = 0;   ///< Of this call's run: a forecast, unless `draws` is set.
  double error = 0;      ///< The largest Monte Carlo error at the last check; NaN before it.
};

/// Passes each task to some `ChainWorker::run`, and returns the replies in order. While it waits it
/// calls `keep_going` about ten times a second, and returns no replies once that gives false.
using Delegate = std::function<std::vector<std::string>(std::vector<std::string> tasks,
                                                        const std::function<bool()>& keep_going)>;

/// When a run ends, and how it is watched, saved and shared out.
struct Run {
  std::optional<Index> draws;       ///< More draws per chain; empty to run to the tolerance.
  std::optional<double> tolerance;  ///< Largest Monte Carlo error of a probability.
  std::optional<double> max_time;   ///< Seconds; empty for a fixed budget of work.
  std::optional<int> cores;
  /// Called on the calling thread about ten times a second. Returning false cancels the run.
  std::function<bool(const Progress&)> on_progress;
  /// Called on the calling thread with bytes to keep, as often as a twentieth of the time allows.
  std::function<void(std::string_view)> on_checkpoint{};
  /// Such bytes, from a run with the same data, model, settings and `draws`: it goes on from there.
  std::string_view resume{};
  Delegate delegate{};  ///< Runs the chains elsewhere, with the same draws.
};

/// The run was cancelled, or its time ran out, before any draw was made.
struct BSUR_ERROR Cancelled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Chains that can be run further. Between runs it holds their state but not X'X.
class BSUR_API Sampler {
 public:
  Sampler(Data data, Model model, Settings settings = {});
  Sampler(const Sampler&) = delete;
  Sampler(Sampler&&) noexcept;
  Sampler& operator=(const Sampler&) = delete;
  Sampler& operator=(Sampler&&) noexcept;
  ~Sampler();

  /// Runs on from where the last call stopped. The result covers all draws so far.
  Result run(const Run& run = {});

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

/// Runs chains for one Sampler that has the same data, on one thread and a task at a time. It holds
/// X'X but no chain between tasks, so any worker can take any task, or take it again.
class BSUR_API ChainWorker {
 public:
  explicit ChainWorker(Data data);
  ChainWorker(const ChainWorker&) = delete;
  ChainWorker(ChainWorker&&) noexcept;
  ChainWorker& operator=(const ChainWorker&) = delete;
  ChainWorker& operator=(ChainWorker&&) noexcept;
  ~ChainWorker();

  std::string run(std::string_view task);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

/// The seed of the run that wrote a checkpoint.
BSUR_API std::uint64_t checkpoint_seed(std::string_view checkpoint);

inline Result fit(Data data, Model model = {}, Settings settings = {}, const Run& run = {}) {
  return Sampler(std::move(data), std::move(model), settings).run(run);
}

}  // namespace bsur
