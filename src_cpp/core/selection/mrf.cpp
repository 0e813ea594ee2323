// The Markov random field: log p = d * (included cells) + e * (weight of edges between them).
#include <numeric>

#include "numeric/require.hpp"
#include "selection/prior.hpp"

namespace bsur {
namespace {

/// Each cell's neighbours, with e * weight.
struct Links {
  std::vector<Index> start;
  std::vector<std::pair<Index, double>> neighbours;
};

class MrfPrior final : public SelectionPrior {
 public:
  MrfPrior(int p, int s, double d, std::shared_ptr<const Links> links, Random& /*random*/)
      : SelectionPrior(p, s), links_(std::move(links)), field_(Index{p} * s, d) {}

  void log_odds(Indices predictors, int response, float* out) const override {
    for (const int j : predictors) *out++ = static_cast<float>(field_[index({j, response})]);
  }

  [[nodiscard]] bool links_predictors() const override { return true; }

  void transfer(Archive& io) override {
    SelectionPrior::transfer(io);
    io(field_);
  }

 private:
  [[nodiscard]] Index index(Cell cell) const {
    return cell.predictor + (Index{p_} * cell.response);
  }

  void flipped(Cell cell, int change) override {
    for (Index i = links_->start[index(cell)]; i < links_->start[index(cell) + 1]; ++i) {
      const auto [other, strength] = links_->neighbours[i];
      field_[other] += change * strength;
    }
  }

  std::shared_ptr<const Links> links_;
  std::vector<double> field_;  ///< Each cell's log odds given the others.
};

}  // namespace

SelectionPriors make_priors(const Mrf& spec, int p, int s, std::span<Random> chains) {
  const Index cells = Index{p} * s;
  const auto edges = std::ssize(spec.from);
  require(std::ssize(spec.to) == edges && std::ssize(spec.weight) == edges,
          "the MRF edges and weights differ in length");
  auto links = std::make_shared<Links>();
  links->start.assign(cells + 1, 0);
  std::vector<double> degree(cells);
  double largest_degree = 0;
  for (Index i = 0; i < edges; ++i) {
    require(spec.from[i] != spec.to[i], "MRF edge ", i, " joins a cell to itself");
    require(std::abs(spec.weight[i]) <= 1e6, "MRF edge ", i, " has the weight ", spec.weight[i],
            "; weights must be finite and at most 1e6 in size");
    for (const Index cell : {spec.from[i], spec.to[i]}) {
      require(cell >= 0 && cell < cells, "MRF edge ", i, " names a cell that does not exist");
      ++links->start[cell];
      largest_degree = std::max(largest_degree, degree[cell] += std::abs(spec.weight[i]));
    }
  }
  const double d = spec.d.value_or(-std::log(default_odds_against(p)));
  // The prior alone turns on a clique of weighted degree W once e > 2|d| / W: stay at half that.
  const double e = spec.e.value_or(std::min(1.0, std::abs(d) / std::max(largest_degree, 1e-12)));
  require(std::abs(d) <= 500, "d must be a number between -500 and 500, not ", d);
  require(std::abs(e) <= 500, "e must be a number between -500 and 500, not ", e);

  std::partial_sum(links->start.begin(), links->start.end(), links->start.begin());
  links->neighbours.resize(2 * edges);
  for (Index i = 0; i < edges; ++i) {
    links->neighbours[--links->start[spec.from[i]]] = {spec.to[i], e * spec.weight[i]};
    links->neighbours[--links->start[spec.to[i]]] = {spec.from[i], e * spec.weight[i]};
  }
  return one_per_chain<MrfPrior>(chains, p, s, d, links);
}

}  // namespace bsur
