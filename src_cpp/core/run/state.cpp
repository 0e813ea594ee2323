#include "run/state.hpp"

#include "run/memory.hpp"

namespace bsur {
namespace {

/// Sizes, and random projections of X'Y and of the responses less random latent terms.
Vec fingerprint_of(const Problem& problem, const LatentModel& latent) {
  Random random(0, 0);
  const auto noise = [&](Index size) -> Vec {
    Vec values(size);
    for (double& value : values) value = random.uniform() - 0.5;
    return values;
  };
  LatentState terms = latent.start(random);
  terms.specific = noise(terms.specific.size());
  Index size = terms.specific.size() + length(terms.coefficients);
  for (Vec& coefficients : terms.coefficients) {
    coefficients = noise(coefficients.size());
    size += coefficients.size();
  }
  const Mat working = latent.working_responses(terms);
  const auto project = [&](const ConstMatRef& values) -> Vec {
    return (values.transpose() * noise(values.rows())).normalized();
  };
  Vec found(4 + (2 * Index{problem.s()}));
  found << problem.p(), static_cast<double>(working.rows()), problem.responses.freedom,
      static_cast<double>(size), project(problem.cross), project(working);
  return found;
}

}  // namespace

RunState::RunState(Data data, Model given, const Settings& how)
    : tables(std::move(data)),
      model(std::move(given)),
      settings(how),
      streamed(choose_streaming(tables, settings)),
      covariance(make_prior(model.covariance, tables.responses)),
      planner(settings.layout, *covariance) {
  positive("slab", model.slab, {1, 1});
  for (int chain = 0; chain < settings.chains; ++chain) randoms.emplace_back(settings.seed, chain);
  priors = std::visit(
      [&](const auto& spec) {
        return make_priors(spec, tables.predictors.cols(), tables.responses.cols(), randoms);
      },
      model.selection);
}

std::vector<Estimator*> RunState::estimators() const {
  std::vector<Estimator*> found{chains.front().prior->estimator(), covariance->estimator()};
  std::erase(found, nullptr);
  return found;
}

void RunState::transfer_shared(Archive& io) {
  io(stage, plan);
  for (Estimator* estimator : estimators()) io(*estimator);
}

void RunState::transfer(Archive& io) {
  transfer_shared(io);
  io(planner, tolerance, warm, tune, window);
  for (Chain& chain : chains) io(chain);
}

Workspace::Workspace(RunState& state, Workers& workers)
    : problem(state.tables, state.model.standardize, Planner::block_size(state.settings.layout),
              state.streamed, workers),
      latent(state.tables, problem, workers),
      state_(state) {
  const Vec fingerprint = fingerprint_of(problem, latent);
  if (!state.chains.empty()) {
    require(fingerprint == state.fingerprint, "the data have changed since the fit began");
    return;
  }
  state.fingerprint = fingerprint;
  state.plan = state.planner.first(problem, latent);
  for (int chain = 0; chain < state.settings.chains; ++chain) {
    state.chains.emplace_back(problem, latent, state.model, *state.covariance,
                              std::move(state.priors[chain]), state.randoms[chain], chain);
  }
}

bool Workspace::has_same_data(Archive& io) const {
  Vec found = state_.fingerprint;
  io(found);
  return found.size() == state_.fingerprint.size() && (found - state_.fingerprint).norm() < 1e-9;
}

void Workspace::follow_plan(Workers& workers) {
  latent.forget_panel();
  panel_.reset();
  panel_.emplace(state_.plan.panel, problem.gram(state_.plan.panel.predictors, workers));
}

void Workspace::advance(int chain, Index iterations, const Workers& workers) const {
  state_.chains[chain].advance({problem, latent, state_.plan, panel_.value(), state_.stage,
                                state_.settings.chains, iterations, workers});
}

}  // namespace bsur
