// Every use of threads, for the thread sanitizer. The draws must not depend on them either.
#include <cmath>
#include <future>

#include "check.hpp"
#include "study.hpp"

namespace {

using namespace bsur;

constexpr int many_cores = 4;

std::vector<Model> models(Index p) {
  MetaCovariates meta;
  meta.values = {std::vector<double>(p, 0)};
  meta.values[0][0] = 1;
  std::vector<Model> all;
  for (const Selection& selection :
       std::vector<Selection>{Hotspot{}, BetaBernoulli{}, Mrf{{0}, {1}, {1}, -3, 0.5}, meta}) {
    all.emplace_back().selection = selection;
  }
  all.emplace_back().covariance.graph = GraphKind::complete;
  all.emplace_back().covariance.network = Network{};
  return all;
}

/// Two fits of the same data at once, one of them on several threads.
template <typename Fit>
void check_side_by_side(Fit fit_on) {
  auto alone = std::async(std::launch::async, fit_on, 1);
  CHECK(fit_on(many_cores) == alone.get());
}

void fits_share_their_data() {
  const Study study(70, 300, 3);
  Study gapped = study;
  for (Index i = 0; i < 70; i += 2) gapped.y(i, 0) = std::nan("");
  Matrix ancestry;
  for (const Data& data : {study.data(), with_latent_terms(gapped, ancestry)}) {
    for (const Model& model : models(study.x.cols)) {
      for (const Layout& layout : {Layout{}, Layout{true, 16, 32}}) {
        check_side_by_side([&](int cores) {
          return fit(data, model, brief(layout), draws(20, cores)).coef.values;
        });
      }
    }
  }
}

void other_models_share_their_data() {
  Study study(70, 30, 1);
  std::vector<int> blocks(30, 0);
  check_side_by_side([&](int) {
    Data data = study.data();
    data.covariates = {};
    return block_l0(data, blocks).coef;
  });
  for (double& value : study.y.values) value = value > Study::effect ? 1 : 0;
  Model model;
  model.selection = Bernoulli{{0.1}};
  check_side_by_side([&](int cores) {
    return fit_glm(study.data(), {}, model, brief(), draws(20, cores)).coef.values;
  });
}

void a_run_is_watched_saved_and_cancelled() {
  const Study study(70, 5, 3);
  Run run = draws(1'000'000'000, many_cores);
  int polls = 0;
  int checkpoints = 0;
  run.on_progress = [&](const Progress& at) { return at.phase != Phase::sampling || ++polls < 3; };
  run.on_checkpoint = [&](std::string_view) { ++checkpoints; };
  CHECK(fit(study.data(), {}, brief(), run).stop == Stop::cancelled && checkpoints > 0);
}

void workers_take_the_chains() {
  const Study study(70, 19, 3);
  Run run = draws(20);
  run.delegate = [&](const std::vector<std::string>& tasks, const std::function<bool()>&) {
    std::vector<std::future<std::string>> running;
    for (const std::string& task : tasks) {
      running.push_back(
          std::async(std::launch::async, [&] { return ChainWorker(study.data()).run(task); }));
    }
    std::vector<std::string> replies;
    for (auto& reply : running) replies.push_back(reply.get());
    return replies;
  };
  CHECK(fit(study.data(), {}, brief(), run).coef.values ==
        fit(study.data(), {}, brief(), draws(20)).coef.values);
}

}  // namespace

int main() {
  fits_share_their_data();
  other_models_share_their_data();
  a_run_is_watched_saved_and_cancelled();
  workers_take_the_chains();
  return failures == 0 ? 0 : 1;
}
