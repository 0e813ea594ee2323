#include "run/chain.hpp"

#include "moves/line.hpp"
#include "moves/row_relocation.hpp"
#include "run/knob.hpp"

namespace bsur {
namespace {

/// Cross-products cannot resolve a residual sum of squares below this share of the total.
constexpr double residual_floor = 1e-14;

/// The covariance and the propensities change slowly and cost more, so they are summed less often.
constexpr Index summary_spacing = 4;

int largest_block(const Panel& panel) {
  int most = 1;
  for (int b = 0; b < panel.blocks(); ++b) most = std::max(most, panel.block(b).size());
  return most;
}

}  // namespace

/// The working memory of one round. It is rebuilt from the state, so rounding errors do not pile
/// up.
class Chain::Pass {
 public:
  Pass(Chain& chain, const Round& round, Record& record)
      : chain_(chain),
        round_(round),
        record_(record),
        s_(round.problem.s()),
        all_(make_residuals(round.problem, chain.effects_)),
        products_{all_->products() / 2},
        capacity_(std::max(largest_block(all_->panel()), largest_block(round.panel))),
        state_(capacity_, s_),
        line_(std::max(capacity_, s_)),
        relocation_(capacity_),
        all_tally_(all_->panel().size(), s_),
        panel_tally_(round.panel.size(), s_),
        edges_{Vec::Zero(pair_count(s_)), Vec::Zero(pair_count(s_))} {
    products_.half.diagonal() += residual_floor * round.problem.responses.products.diagonal();
  }

  /// Returns the number of iterations that were completed.
  Index run() {
    Index done = 0;
    while (done < round_.iterations && iterate(done)) {
      observe();
      ++done;
    }
    list_effects();
    if (done > 0) close(static_cast<double>(done));
    return done;
  }

 private:
  struct PanelTally {
    PanelTally(int size, int responses)
        : inclusion(Mat::Zero(size, responses)), visits(Vec::Zero(size)) {}
    Mat inclusion;
    Vec visits;
  };

  bool iterate(Index step) {
    const Plan& plan = round_.plan;
    if (plan.period > 0 && step % plan.period == 0) {
      if (inner_) all_->reclaim(*std::exchange(inner_, nullptr));
      if (!sweep(*all_, all_tally_)) return false;
    }
    if (round_.panel.size() > 0) {
      if (!inner_) inner_ = all_->lend(round_.panel);
      if (!sweep(*inner_, panel_tally_)) return false;
    }
    list_effects();
    Random& random = chain_.random_;
    chain_.slab_.update(chain_.effects_, random);
    if (round_.problem.p() > 0) chain_.prior_->update(random);

    Decomposable& covariance = chain_.covariance_;
    if (chain_.age_ == chain_.graph_start_) covariance.anneal(products_, random);
    if (chain_.age_ >= chain_.graph_start_) {
      covariance.update_graph(products_, plan.graph, step % plan.graph.period == 0, random, edges_);
    }
    covariance.update_precision(products_, random);
    ++chain_.age_;
    return step == 0 || !round_.workers.stopped();
  }

  bool sweep(Residuals& residuals, PanelTally& sums) {
    const Context context{chain_.covariance_.precision(), chain_.slab_, *chain_.prior_,
                          chain_.random_};
    for (int b = 0; b < residuals.panel().blocks(); ++b) {
      if (round_.workers.stopped()) return false;
      state_.open(residuals, b);
      const Block& block = state_.block();
      BlockTally tally{sums.inclusion.middleRows(block.begin, block.size()), record_.coef,
                       record_.coef_square};
      if (&residuals == inner_.get()) {
        update_rows(context);
      } else {
        scout(context);
      }
      relocation_.update(state_, context, tally);
      for (int k = 0; k < s_; ++k) line_.update_column(state_, k, context, tally);
      state_.close(residuals, products_);
      sums.visits.segment(block.begin, block.size()).array() += 1;
      for (const int j : block.predictors) record_.visits[j] += 1;
    }
    return true;
  }

  /// The rows that the plan singles out get sweeps and jumps; the others an occasional jump.
  void update_rows(const Context& context) {
    static const double every = knob("JEVERY", 4);
    static const double least_z = knob("JZ", 2);
    const Block& block = state_.block();
    for (int place = 0; place < block.size(); ++place) {
      const int sweeps = round_.plan.row_sweeps[block.begin + place];
      if (sweeps == 0) continue;
      const auto tries = static_cast<int>((sweeps / every) + context.random.uniform());
      if (tries > 0) jump_.update(state_, place, round_.plan.jumps, least_z, tries, context);
      line_.update_row(state_, place, sweeps, context);
    }
    if (round_.plan.period == 0 && context.random.uniform() < 0.25) scout(context);
  }

  /// Looks for shared effects in a random part of the block's rows.
  void scout(const Context& context) {
    static const int stride = static_cast<int>(knob("STRIDE", 4));
    if (round_.plan.jumps.partners.empty()) return;
    for (int place = context.random.below(stride); place < state_.block().size(); place += stride) {
      jump_.update(state_, place, round_.plan.jumps, 3.5, 1, context);
    }
  }

