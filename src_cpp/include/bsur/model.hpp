// The priors. An empty optional asks for the default; docs/model.md defines them all.
#pragma once

#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "bsur/data.hpp"
#include "bsur/meta.hpp"
#include "bsur/network.hpp"

namespace bsur {

/// Beta(a, b), Gamma(shape, rate) or inverse gamma (shape, scale).
using Hyperparameters = std::pair<double, double>;

/// A cell is included with probability min(1, o_response * pi_predictor).
struct Hotspot {
  std::optional<Hyperparameters> o;   ///< Beta
  std::optional<Hyperparameters> pi;  ///< Gamma
};

/// One Beta(a, b) inclusion probability per predictor, or one shared by all cells.
struct BetaBernoulli {
  std::optional<double> a;
  std::optional<double> b;
  bool shared = false;
};

/// Fixed probabilities: one, one per predictor, or one per cell with the predictor running fastest.
struct Bernoulli {
  std::vector<double> prob;
};

/// Markov random field. A cell is predictor + predictors * response; each edge is listed once.
struct Mrf {
  std::vector<Index> from;
  std::vector<Index> to;
  std::vector<double> weight;
  std::optional<double> d;
  std::optional<double> e;
};

using Selection = std::variant<Hotspot, BetaBernoulli, Bernoulli, Mrf, MetaCovariates>;

enum class GraphKind : std::uint8_t { learned, fixed, complete, empty };

/// Hyper-inverse Wishart prior on a decomposable graph over the responses.
struct Covariance {
  GraphKind graph = GraphKind::learned;
  std::vector<std::pair<int, int>> edges;  ///< Of a fixed graph.
  std::optional<double> nu;
  std::optional<Hyperparameters> tau;  ///< Gamma, for one shared scale; empty for one per response.
  std::optional<Hyperparameters> eta;  ///< Beta, for the edge probability of a learned graph.
  std::optional<Network> network{};    ///< Takes the place of this prior, for any graph.
};

/// The effects of the first `predictors` predictors are N(0, variance), whatever the slab learns.
struct WideSlab {
  int predictors = 0;
  double variance = 1;
};

struct Model {
  Selection selection;
  Covariance covariance;
  std::optional<Hyperparameters>
      slab;  ///< Inverse gamma, for a normal slab; empty for the mixture.
  bool standardize = true;
  WideSlab wide{};
};

}  // namespace bsur
