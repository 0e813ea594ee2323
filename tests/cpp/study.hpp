// Simulated data and short runs, for the tests of the public interface.
#pragma once

#include <random>

#include "bsur/bsur.hpp"

namespace bsur {

/// Genotypes, of which the first acts on all responses. Neighbouring residuals correlate.
struct Study {
  static constexpr double effect = 2;

  Study(Index n, Index p, Index s) : x(n, p), y(n, s), covariates(n, 1) {
    std::mt19937 bits(1);
    const auto noise = [&] { return (static_cast<double>(bits()) * 0x1p-31) - 1; };
    for (double& value : x.values) value = static_cast<double>(bits() % 3);
    for (Index i = 0; i < n; ++i) {
      covariates(i, 0) = noise();
      double residual = noise();
      for (Index k = 0; k < s; ++k) {
        residual = (0.8 * residual) + (0.6 * noise());
        y(i, k) = (p > 0 ? effect * x(i, 0) : 0) + covariates(i, 0) + residual;
      }
    }
  }

  [[nodiscard]] Data data() const {
    const auto table = [](const Matrix& m) {
      return Table{{column_major(m.values.data(), m.rows, m.cols)}, {}, {}};
    };
    Data data;
    data.predictors = table(x);
    data.responses = table(y);
    data.covariates = table(covariates);
    return data;
  }

  Matrix x;
  Matrix y;
  Matrix covariates;
};

inline Settings brief(Layout layout = {}) {
  Settings settings;
  settings.chains = 2;
  settings.tune = 40;
  settings.layout = layout;
  return settings;
}

inline Run draws(Index count, int cores = 2) {
  Run run;
  run.draws = count;
  run.cores = cores;
  return run;
}

/// Adds weights, a grouping factor, a kinship, a covariate that the first equation lacks, and a
/// restriction on the last response's intercept.
inline Data with_latent_terms(const Study& study, Matrix& ancestry) {
  const Index n = study.y.rows;
  const Index s = study.y.cols;
  Data data = study.data();
  std::vector<std::int32_t> cages;
  ancestry = Matrix(n, 3);
  for (Index i = 0; i < n; ++i) {
    data.weights.push_back(i % 4 == 0 ? 2 : 1);
    cages.push_back(static_cast<std::int32_t>(i / 5));
    ancestry(i, i % 3) = 1;
  }
  const Table design{{column_major(ancestry.values.data(), n, 3)}, {}, {}};
  data.random_effects = {{"cage", cages, {}}, {"kinship", {}, design}};
  data.equations = {std::vector<std::uint8_t>(s, 1), std::vector<double>(2 * s), {0.25}};
  data.equations.includes[0] = 0;
  data.equations.restrictions[2 * (s - 1)] = 1;
  return data;
}

}  // namespace bsur
