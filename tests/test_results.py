"""What a fit gives back: its tables, predictions, diagnostics and further runs."""

import copy
import gc
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sampler_cases import kept_draws
from wrapper_cases import assert_same_fit, short_fit, study

import bsur
from bsur import _arrays
from bsur._findings.selection import control_fdr

X, Y, X0 = study(200)


@pytest.fixture(scope="module")
def fit():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return bsur.fit(X, Y, X0, seed=1)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        *((name, X.columns) for name in ("pip", "coef", "coef_sd")),
        *((name, Y.columns) for name in ("edge_prob", "covariance", "partial_corr")),
        ("covariate_coef", X0.columns),
    ],
)
def test_tables_are_labelled(fit, name, rows):
    table = getattr(fit, name)
    assert table.index.equals(rows)
    assert table.columns.equals(Y.columns)
    assert np.isfinite(table).all(axis=None)


def test_estimates_are_in_the_data_units(fit):
    assert fit.coef.loc["snp1"].tolist() == pytest.approx([2, -4, 0], abs=0.5)
    assert fit.covariate_coef.loc["age"].tolist() == pytest.approx([0.1, 0, 0], abs=0.03)
    assert np.diag(fit.covariance).tolist() == pytest.approx([1, 5, 1], rel=0.25)
    assert fit.partial_corr.loc["hdl", "ldl"] == pytest.approx(2 / 5**0.5, abs=0.05)


def test_selected_lists_the_true_effects(fit):
    chosen = fit.selected().set_index(["predictor", "response"])
    assert set(chosen.index) == {("snp1", "hdl"), ("snp1", "ldl")}
    for name in ("pip", "coef", "coef_sd"):
        assert chosen.loc[("snp1", "ldl"), name] == getattr(fit, name).loc["snp1", "ldl"]
    with pytest.raises(ValueError, match="fdr must be between 0 and 1"):
        fit.selected(5)


@pytest.mark.parametrize(
    ("prob", "fdr", "expected"),
    [
        ([0.9, 1, 0.2, 0.7], 0.05, [1, 0]),
        ([1, 0.9, 0.9], 0.05, [0]),
        ([1, 0.9, 0.9], 0.07, [0, 1, 2]),
        ([0.95], 0.05, [0]),
        ([1] * 30 + [0.49], 0.05, list(range(30))),
        ([], 0.05, []),
    ],
)
def test_false_discovery_control(prob, fdr, expected):
    assert control_fdr(np.array(prob, float), fdr)[0].tolist() == expected


def test_hotspots_rank_the_shared_predictor_first(fit):
    top = fit.hotspots().iloc[0]
    assert (top["predictor"], top["likely_responses"]) == ("snp1", 2)
    assert top["expected_responses"] == pytest.approx(fit.pip.loc["snp1"].sum())
    assert top["propensity"] == fit.hyper.loc["pi[snp1]", "mean"]


def test_graph_holds_every_response_and_the_likely_edges(fit):
    graph = fit.graph()
    assert list(graph.nodes) == ["hdl", "ldl", "bmi"]
    assert list(graph.edges) == [("hdl", "ldl")]
    assert graph.edges["hdl", "ldl"]["partial_corr"] == fit.partial_corr.loc["hdl", "ldl"]
    assert not fit.graph(threshold=1).edges


@pytest.mark.parametrize(
    ("options", "present", "absent"),
    [
        ({}, {"slab_variance", "tau[hdl]", "eta", "o[bmi]", "pi[snp0]"}, {"tau", "model_size"}),
        ({"covariance": bsur.Dense(tau=(1, 1))}, {"tau"}, {"eta", "tau[hdl]"}),
        ({"selection": bsur.BetaBernoulli()}, {"omega[snp0]"}, {"pi[snp0]", "o[bmi]"}),
        ({"selection": bsur.BetaBernoulli(shared=True)}, {"omega"}, set()),
        ({"selection": bsur.Bernoulli(0.1)}, {"slab_variance"}, {"omega[snp0]", "pi[snp0]"}),
    ],
)
def test_hyper_lists_the_parameters_of_the_priors(options, present, absent):
    hyper = short_fit(X, Y, **options).hyper
    assert present <= set(hyper.index)
    assert not absent & set(hyper.index)
    assert (hyper["mean"] > 0).all()
    assert (hyper.dropna().eval("lower < upper")).all()


def test_summary_gives_the_verdict_and_the_findings(fit):
    text = fit.summary()
    for part in ("seed 1", "The fit converged", "2 signals", "snp1", "1 residual edge"):
        assert part in text
    assert repr(text) == text
    assert repr(fit) == "<bsur.Fit: 200 samples, 8 predictors, 3 responses, 1 covariate; converged>"


