#include "glm/problem.hpp"

#include "numeric/require.hpp"

namespace bsur {

GlmProblem::GlmProblem(const Tables& tables, const Likelihood& likelihood, const Model& model,
                       int block_size, Workers& workers)
    : outcome(tables, likelihood), scales(tables.predictors.cols()), wide_(model.wide.predictors) {
  require(p() > 0, "a binomial or Poisson fit needs candidate predictors");
  require(wide_ >= 0 && wide_ <= p(), "the wide slab is for ", wide_, " of ", p(), " predictors");
  require(!tables.samples.weighted && tables.specific.empty() && tables.random_effects.empty(),
          "a binomial or Poisson fit takes no weights, restrictions or random effects");
  const Covariates covariates(tables);
  const Design design(tables, covariates, model.standardize, workers);
  columns.resize(design.samples(), p() + covariates.basis.cols());
  for (int j = 0; j < p(); ++j) {
    columns.col(j) = design.column(j);
    scales[j] = design.scale(j);
  }
  // The terms share the wide slab, so their columns are scaled to give them a prior of their own.
  constexpr double term_sd = 2.5;
  const double wide_variance = positive("the wide slab's variance", model.wide.variance);
  columns.rightCols(terms()) =
      term_sd * std::sqrt(tables.samples.count / wide_variance) * covariates.basis;
  for (int begin = wide_; begin < p() || runs_.empty(); begin += block_size) {
    runs_.push_back({begin, std::min(block_size, p() - begin)});
  }
}

std::vector<int> GlmProblem::members(int part) const {
  std::vector<int> found;
  for (const Range piece : pieces(part)) {
    for (int j = piece.begin; j < piece.end(); ++j) found.push_back(j);
  }
  return found;
}

Mat GlmProblem::cross(int part, const Mat& right) const {
  Mat found(wide_ + runs_[part].size + terms(), right.cols());
  Index at = 0;
  for (const auto [begin, size] : pieces(part)) {
    found.middleRows(at, size).noalias() = columns.middleCols(begin, size).transpose() * right;
    at += size;
  }
  return found;
}

}  // namespace bsur
