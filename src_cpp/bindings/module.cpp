// The Python extension: the public C++ interface, name for name.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <mutex>

#include "arrays.hpp"
#include "bsur/bsur.hpp"
#include "bsur/levels.hpp"
#include "glm.hpp"
#include "l0.hpp"
#include "meta.hpp"
#include "network.hpp"
#include "results.hpp"

namespace bsur::python {
namespace {

using py::literals::operator""_a;
using Pair = std::optional<Hyperparameters>;
using Number = std::optional<double>;
using Count = std::optional<Index>;

/// A sampler with the arrays that it views.
class Session {
 public:
  Session(Data data, std::vector<py::array> held, Model model, const Settings& settings)
      : held_(std::move(held)), sampler_(std::move(data), std::move(model), settings) {}

  py::dict run(Count draws, Number tolerance, Number max_time, std::optional<int> cores,
               const py::object& on_progress) {
    const std::unique_lock lock(running_, std::try_to_lock);
    if (!lock) throw std::runtime_error("this fit is already running");
    std::optional<py::error_already_set> raised;
    const auto report = [&](const Progress& at) {
      const py::gil_scoped_acquire gil;
      try {
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        if (!on_progress.is_none())
          on_progress(name(at.phase), at.iterations, at.fraction, at.error);
      } catch (py::error_already_set& error) {
        raised = std::move(error);
      }
      return !raised;
    };
    Result result;
    try {
      const py::gil_scoped_release no_gil;
      result = sampler_.run({draws, tolerance, max_time, cores, report});
    } catch (const Cancelled&) {
      if (raised) throw std::move(*raised);
      throw;
    }
    if (raised && !raised->matches(PyExc_KeyboardInterrupt)) throw std::move(*raised);
    return to_python(std::move(result));
  }

 private:
  std::vector<py::array> held_;
  Sampler sampler_;
  std::mutex running_;
};

struct HeldEffect {
  std::string name;
  Array<std::int32_t> level;
  Array<double> design;
};

std::unique_ptr<Session> open_session(const HeldTable& predictors, const HeldTable& responses,
                                      const HeldTable& covariates,
                                      std::vector<std::string> sample_names, Model model,
                                      const Settings& settings, const Array<double>& weights,
                                      Count samples, const Array<std::uint8_t>& in_equation,
                                      const Array<double>& restrictions,
                                      const Array<double>& restriction_values,
                                      const std::vector<HeldEffect>& random_effects) {
  Data data{predictors.table,
            responses.table,
            covariates.table,
            std::move(sample_names),
            to_vector(weights),
            {to_vector(in_equation), to_vector(restrictions), to_vector(restriction_values)},
            {},
            samples};
  std::vector<py::array> held;
  for (const HeldTable* table : {&predictors, &responses, &covariates}) {
    held.insert(held.end(), table->arrays.begin(), table->arrays.end());
  }
  for (const auto& [name, level, design] : random_effects) {
    data.random_effects.push_back({name, to_vector(level), {}});
    if (!design) continue;
    held.push_back(*design);
    data.random_effects.back().design.parts.push_back(view_of(*design));
  }
  return std::make_unique<Session>(std::move(data), std::move(held), std::move(model), settings);
}

void bind_model(py::module_& m) {
  const py::module_local local;  // Every vector level defines these types.
  py::class_<Hotspot>(m, "Hotspot", local).def(py::init<Pair, Pair>(), "o"_a, "pi"_a);
  py::class_<BetaBernoulli>(m, "BetaBernoulli", local)
      .def(py::init<Number, Number, bool>(), "a"_a, "b"_a, "shared"_a);
  py::class_<Bernoulli>(m, "Bernoulli", local)
      .def(py::init([](const Flat<double>& prob) { return Bernoulli{to_vector(prob)}; }), "prob"_a);
  py::class_<Mrf>(m, "Mrf", local)
      .def(py::init([](const Flat<Index>& from, const Flat<Index>& to, const Flat<double>& weight,
                       Number d, Number e) {
             return Mrf{to_vector(from), to_vector(to), to_vector(weight), d, e};
           }),
           "first"_a, "second"_a, "weight"_a, "d"_a, "e"_a);
  py::enum_<GraphKind>(m, "GraphKind", local)
      .value("learned", GraphKind::learned)
      .value("fixed", GraphKind::fixed)
      .value("complete", GraphKind::complete)
      .value("empty", GraphKind::empty);
  py::class_<Covariance>(m, "Covariance", local)
      .def(py::init<GraphKind, std::vector<std::pair<int, int>>, Number, Pair, Pair>(), "graph"_a,
           "edges"_a, "nu"_a, "tau"_a, "eta"_a);
  py::class_<WideSlab>(m, "WideSlab", local)
      .def(py::init<int, double>(), "predictors"_a, "variance"_a);
  py::class_<Model>(m, "Model", local)
      .def(py::init<Selection, Covariance, Pair, bool, WideSlab>(), "selection"_a, "covariance"_a,
           "slab"_a, "standardize"_a, "wide"_a = WideSlab());
}

void bind_sampler(py::module_& m) {
  const py::module_local local;
  py::class_<HeldTable>(m, "Table", local).def(py::init(&hold), "parts"_a, "names"_a, "rows"_a);
  py::class_<Layout>(m, "Layout", local)
      .def(py::init<std::optional<bool>, Count, Count>(), "stream"_a = py::none(),
           "block_size"_a = py::none(), "panel_size"_a = py::none());
  py::class_<Settings>(m, "Settings", local)
      .def(py::init<std::uint64_t, int, Count, Number, Layout>(), "seed"_a, "chains"_a, "tune"_a,
           "memory_limit"_a, "layout"_a);
  py::class_<HeldEffect>(m, "RandomEffect", local)
      .def(py::init<std::string, Array<std::int32_t>, Array<double>>(), "name"_a,
           "level"_a = py::none(), "design"_a = py::none());
  py::class_<Session>(m, "Sampler", local)
      .def(py::init(&open_session), "predictors"_a, "responses"_a, "covariates"_a, "sample_names"_a,
           "model"_a, "settings"_a, "weights"_a = py::none(), "samples"_a = py::none(),
           "in_equation"_a = py::none(), "restrictions"_a = py::none(),
           "restriction_values"_a = py::none(), "random_effects"_a = py::list())
      .def("run", &Session::run, "draws"_a, "tolerance"_a, "max_time"_a, "cores"_a,
           "on_progress"_a);
}

void translate(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const MemoryLimitError& error) {
    py::set_error(PyExc_MemoryError, error.what());
  } catch (const Cancelled& error) {
    py::set_error(PyExc_TimeoutError, error.what());
  }
}

}  // namespace
}  // namespace bsur::python

PYBIND11_MODULE(_core, m) {
  pybind11::register_local_exception_translator(&bsur::python::translate);
  m.def("vector_level", &bsur::vector_level);
  bsur::python::bind_meta(m);
  bsur::python::bind_model(m);
  bsur::python::bind_network(m);
  bsur::python::bind_sampler(m);
  bsur::python::bind_l0(m);
  bsur::python::bind_glm(m);
}
