// NumPy arrays as views for the core.
#pragma once

#include <pybind11/numpy.h>

#include <optional>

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

}  // namespace bsur::python
