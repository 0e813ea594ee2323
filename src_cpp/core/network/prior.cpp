#include "network/prior.hpp"

#include "network/column_move.hpp"
#include "network/edge_move.hpp"
#include "numeric/require.hpp"

namespace bsur {
namespace {

/// Nominal seconds for one response, apart from its edges: mostly the update of the inverse.
double network_column_seconds(double s) { return 1e-9 * (600 + (s * (16 + (0.05 * s)))); }

/// An iteration visits all responses, unless that would keep the run from being interrupted.
int network_columns(int s) {
  return static_cast<int>(std::clamp(0.1 / network_column_seconds(s), 1.0, 1.0 * s));
}

class NetworkState final : public CovarianceState {
 public:
  NetworkState(const PairDesign& design, const std::vector<std::string>& names, double samples,
               const Vec& variances, Random& random)
      : names_(names),
        partials_(samples, variances),
        regressions_(design, random),
        precision_(variances.cwiseInverse()) {}

  void update_graph(const ResidualProducts& products, const GraphEffort& /*effort*/,
                    bool /*all_pairs*/, Random& random, EdgeTally& tally) override {
    const int s = partials_.size();
    if (visited_ >= inverted_at_ + (sweeps_between_inversions * s)) invert();
    const bool climbing = visited_ < climbing_sweeps * s;
    const Likeness likeness(products);
    ColumnMove column(partials_, regressions_, products, likeness, random);
    EdgeMove edges(partials_, regressions_, products, random);
    for (int left = network_columns(s); left > 0; --left) {
      const auto response = static_cast<int>(visited_++ % s);
      invert_if_fragile();
      column.update(response, &tally);
      invert_if_fragile();
      edges.update(response, climbing);
      if (const int again = likeness.revisit(s, random); again >= 0) {
        invert_if_fragile();
        column.update(again, nullptr);
      }
    }
  }

  void update_precision(const ResidualProducts& products, Random& random) override {
    update_diagonal(products, random);
    precision_.assign(partials_.correlations, partials_.roots);
    const Index sweeps = visited_ / partials_.size();
    if (sweeps > 0) regressions_.update(precision_, sweeps <= climbing_sweeps, random);
  }

  [[nodiscard]] const Precision& precision() const override { return precision_; }
  [[nodiscard]] bool has_edge(int a, int b) const override { return precision_(a, b) != 0; }

  void read(Readings& out) const override {
    const int s = partials_.size();
    double ends = 0;
    for (int k = 0; k < s; ++k) ends += length(precision_.support(k)) - 1;
    if (s > 1) {
      regressions_.read(out);
      out.push_back({"edges", -1, ends / 2, false});
    }
    for (int k = 0; k < s; ++k) out.push_back({"tau", k, partials_.tau[k], true});
    for (int k = 0; k < s; ++k) {
      out.push_back({"log_residual_precision", k, std::log(precision_(k, k)), false});
    }
  }

  void transfer(Archive& io) override {
    io(partials_, regressions_, precision_, visited_, inverted_at_);
  }

 private:
  static constexpr Index climbing_sweeps = 30;
  static constexpr Index sweeps_between_inversions = 16;
  static constexpr double safe_inflation = 1e6;
  static constexpr double largest_inflation = 1e10;
  /// Below this size, inverting costs no more than a move.
  static constexpr int small_matrix = 16;
  static constexpr Hyperparameters tau_prior{0.1, 0.1};

  /// Clears the rounding errors that updates of the inverse leave.
  void invert() {
    partials_.inverse.replace([&](Mat& inverse) {
      precision_.invert(inverse);
      for (int k = 0; k < partials_.size(); ++k) {
        inverse.col(k).head(partials_.size()).array() *=
            partials_.roots[k] * partials_.roots.array();
      }
    });
    inverted_at_ = visited_;
    for (int k = 0; k < partials_.size(); ++k) {
      require(partials_.inverse.diagonal()[k] < largest_inflation, "the residuals of ", names_[k],
              " are so nearly a linear combination of other responses' that a Network prior "
              "cannot resolve what is left; drop that response, or use a Sparse prior");
    }
  }

  /// The errors of an update grow with the square of the largest variance inflation, so they
  /// cannot be left to pile up where responses are all but dependent.
  void invert_if_fragile() {
    const int s = partials_.size();
    if (visited_ < inverted_at_ + (s / small_matrix)) return;
    if ((partials_.inverse.diagonal().array().abs() < safe_inflation).all()) return;
    precision_.assign(partials_.correlations, partials_.roots);
    invert();
  }

  /// Redraws each root given the partial correlations, and its tau.
  void update_diagonal(const ResidualProducts& products, Random& random) {
    const double power = partials_.samples + (2 * Partials::shape);
    Vec& roots = partials_.roots;
    for (int k = 0; k < partials_.size(); ++k) {
      double linear = 0;
      for (int l = 0; l < partials_.size(); ++l) {
        const double partial = partials_.correlations(l, k);
        if (partial != 0) linear += partial * roots[l] * roots[k] * products(l, k);
      }
      const double square = partials_.scatter(products, k) * roots[k] * roots[k] / 2;
      roots[k] *= std::exp(random.slice(1, [&](double step) {
        const double factor = std::exp(step);
        return (power * step) + (factor * (linear - (factor * square)));
      }));
      partials_.tau[k] = random.gamma(tau_prior.first + Partials::shape) /
                         (tau_prior.second + (roots[k] * roots[k] / 2));
    }
  }

  const std::vector<std::string>& names_;
  Partials partials_;
  PairRegressions regressions_;
  Precision precision_;
  Index visited_ = 0;  ///< Columns, since the chain began.
  Index inverted_at_ = 0;
};

class NetworkPrior final : public CovariancePrior {
 public:
  NetworkPrior(const Network& spec, const Columns& responses) : design_(spec, responses) {
    for (int k = 0; k < responses.cols(); ++k) names_.push_back(responses.describe(k));
  }

  [[nodiscard]] std::unique_ptr<CovarianceState> start(double samples, const Vec& variances,
                                                       Random& random) const override {
    return std::make_unique<NetworkState>(design_, names_, samples, variances, random);
  }

  [[nodiscard]] bool heeds_effort() const override { return false; }

  [[nodiscard]] double seconds(double edges) const override {
    const double s = design_.responses();
    const double terms = design_.terms();
    const double columns = network_columns(design_.responses());
    const double per_edge = (columns / s * (900 + (1.5 * s))) + (20 * terms);
    const double per_pair = 5 + (0.1 * terms * terms) + (0.03 * s);  // The last inverts.
    return (columns * network_column_seconds(s)) +
           (1e-9 * (4000 + (edges * per_edge) + (s * s / 2 * per_pair)));
  }

 private:
  PairDesign design_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<CovariancePrior> network_prior(const Covariance& spec, const Columns& responses) {
  require(spec.graph == GraphKind::learned && !spec.nu && !spec.tau && !spec.eta,
          "a covariance prior with a network takes no graph, nu, tau or eta");
  return std::make_unique<NetworkPrior>(spec.network.value_or(Network{}), responses);
}

}  // namespace bsur
