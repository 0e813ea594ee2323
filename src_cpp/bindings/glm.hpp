// Binary and count responses for Python.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "arrays.hpp"
#include "bsur/glm.hpp"
#include "results.hpp"

namespace bsur::python {

/// Runs without the GIL. What a signal handler raises, as for Ctrl-C, ends the fit.
inline py::dict run_glm(const HeldData& held, Family family, const Array<double>& offset,
                        const Model& model, const Settings& settings, std::optional<Index> draws,
                        std::optional<double> tolerance, std::optional<int> cores) {
  const auto check_signals = [](const Progress& /*at*/) {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    return true;
  };
  const Likelihood likelihood{family, to_vector(offset)};
  Result result;
  {
    const py::gil_scoped_release no_gil;
    result = fit_glm(held.data, likelihood, model, settings,
                     {draws, tolerance, std::nullopt, cores, check_signals});
  }
  return to_python(std::move(result));
}

inline void bind_glm(py::module_& m) {
  py::enum_<Family>(m, "Family", py::module_local())
      .value("binomial", Family::binomial)
      .value("poisson", Family::poisson);
  m.def("fit_glm", &run_glm, "data"_a, "family"_a, "offset"_a, "model"_a, "settings"_a, "draws"_a,
        "tolerance"_a, "cores"_a);
}

}  // namespace bsur::python
