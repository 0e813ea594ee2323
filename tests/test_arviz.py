"""ArviZ, 0.23 or 1.x, reads from the exported draws what the fit itself reports."""

import sys
from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pytest
from saved_cases import CASES
from wrapper_cases import short_fit, study

import bsur
from bsur import _arviz

X, Y, X0 = study()
Y.iloc[::7, 1] = np.nan
Y.iloc[3] = np.nan
CAGE = pd.Series(np.arange(len(X)) % 5, X.index, name="cage/room")

pytestmark = pytest.mark.filterwarnings("ignore:.*(unreliable|Estimated shape parameter)")


@pytest.fixture(scope="module")
def fit():
    return short_fit(X, Y, X0, groups=CAGE, kinship="markers", draws=400, tune=100)


def groups(data):
    return set(data.groups() if callable(data.groups) else data.children)


def test_the_draws_average_to_the_tables(fit):
    posterior = fit.to_arviz(min_pip=0).posterior

    def mean(name):
        return posterior[name].mean(["chain", "draw"]).to_pandas()

    expected = {
        "covariate_coef": fit.covariate_coef,
        "covariance": fit.covariance,
        "random_cage_room": fit.random_effects["cage/room"],
        "random_kinship": fit.random_effects["kinship"],
    }
    for name, table in expected.items():
        found = mean(name).loc[table.index, table.columns]
        np.testing.assert_allclose(found, table, rtol=0.03, atol=0.05)
    np.testing.assert_allclose(mean("intercept")[Y.columns], fit.intercept, atol=0.05)
    for (predictor, response), value in fit.coef.stack().items():
        assert mean("coef")[f"{predictor}[{response}]"] == pytest.approx(value, abs=0.05)
    assert mean("tau")["ldl"] == pytest.approx(fit.hyper.loc["tau[ldl]", "mean"], rel=0.1)


def test_loo_agrees_with_the_fit(fit):
    data, ours = fit.to_arviz(), fit.loo()
    theirs = az.loo(data, pointwise=True, reff=1.0)
    pointwise = theirs.loo_i if hasattr(theirs, "loo_i") else theirs.elpd_i
    # Under a heavy tail, small differences in smoothing show, as between ArviZ's own releases.
    allowed = np.where(ours.pointwise["reliable"], 0.01, 0.1)
    np.testing.assert_array_less(np.abs(np.asarray(pointwise) - ours.pointwise["elpd"]), allowed)
    assert list(pointwise["sample_id"]) == list(ours.pointwise.index)
    assert az.loo(data).se == pytest.approx(ours.se, rel=0.03)
    np.testing.assert_array_equal(data.observed_data["Y"], Y.drop(index="m3"))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # ArviZ's, on quantities that are constant.
@pytest.mark.parametrize("name", CASES)
def test_arviz_summarises_every_model(name):
    fit = CASES[name][0]()
    data = fit.to_arviz()
    table = az.summary(data, round_to="none")
    ours = fit.coef_table(kind="intercept")
    theirs = table.loc[[f"intercept[{response}]" for response in ours["response"]], "sd"]
    np.testing.assert_allclose(theirs.astype(float), ours["sd"], rtol=0.02)  # They differ in ddof.
    others = set() if name == "summary" else {"observed_data", "log_likelihood"}
    assert groups(data) == {"posterior"} | others
    if name == "categories":
        theta = table.loc["theta[score]", "mean"]
        assert float(theta) == pytest.approx(fit.theta.loc["score", "estimate"])


def test_unequal_chains_are_thinned_to_the_shortest():
    fit = short_fit(X, Y, draws=30)
    whole = fit.to_arviz().posterior["intercept"].to_numpy().reshape(60, 3)
    draws = replace(fit._posterior.draws, chain=np.repeat([0, 2], [40, 20]))
    fit._posterior = replace(fit._posterior, draws=draws)
    data = fit.to_arviz()
    assert list(data.posterior["chain"]) == [0, 2]
    np.testing.assert_array_equal(data.posterior["intercept"], [whole[:40:2], whole[40:]])
    np.testing.assert_allclose(data.log_likelihood["Y"][1].T, fit.log_likelihood().iloc[:, 40:])
    assert fit.to_arviz(draws=7).posterior.sizes["draw"] == 7


def test_sizes_are_bounded(fit, monkeypatch):
    likely = [f"{j}[{k}]" for (j, k), pip in fit.pip.stack().items() if pip >= 0.5]
    assert list(fit.to_arviz().posterior["effect"]) == likely
    monkeypatch.setattr(_arviz, "_USUAL", 20)
    monkeypatch.setattr(_arviz, "_MOST", 300)
    small = fit.to_arviz(draws=10)
    assert list(small.posterior["effect"]) == ["{}[{}]".format(*fit.pip.stack().idxmax())]
    assert not {"covariance", "random_kinship"} & set(small.posterior.data_vars)
    assert "log_likelihood" not in groups(small)
    assert "covariance" in fit.to_arviz(draws=10, covariance=True).posterior.data_vars
    with pytest.raises(ValueError, match=r"min_pip asks for .* thin the chains"):
        fit.to_arviz(draws=10, min_pip=0)


def test_the_log_likelihood_of_a_loaded_fit_needs_x(fit, tmp_path):
    fit.save(path := tmp_path / "fit.bsur")
    assert groups(bsur.load(path).to_arviz()) == {"posterior", "observed_data"}
    with pytest.raises(RuntimeError, match="X=X"):
        bsur.load(path).to_arviz(log_likelihood=True)
    again = bsur.load(path, X=X).to_arviz()
    np.testing.assert_allclose(again.log_likelihood["Y"], fit.to_arviz().log_likelihood["Y"])


def test_without_arviz_the_error_names_the_extra(fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(ImportError, match="extra 'arviz'"):
        fit.to_arviz()
