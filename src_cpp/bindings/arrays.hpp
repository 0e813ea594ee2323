// NumPy arrays as views for the core.
#pragma once

#include <pybind11/numpy.h>

#include <optional>
#include <tuple>

#include "bsur/data.hpp"

namespace bsur::python {

namespace py = pybind11;

template <typename T>
using Flat = py::array_t<T, py::array::f_style | py::array::forcecast>;

/// The entries in column-major order.
template <typename T>
std::vector<T> to_vector(const Flat<T>& array) {
  return {array.data(), array.data() + array.size()};
}

/// An array that may be None, which gives no entries.
template <typename T>
using Array = std::optional<Flat<T>>;

template <typename T>
std::vector<T> to_vector(const Array<T>& array) {
  return array ? to_vector(*array) : std::vector<T>();
}

inline Scalar scalar_of(const py::dtype& type) {
  if (type.equal(py::dtype::of<double>())) return Scalar::float64;
  if (type.equal(py::dtype::of<float>())) return Scalar::float32;
  if (type.equal(py::dtype::of<std::int8_t>())) return Scalar::int8;
  if (type.equal(py::dtype::of<std::uint8_t>())) return Scalar::uint8;
  if (type.equal(py::dtype::of<bool>())) return Scalar::uint8;
  if (type.equal(py::dtype::of<std::int16_t>())) return Scalar::int16;
  if (type.equal(py::dtype::of<std::int32_t>())) return Scalar::int32;
  if (type.equal(py::dtype::of<std::int64_t>())) return Scalar::int64;
  throw py::type_error("the core cannot read arrays of type " + std::string(py::str(type)));
}

inline MatrixView view_of(const py::array& array) {
  const Scalar type = scalar_of(array.dtype());
  const Index size = array.itemsize();
  if (array.ndim() != 2 || !array.attr("flags").attr("aligned").cast<bool>()) {
    throw py::value_error("the core reads aligned arrays of two dimensions");
  }
  return {array.data(),           type, array.shape(0), array.shape(1), array.strides(0) / size,
          array.strides(1) / size};
}

/// A table with the arrays that keep its memory alive.
struct HeldTable {
  Table table;
  std::vector<py::array> arrays;
};

inline HeldTable hold(std::vector<py::array> parts, std::vector<std::string> names,
                      const Array<Index>& rows) {
  HeldTable held{{{}, std::move(names), to_vector(rows)}, std::move(parts)};
  for (const py::array& part : held.arrays) held.table.parts.push_back(view_of(part));
  return held;
}

/// Data with the arrays that keep their memory alive.
struct HeldData {
  Data data;
  std::vector<py::array> arrays;
};

/// The name of a random effect, and its levels or its design.
using GivenEffect = std::tuple<std::string, Array<std::int32_t>, Array<double>>;

inline HeldData hold_data(const HeldTable& predictors, const HeldTable& responses,
                          const HeldTable& covariates, std::vector<std::string> sample_names,
                          const Array<double>& weights, std::optional<Index> samples,
                          const Array<std::uint8_t>& in_equation, const Array<double>& restrictions,
                          const Array<double>& restriction_values,
                          const std::vector<GivenEffect>& random_effects) {
  HeldData held{{predictors.table,
                 responses.table,
                 covariates.table,
                 std::move(sample_names),
                 to_vector(weights),
                 {to_vector(in_equation), to_vector(restrictions), to_vector(restriction_values)},
                 {},
                 samples},
                {}};
  for (const HeldTable* table : {&predictors, &responses, &covariates}) {
    held.arrays.insert(held.arrays.end(), table->arrays.begin(), table->arrays.end());
  }
  for (const auto& [name, level, design] : random_effects) {
    held.data.random_effects.push_back({name, to_vector(level), {}});
    if (!design) continue;
    held.arrays.push_back(*design);
    held.data.random_effects.back().design.parts.push_back(view_of(*design));
  }
  return held;
}

}  // namespace bsur::python
