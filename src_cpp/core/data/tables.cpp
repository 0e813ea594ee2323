#include "data/tables.hpp"

#include "numeric/require.hpp"

namespace bsur {
namespace {

/// These coefficients are drawn together, at a cost that is cubic in their number.
constexpr Index most_specific_coefficients = 2000;

Samples checked_samples(Data& data, Index rows) {
  const Index count = data.samples.value_or(rows);
  require(count >= 3, "too few samples: Y has ", count, " rows, and at least 3 are needed");
  require(rows > 0, "Y has no rows");
  require(data.sample_names.empty() || std::ssize(data.sample_names) == rows, "there are ",
          data.sample_names.size(), " sample names for ", rows, " rows");
  require(data.weights.empty() || std::ssize(data.weights) == rows, "there are ",
          data.weights.size(), " weights for ", rows, " rows");
  require(!data.samples || data.random_effects.empty(),
          "random effects need the samples' own rows");
  Samples found{Vec::Constant(rows, static_cast<double>(count) / static_cast<double>(rows)),
                !data.weights.empty() || count != rows, static_cast<double>(count),
                std::move(data.sample_names)};
  for (Index i = 0; i < std::ssize(data.weights); ++i) {
    if (!(data.weights[i] >= 1e-30 && data.weights[i] <= 1e30)) {
      throw InputError(message("weights must be positive (from 1e-30 to 1e30), but ",
                               found.describe(i), " has ", data.weights[i]));
    }
    found.roots[i] *= data.weights[i];
  }
  found.roots = found.roots.cwiseSqrt();
  return found;
}

void sort_terms(const Equations& equations, Tables& tables) {
  const Index q = tables.covariates.cols();
  const Index s = tables.responses.cols();
  const auto count = std::ssize(equations.values);
  require(equations.includes.empty() || std::ssize(equations.includes) == q * s,
          "the equations' terms must be given as covariates x responses");
  require(std::ssize(equations.restrictions) == count * (1 + q) * s,
          "each restriction needs an entry for every term of every response");
  tables.includes.setConstant(1 + q, s, true);
  for (Index i = 0; i < std::ssize(equations.includes); ++i) {
    tables.includes(1 + (i % q), i / q) = equations.includes[i] != 0;
  }
  tables.restrictions = Eigen::Map<const Mat>(equations.restrictions.data(), count, (1 + q) * s);
  tables.restriction_values = Eigen::Map<const Vec>(equations.values.data(), count);
  require(tables.restrictions.allFinite() && tables.restriction_values.allFinite(),
          "the restrictions must hold finite numbers");
  Index coefficients = 0;
  for (int term = 0; term <= q; ++term) {
    bool common = tables.includes.row(term).all();
    for (Index k = 0; k < s; ++k) {
      common = common && tables.restrictions.col(term + ((1 + q) * k)).isZero(0);
    }
    (common ? tables.common : tables.specific).push_back(term);
    coefficients += common ? 0 : tables.includes.row(term).count();
  }
  require(std::max(coefficients, count) <= most_specific_coefficients, "there are ", count,
          " restrictions and ", coefficients,
          " coefficients of covariates that are restricted or not in every equation; the limit is ",
          most_specific_coefficients, " of each");
}

}  // namespace

std::string Samples::describe(Index row) const {
  return names.empty() ? message("row ", row) : "row '" + names[row] + "'";
}

void Samples::require_finite(const Columns& table, int column, Index first,
                             const Eigen::Ref<const Vec>& values) const {
  if ((values * 0).sum() == 0) return;
  Index i = 0;
  while (std::isfinite(values[i])) ++i;
  throw InputError(message(table.describe(column), " has ",
                           std::isnan(values[i]) ? "a missing value (NaN)" : "an infinite value",
                           " in ", describe(first + i)));
}

Tables::Tables(Data data)
    : predictors(std::move(data.predictors), "X"),
      responses(std::move(data.responses), "Y"),
      covariates(std::move(data.covariates), "covariates"),
      random_effects(data.random_effects) {
  const Index rows = responses.rows();
  require(responses.cols() > 0, "Y has no columns");
  require(predictors.cols() == 0 || predictors.rows() == rows, "X has ", predictors.rows(),
          " rows but Y has ", rows);
  require(covariates.cols() == 0 || covariates.rows() == rows, "covariates has ", covariates.rows(),
          " rows but Y has ", rows);
  samples = checked_samples(data, rows);
  sort_terms(data.equations, *this);
}

}  // namespace bsur
