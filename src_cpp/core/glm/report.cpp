#include "glm/report.hpp"

namespace bsur {
namespace {

Matrix one_column(const Eigen::ArrayXd& values) {
  Matrix column(values.size(), 1);
  std::ranges::copy(values, column.values.begin());
  return column;
}

}  // namespace

Result report_glm(const Vec& scales, const Review& review, const Readings& readings) {
  Result result;
  const Pooled& pip = review.inclusion;
  result.pip = {one_column(pip.mean.max(0.0).min(1.0)), one_column(pip.error_variance.sqrt()),
                one_column(indicator_rhat(pip)), one_column(indicator_ess(pip))};
  const Eigen::ArrayXd mean = review.total(&Record::coef) / pip.iterations;
  const Eigen::ArrayXd square = review.total(&Record::coef_square) / pip.iterations;
  result.coef = one_column(mean / scales.array());
  result.coef_sd = one_column((square - mean.square()).max(0.0).sqrt() / scales.array());

  result.traces = review.traces;
  for (int i = 0; i < length(readings); ++i) result.traces[i].name = readings[i].name;
  SparseDraws& coef = result.draws.coef;
  for (int chain = 0; chain < length(review.records); ++chain) {
    for (const Draw& draw : review.records[chain]->draws.list()) {
      result.draws.chain.push_back(chain);
      for (const Effect& e : draw.effects) {
        coef.row.push_back(e.row);
        coef.col.push_back(0);
        coef.value.push_back(e.value / scales[e.row]);
      }
      coef.start.push_back(std::ssize(coef.value));
      for (int i = 0; i < length(readings); ++i) result.traces[i].draws.push_back(draw.readings[i]);
    }
  }
  return result;
}

}  // namespace bsur