@pytest.mark.parametrize("block_entries", [1, 600, 10**6])
def test_predict_is_the_linear_predictor(fit, monkeypatch, block_entries):
    monkeypatch.setattr(_arrays, "_BLOCK_ENTRIES", block_entries)
    expected = X @ fit.coef + X0 @ fit.covariate_coef + fit.intercept
    pd.testing.assert_frame_equal(fit.predict(X, X0), expected)
    np.testing.assert_allclose(fit.predict(X.to_numpy(np.int8), X0.to_numpy()), expected)
    reordered = X.iloc[:, ::-1].astype({"snp3": "int8"}).assign(note="text")
    pd.testing.assert_frame_equal(fit.predict(reordered, X0[::-1]), expected)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((X.drop(columns="snp3"), X0), "X lacks the predictor 'snp3'"),
        ((X.to_numpy()[:, :5], X0), "X has 5 predictors where the model has 8"),
        ((X,), "covariates is needed"),
        ((None, X0), "X is needed"),
        ((X.to_numpy()[:5], X0), "X has 5 rows but covariates has 200"),
        ((X.assign(snp4=np.nan), X0), "'snp4' of X has a missing value in row 'm0'"),
    ],
)
def test_predict_names_what_is_wrong(fit, data, message):
    with pytest.raises(ValueError, match=message):
        fit.predict(*data)


def test_diagnostics_support_the_verdict(fit):
    found = fit.diagnostics
    assert (fit.converged, fit.stop) == (True, "tolerance")
    assert found.pip.loc[("snp2", "ldl"), "mean"] == fit.pip.loc["snp2", "ldl"]
    assert found.edge_prob.loc[("hdl", "bmi"), "mean"] == fit.edge_prob.loc["hdl", "bmi"]
    assert max(found.pip["mcse"].max(), found.edge_prob["mcse"].max()) <= fit.tolerance
    assert found.traces["rhat"].max() <= 1.1
    everything = found.worst(1000)
    assert len(everything) == 24 + 3 + len(found.traces)
    assert everything["excess"].is_monotonic_decreasing
    assert everything["excess"].max() <= 1
    assert found.worst(2)["excess"].tolist() == everything["excess"][:2].tolist()
    assert everything.loc["pip[snp2, ldl]", "mcse"] == found.pip.loc[("snp2", "ldl"), "mcse"]
    assert "The fit converged" in repr(found)


def test_a_short_fit_warns_with_the_cause_the_cells_and_the_remedy():
    with pytest.warns(bsur.ConvergenceWarning) as caught:
        fit = short_fit(X, Y, tolerance=1e-6)
    message = str(caught[0].message)
    assert (fit.converged, fit.stop) == (False, "draws")
    for part in ("draws that were asked for", fit.diagnostics.worst(1).index[0], ".extend()"):
        assert part in message
    assert caught[0].filename.endswith("wrapper_cases.py")


def test_a_single_draw_still_gives_every_table():
    fit = short_fit(X, Y, chains=1, draws=1, tune=0)
    assert "has not converged" in fit.summary()
    assert np.isfinite(fit.hyper["mean"]).all()


def test_a_time_limit_ends_a_run_that_cannot_converge():
    fit = short_fit(X, Y, tolerance=1e-9).extend(max_time=0.05)
    assert (fit.converged, fit.stop) == (False, "time")


def test_a_run_that_ends_in_warm_up_says_so():
    with pytest.warns(bsur.ConvergenceWarning, match="during warm-up.*max_time"):
        fit = short_fit(X, Y, tune=10**9, max_time=1)
    assert fit.pip.loc["snp1", "hdl"] > 0.5


def test_extend_updates_the_fit_in_place():
    fit = short_fit(X.copy(), Y.copy(), tolerance=0.02)
    gc.collect()  # The fit alone now keeps the data alive.
    before, values = fit.pip, fit.pip.to_numpy().copy()
    assert fit.extend(40) is fit
    assert (fit.iterations, fit.tolerance) == (100, 0.02)
    assert not fit.pip.equals(before)
    np.testing.assert_array_equal(before, values)
    assert fit.extend().converged


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda f: pickle.loads(pickle.dumps(f))]
)
def test_a_copy_does_all_but_extend(fit, clone):
    other = clone(fit)
    assert_same_fit(other, fit)
    assert other.summary() == fit.summary()
    pd.testing.assert_frame_equal(other.predict(X, X0), fit.predict(X, X0))
    with pytest.raises(RuntimeError, match="cannot be extended"):
        other.extend(10)


def test_a_fresh_seed_is_recorded():
    first, second = (short_fit(X, Y, seed=None) for _ in range(2))
    assert first.seed != second.seed
    assert short_fit(X, Y, seed=first.seed, cores=2).pip.equals(first.pip)


def test_the_kept_draws_agree_with_the_estimates(fit):
    draws = fit._posterior.draws
    assert sorted(set(draws.chain)) == [0, 1, 2, 3]
    np.testing.assert_allclose(kept_draws(fit)["coef"].mean(axis=0), fit.coef, atol=0.05)
    fixed = draws.all_fixed.mean(axis=0).T
    np.testing.assert_allclose(fixed[0], fit.intercept, atol=0.2)
    np.testing.assert_allclose(fixed[1:], fit.covariate_coef, atol=0.005)
    covariance = np.linalg.inv(kept_draws(fit)["precision"]).mean(axis=0)
    np.testing.assert_allclose(covariance, fit.covariance, rtol=0.05, atol=0.05)


@pytest.mark.parametrize(
    ("progress", "delay", "shown"), [(True, 0, True), (True, 1e6, False), (None, 0, False)]
)
def test_the_bar_shows_only_when_wanted_and_late(monkeypatch, capsys, progress, delay, shown):
    monkeypatch.setattr("bsur._running.progress.DELAY", delay)
    short_fit(X, Y, tolerance=1e-9).extend(max_time=0.3, progress=progress)
    assert ("sampling" in capsys.readouterr().err) == shown
