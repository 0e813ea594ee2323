// The Python extension: the public C++ interface, name for name.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "arrays.hpp"
#include "bsur/bsur.hpp"
#include "bsur/levels.hpp"
#include "glm.hpp"
#include "l0.hpp"
#include "meta.hpp"
#include "network.hpp"
#include "sampler.hpp"

namespace bsur::python {
namespace {

using py::literals::operator""_a;
using Pair = std::optional<Hyperparameters>;
using Number = std::optional<double>;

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

void translate(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const MemoryLimitError& error) {
    py::set_error(PyExc_MemoryError, error.what());
  } catch (const std::bad_alloc&) {
    py::set_error(PyExc_MemoryError, "the fit ran out of memory: allow this process more");
  } catch (const Cancelled& error) {
    py::set_error(PyExc_TimeoutError, error.what());
  }
}

}  // namespace
}  // namespace bsur::python

PYBIND11_MODULE(_core, m) {
  pybind11::register_local_exception_translator(&bsur::python::translate);
  m.def("available_memory", &bsur::available_memory);
  m.def("vector_level", &bsur::vector_level);
  bsur::python::bind_meta(m);
  bsur::python::bind_model(m);
  bsur::python::bind_network(m);
  bsur::python::bind_sampler(m);
  bsur::python::bind_l0(m);
  bsur::python::bind_glm(m);
}
