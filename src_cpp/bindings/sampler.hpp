// The sampler for Python: it runs without the GIL, and keeps alive the arrays that it views.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <mutex>

#include "arrays.hpp"
#include "results.hpp"

namespace bsur::python {

/// Calls Python from the core. What it raises, as for Ctrl-C, is kept and stops the run.
class Callbacks {
 public:
  template <typename Call>
  bool attempt(Call call) {
    const py::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      call();
    } catch (py::error_already_set& error) {
      raised_ = std::move(error);
    }
    return !raised_;
  }

  /// Ctrl-C need not be raised where there are draws to return.
  void rethrow(bool has_draws) {
    if (raised_ && !(has_draws && raised_->matches(PyExc_KeyboardInterrupt))) {
      throw std::move(*raised_);
    }
  }

 private:
  std::optional<py::error_already_set> raised_;
};

class Session {
 public:
  Session(const HeldData& held, Model model, const Settings& settings)
      : arrays_(held.arrays), sampler_(held.data, std::move(model), settings) {}

  py::dict run(std::optional<Index> draws, std::optional<double> tolerance,
               std::optional<double> max_time, std::optional<int> cores,
               const py::object& on_progress, const py::object& on_checkpoint,
               std::string_view resume, const py::object& delegate) {
    const std::unique_lock lock(running_, std::try_to_lock);
    if (!lock) throw std::runtime_error("this fit is already running");
    Callbacks python;
    const auto report = [&](const Progress& at) {
      return python.attempt([&] {
        if (on_progress.is_none()) return;
        on_progress(name(at.phase), at.iterations, at.fraction, at.error);
      });
    };
    Run run{draws, tolerance, max_time, cores, report, {}, resume, {}};
    if (!on_checkpoint.is_none()) {
      run.on_checkpoint = [&](std::string_view bytes) {
        if (python.attempt([&] { on_checkpoint(py::memoryview::from_memory(bytes)); })) return;
        throw Cancelled("the fit was stopped before its first draw");
      };
    }
    if (!delegate.is_none()) {
      run.delegate = [&](std::vector<std::string> tasks, const std::function<bool()>& keep_going) {
        std::vector<std::string> replies;
        python.attempt([&] {
          py::list sent;
          for (std::string& task : tasks) sent.append(py::bytes(std::exchange(task, {})));
          replies = delegate(sent, keep_going).cast<std::vector<std::string>>();
        });
        return replies;
      };
    }
    Result result;
    try {
      const py::gil_scoped_release no_gil;
      result = sampler_.run(run);
    } catch (const Cancelled&) {
      python.rethrow(false);
      throw;
    }
    python.rethrow(true);
    return to_python(std::move(result));
  }

 private:
  std::vector<py::array> arrays_;
  Sampler sampler_;
  std::mutex running_;
};

class WorkerSession {
 public:
  explicit WorkerSession(const HeldData& held) : arrays_(held.arrays), worker_(held.data) {}

  py::bytes run(std::string_view task) {
    std::string reply;
    {
      const py::gil_scoped_release no_gil;
      const std::scoped_lock lock(running_);
      reply = worker_.run(task);
    }
    return reply;
  }

 private:
  std::vector<py::array> arrays_;
  ChainWorker worker_;
  std::mutex running_;
};

inline void bind_sampler(py::module_& m) {
  using Count = std::optional<Index>;
  const py::module_local local;
  const py::none none;
  py::class_<HeldTable>(m, "Table", local).def(py::init(&hold), "parts"_a, "names"_a, "rows"_a);
  py::class_<HeldData>(m, "Data", local)
      .def(py::init(&hold_data), "predictors"_a, "responses"_a, "covariates"_a, "sample_names"_a,
           "weights"_a = none, "samples"_a = none, "in_equation"_a = none, "restrictions"_a = none,
           "restriction_values"_a = none, "random_effects"_a = py::list());
  py::class_<Layout>(m, "Layout", local)
      .def(py::init<std::optional<bool>, Count, Count>(), "stream"_a = none, "block_size"_a = none,
           "panel_size"_a = none);
  py::class_<Settings>(m, "Settings", local)
      .def(py::init<std::uint64_t, int, Count, std::optional<double>, Layout>(), "seed"_a,
           "chains"_a, "tune"_a, "memory_limit"_a, "layout"_a);
  py::class_<Session>(m, "Sampler", local)
      .def(py::init<const HeldData&, Model, const Settings&>(), "data"_a, "model"_a, "settings"_a)
      .def("run", &Session::run, "draws"_a, "tolerance"_a, "max_time"_a, "cores"_a, "on_progress"_a,
           "on_checkpoint"_a = none, "resume"_a = py::bytes(), "delegate"_a = none);
  py::class_<WorkerSession>(m, "ChainWorker", local)
      .def(py::init<const HeldData&>(), "data"_a)
      .def("run", &WorkerSession::run, "task"_a);
  m.def("checkpoint_seed", &checkpoint_seed, "checkpoint"_a);
}

}  // namespace bsur::python
