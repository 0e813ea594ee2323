#include "run/chain.hpp"

#include "latent/moves.hpp"
#include "moves/double_flip.hpp"
#include "moves/marginal_jump.hpp"
#include "moves/pair_toggle.hpp"
#include "moves/row_relocation.hpp"
#include "numeric/require.hpp"
#include "run/observer.hpp"

namespace bsur {
namespace {

/// Cross-products cannot resolve a residual sum of squares below this share of the total. A handful
/// of samples is also fitted exactly by chance, by so many predictors that rounding sets in sooner.
double residual_floor(const Problem& problem) {
  return problem.responses.freedom <= std::min(problem.p(), 15) ? 1e-6 : 1e-12;
}

/// Only rounding errors make a residual sum of squares this many times the total.
constexpr double residual_ceiling = 1e9;

/// A response may be tied to others once its residual precision times its variance exceeds this.
constexpr double tied_precision = 10;

int largest_block(const Panel& panel) {
  int most = 1;
  for (int b = 0; b < panel.blocks(); ++b) most = std::max(most, panel.block(b).size());
  return most;
}

/// The working memory of one round. It is rebuilt from the state, so rounding errors do not pile
/// up.
class Pass {
 public:
  Pass(Chain& chain, const Round& round, Record& record)
      : chain_(chain),
        round_(round),
        plan_(round.plan),
        s_(round.problem.s()),
        context_{chain.covariance->precision(), chain.slab, *chain.prior, chain.random},
        observer_(chain, round, record),
        capacity_(std::max(largest_block(round.problem.everything), largest_block(round.panel))),
        state_(capacity_, s_),
        line_(std::max(capacity_, s_)),
        relocation_(capacity_),
        flip_(largest_block(round.panel)) {
    if (round.problem.everything.streamed() || !round.latent.empty()) {
      auto rows = std::make_unique<RowResiduals>(round.problem, chain.effects,
                                                 round.latent.working_responses(chain.latent));
      rows_ = rows.get();
      all_ = std::move(rows);
    } else {
      all_ = gram_residuals(round.problem, chain.effects);
    }
    find_products();
  }

  /// Returns the number of iterations that were completed.
  Index run() {
    Index done = 0;
    while (done < round_.iterations && iterate(done)) {
      observer_.observe();
      ++done;
    }
    list_effects();
    observer_.close();
    return done;
  }

 private:
  bool iterate(Index step) {
    if (!round_.latent.empty() && chain_.age % plan_.latent.period == 0) update_latent();
    if (plan_.period > 0 && step % plan_.period == 0) {
      reclaim();
      if (!sweep(*all_)) return false;
      if (rows_ != nullptr) find_products();
    }
    if (round_.panel.size() > 0) {
      if (!inner_) inner_ = all_->lend(round_.panel);
      if (!sweep(*inner_)) return false;
    }
    require_sound_products();
    list_effects();
    Random& random = chain_.random;
    chain_.slab.update(chain_.effects, random);
    if (round_.problem.p() > 0) chain_.prior->update(random);

    CovarianceState& covariance = *chain_.covariance;
    if (chain_.age == chain_.graph_start) covariance.anneal(products_, random);
    if (chain_.age >= chain_.graph_start) {
      covariance.update_graph(products_, plan_.graph, step % plan_.graph.period == 0, random,
                              observer_.edges());
    }
    covariance.update_precision(products_, random);
    ++chain_.age;
    return step == 0 || !round_.workers.stopped();
  }

  void update_latent() {
    reclaim();
    list_effects();
    LatentMoves moves(round_.problem, round_.latent, chain_.latent, rows_->values(), chain_.effects,
                      context_, line_);
    const bool everywhere =
        plan_.period > 0 && (chain_.age / plan_.latent.period) % plan_.period == 0;
    moves.update(everywhere ? round_.problem.everything : round_.panel, round_.workers);
    rows_->assign(chain_.effects);
    for (const GapEffort& gaps : plan_.latent.gaps) {
      if (chain_.age <= chain_.graph_start || round_.workers.stopped()) break;
      moves.update_covariance(gaps.response, gaps.steps, [&](const ResidualProducts& products) {
        chain_.covariance->update_graph(products, gaps.graph, false, chain_.random,
                                        observer_.edges());
        chain_.covariance->update_precision(products, chain_.random);
      });
    }
    find_products();
  }

  bool sweep(Residuals& residuals) {
    const bool in_panel = &residuals == inner_.get();
    for (int b = 0; b < residuals.panel().blocks(); ++b) {
      if (round_.workers.stopped()) return false;
      state_.open(residuals, b);
      BlockTally tally = observer_.visit(state_.block(), in_panel);
      if (in_panel) update_rows();
      scout(in_panel ? plan_.scouting_period : 4);
      redraw_rows();
      relocation_.update(state_, context_, tally);
      for (int k = 0; k < s_; ++k) line_.update_column(state_, k, context_, tally);
      state_.close(residuals, products_);
    }
    return true;
  }