  void list_effects() {
    chain_.effects_.clear();
    all_->list(chain_.effects_);
    if (inner_) inner_->list(chain_.effects_);
  }

  void observe() {
    const Readings readings = chain_.readings();
    if (traces_.size() == 0) traces_.setZero(Record::series, length(readings));
    for (int i = 0; i < length(readings); ++i) {
      const double value = readings[i].value;
      const double compared = readings[i].positive ? std::log(value) : value;
      traces_(Record::value, i) += value;
      traces_(Record::value_square, i) += value * value;
      traces_(Record::compared, i) += compared;
      traces_(Record::compared_square, i) += compared * compared;
    }
    if (record_.iterations % summary_spacing == 0) summarize();
    if (record_.draws.wants(record_.iterations)) keep(readings);
    ++record_.iterations;
  }

  void summarize() {
    const Precision& precision = chain_.covariance_.precision();
    precision.invert(inverse_);
    record_.covariance += inverse_.topRows(s_);
    const Vec unit = precision.diagonal().cwiseSqrt().cwiseInverse();
    for (int k = 0; k < s_; ++k) {
      for (const int l : precision.support(k)) {
        record_.partial_corr(l, k) -= precision(l, k) * (unit[l] * unit[k]);
      }
    }
    const auto [draws, prior_mean] = chain_.prior_->propensities(chain_.random_);
    if (record_.summaries == 0) record_.propensity.setZero(draws.size(), 3);
    record_.propensity.col(0) += draws;
    record_.propensity.col(1) += draws.cwiseAbs2();
    record_.propensity.col(2).array() += (draws.array() > prior_mean).cast<double>();
    record_.summaries += 1;
  }

  void keep(const Readings& readings) {
    const Precision& precision = chain_.covariance_.precision();
    Draw draw{chain_.effects_, {}, Mat(round_.problem.covariates.basis.cols(), s_), {}};
    for (int k = 0; k < s_; ++k) {
      for (const int l : precision.support(k)) {
        if (l <= k) draw.precision.push_back({.row = l, .response = k, .value = precision(l, k)});
      }
    }
    for (auto row : draw.fixed_noise.rowwise()) row = precision.noise(chain_.random_);
    for (const Reading& reading : readings) draw.readings.push_back(reading.value);
    record_.draws.keep(std::move(draw));
  }

  /// Adds the round's means to the record's batches.
  void close(double iterations) {
    Mat& inclusion = all_tally_.inclusion;
    inclusion(round_.panel.predictors(), Eigen::all) += panel_tally_.inclusion;
    all_tally_.visits(round_.panel.predictors()) += panel_tally_.visits;
    inclusion.array().colwise() /= all_tally_.visits.array();
    record_.inclusion.add(iterations, inclusion.reshaped().array().cast<float>());

    const Graph& graph = chain_.covariance_.graph();
    Eigen::ArrayXf edges = (edges_.sum.array() / edges_.visits.array().max(1.0)).cast<float>();
    for (int b = 0; b < s_; ++b) {
      for (int a = 0; a < b; ++a) {
        if (edges_.visits[pair_index(a, b)] == 0 && graph.has(a, b)) edges[pair_index(a, b)] = 1;
      }
    }
    record_.edges.add(iterations, std::move(edges));
    record_.traces.add(iterations, traces_.reshaped() / iterations);
  }

  Chain& chain_;
  const Round& round_;
  Record& record_;
  int s_;
  std::unique_ptr<AllResiduals> all_;
  std::unique_ptr<Residuals> inner_;
  ResidualProducts products_;
  int capacity_;
  BlockState state_;
  Line line_;
  RowRelocation relocation_;
  PatternJump jump_;
  PanelTally all_tally_;
  PanelTally panel_tally_;
  EdgeTally edges_;
  Eigen::ArrayXXd traces_;
  Mat inverse_;
};

// Chains start apart: in their hyperparameters, and in how long they look at each response alone.
// That decides whether an effect shared by correlated responses starts in the model or out of it.
Chain::Chain(const Problem& problem, const Model& model, const WishartPrior& wishart,
             std::unique_ptr<SelectionPrior> prior, Random random, int index)
    : random_(random),
      prior_(std::move(prior)),
      slab_(model.slab, problem.responses.freedom, random_),
      covariance_(wishart, problem.responses.freedom,
                  problem.responses.products.diagonal() / problem.responses.freedom, random_),
      graph_start_(problem.p() == 0 ? 0 : (index + 2) % 4 * 2) {}

void Chain::advance(const Round& round) {
  if (record_ && record_->stage == round.stage) {
    Pass(*this, round, *record_).run();
    return;
  }
  Record fresh(round.problem.p(), round.problem.s(), round.chains, round.stage);
  if (Pass(*this, round, fresh).run() > 0) record_ = std::move(fresh);
}

Readings Chain::readings() const {
  Readings found;
  if (prior_->predictors() > 0) {
    slab_.read(found);
    prior_->read(found);
    found.push_back({"model_size", -1, static_cast<double>(effects_.size()), false});
  }
  covariance_.read(found);
  return found;
}

}  // namespace bsur
