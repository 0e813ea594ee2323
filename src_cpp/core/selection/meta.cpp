// The meta-covariate priors: theta estimated or sampled, and propensities on top.
#include "numeric/require.hpp"
#include "selection/meta_estimator.hpp"
#include "selection/meta_walk.hpp"
#include "selection/propensity_prior.hpp"

namespace bsur {
namespace {

using SharedMetaDesign = std::shared_ptr<const MetaDesign>;

/// All chains condition on one theta.
class EstimatedMetaPrior final : public IndependentPrior {
 public:
  EstimatedMetaPrior(int p, int s, std::shared_ptr<MetaEstimator> estimator, Random& random)
      : IndependentPrior(p, s, estimator->odds(), random), estimator_(std::move(estimator)) {}

  Estimator* estimator() override { return estimator_.get(); }

 private:
  std::shared_ptr<MetaEstimator> estimator_;
};

class SampledMetaPrior final : public IndependentPrior {
 public:
  SampledMetaPrior(int p, int s, const SharedMetaDesign& design, Random& random)
      : IndependentPrior(p, s, std::make_shared<std::vector<float>>(), random),
        design_(design),
        walk_(design, random) {
    write_log_odds(*design_, walk_.theta(), *odds_);
  }

  void update(Random& random) override {
    if (!walk_.due(design_->learned().size())) return;
    const CellCounts counts(*design_, *this);
    walk_.update_intercepts(counts, Eigen::ArrayXd::Ones(p_), random);
    walk_.update_shared(
        counts, [&](const CellTable& probability) { return counts.log_likelihood(probability); },
        random);
    write_log_odds(*design_, walk_.theta(), *odds_);
  }

  void read(Readings& out) const override { walk_.read(out); }

  void transfer(Archive& io) override {
    SelectionPrior::transfer(io);
    io(walk_, *odds_);
  }

 private:
  SharedMetaDesign design_;
  ThetaWalk walk_;
};

/// The regression's probabilities take the place of the hotspot prior's o.
class HotspotMetaPrior final : public PropensityPrior {
 public:
  HotspotMetaPrior(int p, int s, const SharedMetaDesign& design, bool sampled, Hyperparameters pi,
                   Random& random)
      : PropensityPrior(p, s, pi), design_(design) {
    if (sampled) walk_.emplace(design, random);
    start(by_predictor(rates()), random);
  }

  void update(Random& random) override {
    update_propensities(random);
    if (walk_ && walk_->due(Index{p_} * s_)) update_theta(random);
  }

  void read(Readings& out) const override {
    if (walk_) walk_->read(out);
  }

  void transfer(Archive& io) override {
    PropensityPrior::transfer(io);
    if (walk_) io(*walk_);
  }

 private:
  [[nodiscard]] CellTable rates() const {
    return design_->probability(design_->linear(walk_ ? walk_->theta() : design_->start()));
  }

  [[nodiscard]] Mat by_predictor(const CellTable& rates) const {
    return rates.transpose().replicate(s_ / rates.cols(), 1);
  }

  /// About the rate of each propensity's gamma conditional.
  [[nodiscard]] Eigen::ArrayXd gamma_rates(const CellTable& rates) const {
    return pi_prior_.second + (s_ * rates.rowwise().mean());
  }

  /// Given the propensities theta could hardly move. They move along, so that each keeps its place
  /// in its conditional; the density of their logs includes the Jacobian of that.
  void update_theta(Random& random) {
    const CellCounts counts(*design_, *this);
    walk_->update_intercepts(counts, pi_.head(p_), random);
    const Eigen::ArrayXd places = pi_.head(p_).array() * gamma_rates(rates());
    const auto log_density = [&](const CellTable& moved) {
      const Eigen::ArrayXd pi = places / gamma_rates(moved);
      return counts.log_likelihood(moved.colwise() * pi) +
             ((pi_prior_.first * pi.log()) - (pi_prior_.second * pi)).sum();
    };
    walk_->update_shared(counts, log_density, random);
    const CellTable next = rates();
    pi_.head(p_) = places / gamma_rates(next);
    set_rates(by_predictor(next));
  }

  SharedMetaDesign design_;
  std::optional<ThetaWalk> walk_;  ///< Empty if theta is fixed.
};

}  // namespace

SelectionPriors make_priors(const MetaCovariates& spec, int p, int s, std::span<Random> chains) {
  const auto design = std::make_shared<const MetaDesign>(spec, p, s);
  const bool sampled = spec.method == MetaMethod::bayes;
  if (spec.hotspots) {
    require(sampled || spec.method == MetaMethod::fixed,
            "with hotspots theta is sampled or fixed: use the method 'bayes', not 'em' or 'ep'");
    require(spec.fixed_prob.empty(), "hotspots cannot be combined with fixed_prob");
    return one_per_chain<HotspotMetaPrior>(chains, p, s, design, sampled,
                                           positive("pi", spec.pi, default_propensity));
  }
  require(!spec.pi, "pi is the prior of the propensities, so it needs hotspots");
  if (sampled) return one_per_chain<SampledMetaPrior>(chains, p, s, design);
  return one_per_chain<EstimatedMetaPrior>(chains, p, s,
                                           std::make_shared<MetaEstimator>(design, spec.method));
}

}  // namespace bsur
