// Responses that are linear combinations of others make the likelihood unbounded.
#pragma once

#include "data/columns.hpp"

namespace bsur {

/// Refuses them. With more responses than degrees of freedom dependence is the normal state, and
/// only copies are refused. `values` is 0 in the `gaps`, and orthogonal to `basis`.
void require_independent(const Columns& table, const Mat& values,
                         const std::vector<std::vector<int>>& gaps, const Mat& basis,
                         double samples);

}  // namespace bsur
