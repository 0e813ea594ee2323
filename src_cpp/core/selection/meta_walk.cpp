#include "selection/meta_walk.hpp"

namespace bsur {

CellCounts::CellCounts(const MetaDesign& design, const SelectionPrior& cells)
    : included_(CellTable::Zero(design.predictors(), design.columns())),
      trials_(design.columns() == 1 ? design.responses() : 1) {
  std::vector<int> responses;
  for (int j = 0; j < design.predictors(); ++j) {
    cells.list_row(j, responses);
    for (const int k : responses) included_(j, design.column(k)) += 1;
  }
}

double CellCounts::log_likelihood(const CellTable& probability, int first) const {
  constexpr double impossible = 1e-300;
  const auto included = included_.middleCols(first, probability.cols());
  return ((included * probability.max(impossible).min(1.0).log()) +
          ((trials_ - included) * (1 - probability).max(impossible).log()))
      .sum();
}

ThetaWalk::ThetaWalk(std::shared_ptr<const MetaDesign> design, Random& random)
    : design_(std::move(design)), theta_(design_->start()) {
  const int intercepts = design_->intercepts();
  const int slopes = design_->slopes();
  theta_.head(intercepts).array() += random.normal();
  for (int i = 0; i < design_->dimension(); ++i) names_.push_back("theta_" + std::to_string(i));

  Mat shared = Mat::Zero(design_->dimension(), 1 + slopes);
  shared.col(0).head(intercepts).setOnes();
  shared.bottomRightCorner(slopes, slopes).setIdentity();
  // The information that ten effects, placed at random, would give.
  const CellTable& learned = design_->learned();
  const Mat typical = design_->second_moment(learned * (10 / std::max(learned.sum(), 1.0)));
  Mat precision = shared.transpose() * Mat(typical + design_->prior_precision()) * shared;
  precision.diagonal() *= 1 + 1e-10;
  directions_ = Eigen::LLT<Mat>(precision).matrixL().solve(Mat(shared.transpose())).transpose();
}

double ThetaWalk::slide(const Vec& direction, double information,
                        const std::function<double(double)>& log_likelihood, Random& random) {
  const double pull = design_->prior_gradient(theta_).dot(direction);
  const double curvature = direction.dot(design_->prior_precision() * direction);
  const double step = random.slice(3 / std::sqrt(information + curvature), [&](double by) {
    return log_likelihood(by) + (by * (pull - (by * curvature / 2)));
  });
  theta_ += step * direction;
  return step;
}

void ThetaWalk::update_shared(const CellCounts& counts,
                              const std::function<double(const CellTable&)>& log_likelihood,
                              Random& random) {
  CellTable linear = design_->linear(theta_);
  const CellTable& learned = design_->learned();
  const double share = (1 + counts.included()) / std::max(learned.sum(), 1.0);
  for (const auto direction : directions_.colwise()) {
    const CellTable change = design_->linear(direction);
    const double step = slide(
        direction, share * (learned * change.square()).sum() / 2,
        [&](double by) { return log_likelihood(design_->probability(linear + (by * change))); },
        random);
    linear += step * change;
  }
}

void ThetaWalk::update_intercepts(const CellCounts& counts, const Eigen::ArrayXd& factors,
                                  Random& random) {
  if (design_->intercepts() == 1) return;
  const CellTable linear = design_->linear(theta_);
  for (int k = 0; k < design_->intercepts(); ++k) {
    slide(
        Vec::Unit(design_->dimension(), k), (1 + counts.included(k)) / 2,
        [&](double by) {
          return counts.log_likelihood(design_->probability(linear.col(k) + by, k) * factors, k);
        },
        random);
  }
}

void ThetaWalk::read(Readings& out) const {
  const int slopes = design_->slopes();
  Vec given = design_->to_given().rightCols(slopes) * theta_.tail(slopes);
  given.head(design_->intercepts()) += theta_.head(design_->intercepts());
  for (int i = 0; i < length(names_); ++i) out.push_back({names_[i].c_str(), -1, given[i], false});
}

}  // namespace bsur
