// A result as nested dicts of NumPy arrays, which take over its memory.
#pragma once

#include <pybind11/numpy.h>

#include <array>
#include <memory>

#include "bsur/sampler.hpp"

namespace bsur::python {

namespace py = pybind11;
using py::literals::operator""_a;

inline const char* name(Phase phase) {
  return std::array{"setup", "warmup", "sampling"}.at(static_cast<std::size_t>(phase));
}

inline const char* name(Stop stop) {
  return std::array{"tolerance", "draws", "budget", "time", "cancelled"}.at(
      static_cast<std::size_t>(stop));
}

template <typename T>
py::array adopt(std::vector<T> values, const std::vector<Index>& shape) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const T* data = owned->data();
  const py::capsule owner(owned.release(), [](void* held) {
    const std::unique_ptr<std::vector<T>> freed(static_cast<std::vector<T>*>(held));
  });
  return py::array_t<T, py::array::f_style>(shape, data, owner);
}

template <typename T>
py::array to_python(std::vector<T> values) {
  const auto size = static_cast<Index>(values.size());
  return adopt(std::move(values), {size});
}

inline py::array to_python(Matrix m) { return adopt(std::move(m.values), {m.rows, m.cols}); }

// BSUR_TAKE(owner, field) is the keyword argument field=<the field, moved to Python>.
#define BSUR_TAKE(owner, field) py::arg(#field) = to_python(std::move((owner).field))

inline py::dict to_python(Estimate e) {
  return py::dict(BSUR_TAKE(e, mean), BSUR_TAKE(e, mcse), BSUR_TAKE(e, rhat), BSUR_TAKE(e, ess));
}

inline py::dict to_python(SparseDraws d) {
  return py::dict(BSUR_TAKE(d, start), BSUR_TAKE(d, row), BSUR_TAKE(d, col), BSUR_TAKE(d, value));
}

inline py::dict to_python(Draws d) {
  return py::dict(BSUR_TAKE(d, chain), BSUR_TAKE(d, coef), BSUR_TAKE(d, precision),
                  BSUR_TAKE(d, fixed), BSUR_TAKE(d, random));
}

inline py::list to_python(std::vector<Trace> traces) {
  py::list all;
  for (Trace& t : traces) {
    all.append(py::dict("name"_a = t.name, "response"_a = t.response, BSUR_TAKE(t, draws),
                        "mean"_a = t.mean, "sd"_a = t.sd, "mcse"_a = t.mcse, "rhat"_a = t.rhat,
                        "ess"_a = t.ess));
  }
  return all;
}

inline py::dict to_python(std::vector<Estimated> estimates) {
  py::dict all;
  for (Estimated& e : estimates) {
    all[e.name.c_str()] = py::dict(BSUR_TAKE(e, estimate), BSUR_TAKE(e, covariance),
                                   BSUR_TAKE(e, gradient), "settled"_a = e.settled);
  }
  return all;
}

inline py::dict to_python(Result r) {
  return py::dict(BSUR_TAKE(r, pip), BSUR_TAKE(r, edge_prob), BSUR_TAKE(r, coef),
                  BSUR_TAKE(r, coef_sd), BSUR_TAKE(r, fixed), BSUR_TAKE(r, random),
                  BSUR_TAKE(r, covariance), BSUR_TAKE(r, partial_corr), BSUR_TAKE(r, propensity),
                  BSUR_TAKE(r, traces), BSUR_TAKE(r, estimated), BSUR_TAKE(r, draws),
                  "converged"_a = r.converged, "stop"_a = name(r.stop), "tolerance"_a = r.tolerance,
                  "tune"_a = r.tune, "iterations"_a = r.iterations, "warmed_up"_a = r.warmed_up);
}

#undef BSUR_TAKE

}  // namespace bsur::python
