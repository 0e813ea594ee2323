// The latent terms of all responses. Chains share this, and each holds a LatentState.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "latent/equations.hpp"
#include "latent/term.hpp"
#include "numeric/monitor.hpp"

namespace bsur {

/// A term in one response's equation.
struct Use {
  enum Kind : std::uint8_t { gaps, covariates, random };
  Kind kind;
  int term;
  int response;
  /// Whether the term can stand in for predictors, so that selection must see past it.
  bool absorbs;
  Vec spread;      ///< Of a random effect: each coefficient's variance per unit of its variance.
  Mat directions;  ///< Of covariates: from the term's coefficients to theirs.
  std::string name;
};

struct LatentState {
  Vec specific;
  std::vector<Vec> coefficients;  ///< By use.
  Vec variances;                  ///< By use, as a share of the response's variance.

  void transfer(auto& io) { io(specific, coefficients, variances); }
};

/// Rows that miss the same responses.
struct GapPattern {
  std::vector<int> responses;
  std::vector<int> rows;
  std::vector<int> places;  ///< Row after row, its place in each response's gaps.
};

class LatentModel {
 public:
  /// The bytes that the cached Gram matrices may take.
  static constexpr double cache_bytes = 300e6;

  LatentModel(const Tables& tables, const Problem& problem, Workers& workers);

  [[nodiscard]] bool empty() const { return uses.empty() && specific.size() == 0; }
  [[nodiscard]] LatentState start(Random& random) const;

  /// The responses less the latent terms.
  [[nodiscard]] Mat working_responses(const LatentState& state) const;

  /// In user units, what the terms add to the coefficients of the intercept and the covariates,
  /// and below it the random effects. A column per response.
  [[nodiscard]] Mat coefficients(const LatentState& state) const;

  void read(const LatentState& state, Readings& out) const;

  /// A block's Gram matrix with a term integrated out; its diagonal follows in a last column.
  /// `rung` tells apart the shrinkages of one term.
  [[nodiscard]] std::shared_ptr<const Mat> gram(const Block& block, int term, int rung,
                                                const Shrinkage& shrinkage) const;

  /// Drops the cached Gram matrices of blocks that are not runs of the predictors' own order.
  void forget_panel();

  SpecificTerms specific;
  std::vector<Term> terms;
  std::vector<Use> uses;
  std::vector<int> gap_uses;  ///< By response; -1 if it has no gaps.
  std::vector<GapPattern> patterns;

 private:
  void add_gaps();
  void add_covariates(Workers& workers);
  void add_random_effect(const RandomEffect& effect, const Samples& samples, Workers& workers);

  const Problem& problem_;
  Index levels_ = 0;

  using Key = std::tuple<const int*, int, int>;
  mutable std::mutex mutex_;
  mutable std::map<Key, std::shared_ptr<const Mat>> grams_;
  mutable double bytes_ = 0;
};

}  // namespace bsur
