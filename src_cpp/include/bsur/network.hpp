// The prior on any residual graph, guided by external networks. docs/networks.md defines it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace bsur {

/// A value for each pair of responses.
struct ExternalNetwork {
  std::string name;
  std::vector<double> values;  ///< Responses x responses, symmetric. The diagonal is ignored.
};

/// Spike and slab on the partial correlations, with three regressions on the standardised networks.
/// A regression is learned unless its coefficients are given, the intercept first. Learned ones are
/// reported as traces such as "network_mean[intercept]" and "network_mean[<name>]".
struct Network {
  std::vector<ExternalNetwork> networks;
  std::optional<std::vector<double>> probability;  ///< The log odds of an edge.
  std::optional<std::vector<double>> mean;         ///< Of an edge's partial correlation.
  std::optional<std::vector<double>> scale;        ///< The log of its standard deviation.
};

}  // namespace bsur
