// The checked and prepared data, which all chains share and none changes.
#pragma once

#include "data/panel.hpp"

namespace bsur {

struct Problem {
  Problem(const Tables& tables, bool standardize, int block_size, bool streamed, Workers& workers);
  Problem(const Problem&) = delete;  // `design` refers to `covariates`
  Problem& operator=(const Problem&) = delete;

  [[nodiscard]] int p() const { return design.size(); }
  [[nodiscard]] int s() const { return static_cast<int>(responses.values.cols()); }

  /// X[:, a]' X[:, b].
  void gram(Indices a, Indices b, Mat& out) const;

  /// X[:, columns]' X[:, columns].
  [[nodiscard]] Mat gram(Indices columns, Workers& workers) const;

  Covariates covariates;
  Responses responses;
  Design design;
  Mat cross;  ///< X'Y, with rows of padding below it.
  Panel everything;
};

}  // namespace bsur
