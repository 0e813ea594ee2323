// The core used alone, through its public headers: fit, extend, cancel and refuse.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "bsur/bsur.hpp"
#include "check.hpp"
#include "study.hpp"

namespace {

using namespace bsur;

bool within(const Matrix& matrix, double low, double high) {
  return std::ranges::all_of(matrix.values, [&](double v) { return v >= low && v <= high; });
}

template <typename Error, typename Action>
bool throws(const std::string& words, Action action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

void check_sound(const Study& study, const Result& result) {
  CHECK(result.pip.mean.rows == study.x.cols && result.pip.mean.cols == study.y.cols);
  CHECK(within(result.pip.mean, 0, 1) && within(result.edge_prob.mean, 0, 1));
  CHECK(within(result.partial_corr, -1, 1));
  for (const Matrix* m : {&result.coef, &result.coef_sd, &result.fixed, &result.covariance}) {
    CHECK(within(*m, -1e6, 1e6));
  }
  CHECK(!result.draws.chain.empty());
  CHECK(result.draws.coef.start.size() == result.draws.chain.size() + 1);
}

void check_recovered(const Study& study, const Result& result) {
  check_sound(study, result);
  for (Index k = 0; k < study.y.cols; ++k) {
    CHECK(result.pip.mean(0, k) > 0.9);
    CHECK(std::abs(result.coef(0, k) - Study::effect) < 0.5);
    CHECK(std::abs(result.fixed(1, k) - 1) < 0.5);
  }
}

void every_prior_and_layout_finds_the_effect() {
  const Study study(70, 19, 4);
  const std::vector<Selection> selections{Hotspot{}, BetaBernoulli{}, BetaBernoulli{1, 5, true},
                                          Bernoulli{{0.1}},
                                          Mrf{{0, 0, 1}, {19, 1, 75}, {1, 0.5, 2}, -3, 0.5}};
  const std::vector<Layout> layouts{
      {}, {true, {}, {}}, {false, 1, 0}, {true, 2, 1}, {false, 7, 17}};
  for (const Selection& selection : selections) {
    for (const Layout& layout : layouts) {
      Model model;
      model.selection = selection;
      check_recovered(study, fit(study.data(), model, brief(layout), draws(40)));
    }
  }
}

void fixed_graphs_are_reported_as_given() {
  const Study study(70, 5, 4);
  for (const GraphKind kind : {GraphKind::fixed, GraphKind::complete, GraphKind::empty}) {
    Model model;
    model.covariance = {kind, {{1, 0}, {1, 2}}, 7, Hyperparameters{2, 2}, {}};
    model.slab = {2, 1};
    model.standardize = false;
    const Result result = fit(study.data(), model, brief(), draws(40));
    check_recovered(study, result);
    CHECK(result.edge_prob.mean(0, 1) == (kind == GraphKind::empty ? 0 : 1));
    CHECK(result.edge_prob.mean(0, 3) == (kind == GraphKind::complete ? 1 : 0));
    CHECK((result.partial_corr(0, 3) != 0) == (kind == GraphKind::complete));
  }
}

/// The sizes lie on both sides of the widths of vectors, words, blocks and tiles.
void awkward_shapes_stay_in_bounds() {
  const std::vector<std::array<Index, 3>> shapes{{20, 0, 1},   {20, 0, 3},   {20, 1, 1},
                                                 {12, 300, 2}, {10, 16, 17}, {64, 65, 2},
                                                 {80, 2, 66},  {600, 33, 2}};
  for (const auto& [n, p, s] : shapes) {
    Study study(n, p, s);
    for (const bool stream : {false, true}) {
      check_sound(study, fit(study.data(), {}, brief({stream, {}, {}}), draws(10)));
      if (p > 0) study.x(0, p - 1) += 0.25;  // The second fit does not see genotypes.
    }
  }
}

void large_cliques_and_models_stay_in_bounds() {
  Model dense;
  dense.covariance.graph = GraphKind::complete;
  const Study responses(80, 2, 52);
  check_sound(responses, fit(responses.data(), dense, brief(), draws(4)));

  Model full;
  full.selection = Bernoulli{{1}};
  const Study predictors(80, 52, 2);
  const Result result = fit(predictors.data(), full, brief(), draws(4));
  check_sound(predictors, result);
  CHECK(within(result.pip.mean, 0.999, 1));
}

/// The first response lacks most rows, and one row lacks more responses than are imputed together.
void gaps_and_latent_terms_stay_in_bounds() {
  const std::vector<std::array<Index, 3>> shapes{{30, 0, 1}, {30, 1, 2}, {70, 19, 4}, {90, 2, 35}};
  for (const auto& [n, p, s] : shapes) {
    Study study(n, p, s);
    for (Index i = 0; i < n; ++i) {
      for (Index k = 0; k < s; ++k) {
        if (i == 7 || (k == 0 ? i % 5 < 3 : i % 23 == k)) study.y(i, k) = std::nan("");
      }
    }
    Matrix ancestry;
    for (const Layout& layout : {Layout{}, Layout{true, 2, 1}, Layout{false, 7, 17}}) {
      check_sound(study, fit(study.data(), {}, brief(layout), draws(10)));
      const Result result = fit(with_latent_terms(study, ancestry), {}, brief(layout), draws(10));
      check_sound(study, result);
      CHECK(result.random.rows == (n / 5) + 3 && within(result.random, -1e6, 1e6));
      CHECK(std::abs(result.fixed(1, 0)) < 1e-9 && std::abs(result.fixed(0, s - 1) - 0.25) < 1e-9);
    }
  }
}

void views_of_any_type_and_stride_give_the_same_draws() {
  const Study study(30, 3, 2);
  std::vector<std::int8_t> backwards(study.x.values.rbegin(), study.x.values.rend());
  Data data = study.data();
  data.predictors.parts = {{&backwards.back(), Scalar::int8, 30, 2, -1, -30},
                           column_major(&study.x.values[60], 30, 1)};
  CHECK(fit(data, {}, brief(), draws(20)).coef.values ==
        fit(study.data(), {}, brief(), draws(20, 1)).coef.values);
}

void a_moved_sampler_extends_its_run() {
  const Study study(70, 5, 3);
  Sampler first(study.data(), {}, brief());
  const Result before = first.run(draws(20));
  CHECK(before.iterations == 20 && before.tune == 40 && before.stop == Stop::draws);
  CHECK(!before.converged);
  Sampler second = std::move(first);
  CHECK(second.run(draws(30)).iterations == 50);
  const Result after = second.run();
  CHECK(after.converged && after.stop == Stop::tolerance && after.tune == 40);
  CHECK(within(after.pip.mcse, 0, after.tolerance));
  check_recovered(study, after);
}

void a_cancelled_run_keeps_its_draws_and_goes_on() {
  const Study study(70, 5, 3);
  Sampler sampler(study.data(), {}, brief());
  Run endless = draws(1'000'000'000);
  int polls = 0;
  endless.on_progress = [&](const Progress& at) {
    return at.phase != Phase::sampling || ++polls < 3;
  };
  const Result cancelled = sampler.run(endless);
  CHECK(cancelled.stop == Stop::cancelled && cancelled.iterations > 0);
  check_recovered(study, cancelled);

  endless.on_progress = [](const Progress&) -> bool { throw std::logic_error("from the caller"); };
  CHECK(throws<std::logic_error>("from the caller", [&] { sampler.run(endless); }));
  const Result resumed = sampler.run(draws(20));
  CHECK(resumed.stop == Stop::draws && resumed.iterations > cancelled.iterations);
  check_recovered(study, resumed);
}

void unusable_input_is_refused_by_name() {
  Study study(20, 3, 4);
  const auto refuses = [&](const std::string& words, auto spoil) {
    Data data = study.data();
    Model model;
    Settings settings = brief();
    spoil(data, model, settings);
    return throws<InputError>(words, [&] { fit(data, model, settings, draws(1)); });
  };
  CHECK(refuses("19 rows", [](Data& d, Model&, Settings&) { d.predictors.parts[0].rows = 19; }));
  CHECK(refuses("view", [](Data& d, Model&, Settings&) { d.responses.parts[0].data = nullptr; }));
  CHECK(refuses("row 20", [](Data& d, Model&, Settings&) { d.predictors.rows = {20}; }));
  CHECK(refuses("chains", [](Data&, Model&, Settings& s) { s.chains = 0; }));
  CHECK(refuses("block_size", [](Data&, Model&, Settings& s) { s.layout.block_size = 0; }));
  CHECK(refuses("slab", [](Data&, Model& m, Settings&) { m.slab = {-1, 1}; }));
  CHECK(refuses("nu", [](Data&, Model& m, Settings&) { m.covariance.nu = 3; }));
  CHECK(refuses("prob", [](Data&, Model& m, Settings&) { m.selection = Bernoulli{{0.1, 0.1}}; }));
  CHECK(refuses("MRF",
                [](Data&, Model& m, Settings&) { m.selection = Mrf{{0}, {12}, {1}, {}, {}}; }));
  CHECK(refuses("decomposable", [](Data&, Model& m, Settings&) {
    m.covariance.graph = GraphKind::fixed;
    m.covariance.edges = {{0, 1}, {1, 2}, {2, 3}, {3, 0}};
  }));

  Settings cramped = brief();
  cramped.memory_limit = 1000;
  CHECK(throws<MemoryLimitError>("needs", [&] { Sampler(study.data(), {}, cramped); }));

  Sampler sampler(study.data(), {}, brief());
  CHECK(throws<InputError>("draws", [&] { sampler.run(draws(0)); }));
  sampler.run(draws(1));
  study.y(0, 0) += 1;
  CHECK(throws<InputError>("changed", [&] { sampler.run(draws(1)); }));

  study.x(4, 1) = std::numeric_limits<double>::infinity();
  CHECK(refuses("'b'", [](Data& d, Model&, Settings&) { d.predictors.names = {"a", "b", "c"}; }));
}

}  // namespace

int main() {
  every_prior_and_layout_finds_the_effect();
  fixed_graphs_are_reported_as_given();
  awkward_shapes_stay_in_bounds();
  large_cliques_and_models_stay_in_bounds();
  gaps_and_latent_terms_stay_in_bounds();
  views_of_any_type_and_stride_give_the_same_draws();
  a_moved_sampler_extends_its_run();
  a_cancelled_run_keeps_its_draws_and_goes_on();
  unusable_input_is_refused_by_name();
  return failures == 0 ? 0 : 1;
}
