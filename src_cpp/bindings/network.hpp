// The network prior's description.
#pragma once

#include <pybind11/stl.h>

#include "arrays.hpp"
#include "bsur/model.hpp"

namespace bsur::python {

inline void bind_network(py::module_& m) {
  using py::literals::operator""_a;
  using Coefficients = std::optional<std::vector<double>>;
  using Named = std::pair<std::string, Flat<double>>;
  m.def(
      "network_covariance",
      [](const std::vector<Named>& networks, Coefficients probability, Coefficients mean,
         Coefficients scale) {
        Network network{{}, std::move(probability), std::move(mean), std::move(scale)};
        for (const auto& [name, values] : networks) {
          network.networks.push_back({name, to_vector(values)});
        }
        Covariance covariance;
        covariance.network = std::move(network);
        return covariance;
      },
      "networks"_a, "probability"_a, "mean"_a, "scale"_a);
}

}  // namespace bsur::python
