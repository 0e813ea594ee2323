// The meta-covariate prior's description.
#pragma once

#include <pybind11/stl.h>

#include "arrays.hpp"
#include "bsur/model.hpp"

namespace bsur::python {

inline MetaCovariates describe_meta(const std::vector<Flat<double>>& values, MetaMethod method,
                                    std::optional<double> theta_sd, const Array<double>& theta,
                                    bool response_intercepts, double lower, double upper,
                                    const Array<double>& fixed_prob, bool hotspots,
                                    std::optional<Hyperparameters> pi,
                                    const Array<double>& theta_mean,
                                    const Array<double>& theta_precision) {
  std::vector<std::vector<double>> columns;
  columns.reserve(values.size());
  for (const Flat<double>& column : values) columns.push_back(to_vector(column));
  return {std::move(columns),
          method,
          theta_sd,
          to_vector(theta),
          response_intercepts,
          lower,
          upper,
          to_vector(fixed_prob),
          hotspots,
          pi,
          to_vector(theta_mean),
          to_vector(theta_precision)};
}

inline void bind_meta(py::module_& m) {
  using py::literals::operator""_a;
  const py::module_local local;
  py::enum_<MetaMethod>(m, "MetaMethod", local)
      .value("em", MetaMethod::em)
      .value("ep", MetaMethod::ep)
      .value("bayes", MetaMethod::bayes)
      .value("fixed", MetaMethod::fixed);
  py::class_<MetaCovariates>(m, "MetaCovariates", local)
      .def(py::init(&describe_meta), "values"_a, "method"_a = MetaMethod::em,
           "theta_sd"_a = py::none(), "theta"_a = py::none(), "response_intercepts"_a = false,
           "lower"_a = 0.0, "upper"_a = 1.0, "fixed_prob"_a = py::none(), "hotspots"_a = false,
           "pi"_a = py::none(), "theta_mean"_a = py::none(), "theta_precision"_a = py::none());
}

}  // namespace bsur::python
