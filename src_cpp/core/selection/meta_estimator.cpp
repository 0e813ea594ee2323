// Draws at one theta, with prior probabilities pi0 and inclusion probabilities q, tell how the
// marginal likelihood changes nearby. If the cells were independent given the data, its log would
// change by the sum of log[q pi / pi0 + (1 - q)(1 - pi) / (1 - pi0)]: the EP approximation.
//
// That sum has the true gradient at pi0, so maximising it again and again has EM's fixed point.
// Unlike EM's objective it also has nearly the true curvature, so a few steps suffice.
#include "selection/meta_estimator.hpp"

#include "run/review.hpp"

namespace bsur {
namespace {

// In standard errors: the step that ends warm-up, and the distance from the mode that is reported.
constexpr double settled_theta_step = 0.25;
constexpr double unsettled_theta_gap = 1;

/// The pilot run of EP is the first window this precise, or else the last one that is allowed.
constexpr double pilot_error = 0.03;
constexpr int last_pilot_window = 3;

/// The nearest positive semidefinite matrix.
Mat positive_part(const Mat& symmetric) {
  if (Eigen::LLT<Mat>(symmetric).info() == Eigen::Success) return symmetric;
  const Eigen::SelfAdjointEigenSolver<Mat> eigen(symmetric);
  const Mat root =
      eigen.eigenvectors() * eigen.eigenvalues().cwiseMax(0.0).cwiseSqrt().asDiagonal();
  return root * root.transpose();
}

/// What draws at one theta say about the marginal likelihood.
class ThetaEvidence {
 public:
  ThetaEvidence(const MetaDesign& design, const Vec& theta, const Review& review)
      : design_(design),
        theta_(theta),
        link_(design.link(theta)),
        inclusion_(review.inclusion.mean.max(0.0).min(1.0).reshaped(design.predictors(),
                                                                    design.responses())),
        here_(expand(theta)) {
    find_dependence(review);
  }

  /// Of the log marginal likelihood.
  [[nodiscard]] const Vec& gradient() const { return here_.gradient; }

  /// Of theta: the inverse of the observed information plus the prior's precision.
  [[nodiscard]] Mat covariance() const {
    return factor(here_.information - dependence_).solve(Mat::Identity(size(), size()));
  }

  /// Maximises the EP approximation plus the log prior, by Newton's method. Predictors that
  /// compete for one effect make it too flat, and `damped` adds the curvature that it lacks.
  [[nodiscard]] Vec maximum(bool damped) const {
    const Mat damping = damped ? positive_part(-dependence_) : Mat::Zero(size(), size());
    const auto objective = [&](const Vec& theta) {
      const Vec moved = theta - theta_;
      return log_ratio(theta) + design_.log_prior(theta) - (moved.dot(damping * moved) / 2);
    };
    Vec theta = theta_;
    double value = objective(theta);
    for (int iteration = 0; iteration < 50; ++iteration) {
      const Expansion at = iteration == 0 ? here_ : expand(theta);
      const Vec ascent = at.gradient + design_.prior_gradient(theta) - (damping * (theta - theta_));
      Vec step = factor(at.information + damping).solve(ascent);
      if (!(step.dot(ascent) > 1e-6)) break;
      step /= std::max(1.0, step.cwiseAbs().maxCoeff());  // The objective need not be concave.
      double next = objective(theta + step);
      for (int halvings = 0; !(next > value); ++halvings) {
        if (halvings == 20) return theta;
        next = objective(theta + (step /= 2));
      }
      theta += step;
      value = next;
    }
    return theta;
  }

  /// Whether the prior at `theta` expects a model so much larger than the draws' that they cannot
  /// speak for it.
  [[nodiscard]] bool out_of_reach(const Vec& theta) const {
    const CellTable growth = design_.learned() * (design_.link(theta).in - link_.in);
    return growth.mean() >
           (3 * inclusion_.mean()) + (10.0 / static_cast<double>(inclusion_.size()));
  }

 private:
  /// The gradient and the negative Hessian of the EP approximation.
  struct Expansion {
    Vec gradient;
    Mat information;
  };

  [[nodiscard]] int size() const { return design_.dimension(); }

  /// The data's share is kept from being negative, so nothing is less certain than under the prior.
  [[nodiscard]] Eigen::LLT<Mat> factor(const Mat& information) const {
    Mat total = positive_part(information) + design_.prior_precision();
    total.diagonal() *= 1 + 1e-10;  // For collinear values under a prior that is all but flat.
    return Eigen::LLT<Mat>(total);
  }

  /// The two terms of the EP approximation for a response's cells.
  [[nodiscard]] std::pair<Eigen::ArrayXd, Eigen::ArrayXd> terms(const MetaDesign::Link& link,
                                                                int response) const {
    const int k = design_.column(response);
    return {inclusion_.col(response) * link.in.col(k) / link_.in.col(k),
            (1 - inclusion_.col(response)) * link.out.col(k) / link_.out.col(k)};
  }