  /// Effects on closely correlated responses pin each other, so columns alone barely move them.
  /// Which rows are redrawn depends only on what the redraw leaves alone.
  void redraw_rows() {
    const Vec& variances = round_.problem.responses.variances;
    if (context_.precision.diagonal().cwiseProduct(variances).maxCoeff() <= tied_precision) return;
    for (int place = 0; place < state_.block().size(); ++place) {
      if (chain_.prior->row_size(state_.block().predictors[place]) > 1)
        line_.update_row(state_, place, 0, context_);
    }
  }

  /// A whole number with this mean.
  int rounded(double count) { return static_cast<int>(count + chain_.random.uniform()); }

  /// The moves for the rows that the plan singles out.
  void update_rows() {
    const Block& block = state_.block();
    for (int place = 0; place < block.size(); ++place) {
      const RowEffort& effort = plan_.rows[block.begin + place];
      for (const auto& [response, count] : effort.flips) {
        for (int i = rounded(count); i > 0; --i) flip_.update(state_, place, response, context_);
      }
      if (effort.sweeps == 0) continue;
      if (!effort.leads.empty()) jump(place, effort);
      pair_.update(state_, place, plan_.jumps.pairs, context_);
      line_.update_row(state_, place, effort.sweeps, context_);
    }
  }

  void jump(int place, const RowEffort& effort) {
    constexpr int together = PatternJump::tries_per_set;
    const int count = rounded(effort.sweeps / RowEffort::sweeps_per_jump);
    for (int left = count; left > 0; left -= together) {
      jump_.update(state_, place, plan_.jumps, effort.leads, std::min(left, together), 0, context_);
    }
    if (!effort.tilt || count == 0) return;
    if (!marginal_) marginal_.emplace(plan_.jumps);
    state_.commit(*inner_, products_);
    bool moved = false;
    for (int i = 0; i < count; ++i) {
      moved |= marginal_->update(state_, place, effort.leads, *effort.tilt, *inner_, products_,
                                 *chain_.covariance, context_);
    }
    if (moved) chain_.covariance->update_precision(products_, chain_.random);
  }

  /// Looks for shared effects in a random part of the block's rows.
  void scout(int stride) {
    if (plan_.jumps.partners.empty()) return;
    for (int place = chain_.random.below(stride); place < state_.block().size(); place += stride) {
      jump_.scout(state_, place, plan_.jumps, context_);
      pair_.update(state_, place, plan_.jumps.pairs, context_);
    }
  }

  void reclaim() {
    if (inner_) all_->reclaim(*std::exchange(inner_, nullptr));
  }

  void find_products() {
    products_.half = all_->products() / 2;
    products_.half.diagonal() +=
        residual_floor(round_.problem) / 2 * round_.problem.responses.products.diagonal();
  }

  void require_sound_products() const {
    const auto totals = round_.problem.responses.products.diagonal().array();
    require((2 * products_.half.diagonal().array().abs() < residual_ceiling * totals).all(),
            "the likelihood is unbounded: on the rows where it is observed, a response is an exact "
            "linear combination of other responses and predictors. Drop one, or use a selection "
            "prior that expects fewer effects on a response than there are samples");
  }

  void list_effects() {
    chain_.effects.clear();
    all_->list(chain_.effects);
    if (inner_) inner_->list(chain_.effects);
  }

  Chain& chain_;
  const Round& round_;
  const Plan& plan_;
  int s_;
  Context context_;
  Observer observer_;
  int capacity_;
  BlockState state_;
  Line line_;
  RowRelocation relocation_;
  DoubleFlip flip_;
  PatternJump jump_;
  PairToggle pair_;
  std::optional<MarginalJump> marginal_;
  std::unique_ptr<AllResiduals> all_;
  RowResiduals* rows_ = nullptr;  ///< `all_`, if it holds U.
  std::unique_ptr<Residuals> inner_;
  ResidualProducts products_;
};

}  // namespace

// Chains start apart: in their hyperparameters, and in how long they look at each response alone.
// That decides whether an effect shared by correlated responses starts in the model or out of it.
Chain::Chain(const Problem& problem, const LatentModel& latent_model, const Model& model,
             const CovariancePrior& covariance_prior, std::unique_ptr<SelectionPrior> selection,
             Random stream, int index)
    : random(stream),
      prior(std::move(selection)),
      slab(model.slab, problem.responses.freedom, random, model.wide),
      covariance(
          covariance_prior.start(problem.responses.freedom, problem.responses.variances, random)),
      latent(latent_model.start(random)),
      graph_start(problem.p() == 0 ? 0 : (index + 2) % 4 * 2) {}

void Chain::advance(const Round& round) {
  if (record && record->stage == round.stage) {
    Pass(*this, round, *record).run();
    return;
  }
  Record fresh(round.problem.p(), round.problem.s(), round.chains, round.stage);
  if (Pass(*this, round, fresh).run() > 0) record = std::move(fresh);
}

Readings Chain::readings(const LatentModel& latent_model) const {
  Readings found;
  if (prior->predictors() > 0) {
    slab.read(found);
    prior->read(found);
    found.push_back({"model_size", -1, static_cast<double>(effects.size()), false});
  }
  covariance->read(found);
  latent_model.read(latent, found);
  return found;
}

}  // namespace bsur