  [[nodiscard]] double log_ratio(const Vec& theta) const {
    const MetaDesign::Link link = design_.link(theta);
    double sum = 0;
    for (int response = 0; response < design_.responses(); ++response) {
      const auto [in, out] = terms(link, response);
      sum += (design_.learned().col(design_.column(response)) * (in + out).log()).sum();
    }
    return sum;
  }

  [[nodiscard]] Expansion expand(const Vec& theta) const {
    const MetaDesign::Link link = design_.link(theta);
    CellTable excess = CellTable::Zero(design_.predictors(), design_.columns());
    CellTable variance_lost = excess;
    for (int response = 0; response < design_.responses(); ++response) {
      const int k = design_.column(response);
      const auto [in, out] = terms(link, response);
      const Eigen::ArrayXd q = in / (in + out);
      excess.col(k) += q - link.in.col(k);
      variance_lost.col(k) += (link.in.col(k) * link.out.col(k)) - (q * (1 - q));
    }
    return {design_.first_moment(excess * link.slope),
            design_.second_moment((variance_lost * link.slope.square()) - (excess * link.bend))};
  }

  /// The covariance of the score over the draws, less what independent cells would give.
  void find_dependence(const Review& review) {
    Index count = 0;
    for (const Record* record : review.records) count += length(record->draws.list());
    Mat scores = Mat::Zero(size(), count);
    Index at = 0;
    for (const Record* record : review.records) {
      for (const Draw& draw : record->draws.list()) {
        for (const Effect& e : draw.effects) {
          const double slope = link_.slope(e.row, design_.column(e.response));
          design_.add_cell(e.row, e.response, slope, scores.col(at));
        }
        ++at;
      }
    }
    scores.colwise() -= Vec(scores.rowwise().mean());
    CellTable variance = CellTable::Zero(design_.predictors(), design_.columns());
    for (int response = 0; response < design_.responses(); ++response) {
      const auto q = inclusion_.col(response);
      variance.col(design_.column(response)) += q * (1 - q);
    }
    dependence_ = scores * scores.transpose();
    dependence_ /= static_cast<double>(std::max<Index>(count - 1, 1));
    dependence_ -= design_.second_moment(variance * link_.slope.square());
  }

  const MetaDesign& design_;
  Vec theta_;
  MetaDesign::Link link_;
  CellTable inclusion_;  ///< Predictors x responses.
  Expansion here_;
  Mat dependence_;
};

/// Whether no entry of `step` exceeds so many of its standard errors.
bool within_errors(const Vec& step, const Mat& covariance, double errors) {
  return (step.array().square() <= errors * errors * covariance.diagonal().array()).all();
}

}  // namespace

void write_log_odds(const MetaDesign& design, const Vec& theta, std::vector<float>& odds) {
  const CellTable probability = design.probability(design.linear(theta));
  odds.resize(probability.size());
  std::ranges::transform(probability.data(), probability.data() + probability.size(), odds.begin(),
                         to_log_odds);
}

MetaEstimator::MetaEstimator(std::shared_ptr<const MetaDesign> design, MetaMethod method)
    : design_(std::move(design)),
      method_(method),
      odds_(std::make_shared<std::vector<float>>()),
      frozen_(method == MetaMethod::fixed) {
  move_to(design_->start());
}

void MetaEstimator::move_to(const Vec& theta) {
  theta_ = theta;
  write_log_odds(*design_, theta_, *odds_);
}

bool MetaEstimator::step(const Review& window) {
  if (frozen_) return true;
  ++windows_;
  if (method_ == MetaMethod::ep) {
    frozen_ =
        windows_ == last_pilot_window || (windows_ > 1 && window.inclusion_error <= pilot_error);
    if (frozen_) move_to(ThetaEvidence(*design_, theta_, window).maximum(false));
    return false;  // The chains have yet to adapt to the estimate.
  }
  const ThetaEvidence evidence(*design_, theta_, window);
  Vec step = evidence.maximum(true) - theta_;
  const bool settled = within_errors(step, evidence.covariance(), settled_theta_step);
  while (evidence.out_of_reach(theta_ + step)) step *= 0.8;
  move_to(theta_ + step);
  return settled;
}

Estimated MetaEstimator::report(const Review& all) const {
  const ThetaEvidence evidence(*design_, theta_, all);
  const Mat& to_given = design_->to_given();
  const Mat covariance = evidence.covariance();
  const Vec estimate = to_given * theta_;
  const Vec gradient =
      to_given.transpose().triangularView<Eigen::Lower>().solve(evidence.gradient());
  Estimated found{"theta",
                  {estimate.begin(), estimate.end()},
                  Matrix(theta_.size(), theta_.size()),
                  {gradient.begin(), gradient.end()},
                  frozen_};
  Eigen::Map<Mat>(found.covariance.values.data(), theta_.size(), theta_.size()) =
      to_given * covariance * to_given.transpose();
  if (method_ == MetaMethod::em) {
    const Vec gap = covariance * (evidence.gradient() + design_->prior_gradient(theta_));
    found.settled = windows_ > 0 && within_errors(gap, covariance, unsettled_theta_gap);
  }
  return found;
}

}  // namespace bsur
