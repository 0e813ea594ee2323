"""The meta-covariate prior against enumerated marginal likelihoods and posteriors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles.meta import Enumeration, pattern_likelihoods
from sampler_cases import LAYOUTS, correlated
from scipy import stats
from test_exact import PROBLEMS, arguments_of

import bsur
from bsur._model.meta import MetaDesign
from bsur._native import core

P, S, SD = 4, 2, 1.3
RUN = {"draws": 12_000, "tune": 6000, "seed": 1, "cores": 1}
MODEL = {"covariance": bsur.Dense(nu=4, tau=(2, 2)), "slab": (3, 1), "standardize": False}

# The first two predictors are near copies that act on both responses, so whole rows move.
_rng = np.random.default_rng(3)
X = np.c_[correlated(30, 2, 0.97, _rng), _rng.normal(size=(30, 2))]
Y = correlated(30, S, 0.4, _rng) + 0.9 * X[:, [0]] + np.outer(X[:, 2], [0.5, 0])

BY_PREDICTOR = np.array([1.5, -0.5, 0.8, 0.2])
BY_CELL = np.array([[0.3, 1.0], [-1.0, 0.4], [1.2, -0.8], [0.0, 0.5]])
SHAPES = {
    "predictors": {"values": {"a": BY_PREDICTOR}},
    "cells": {"values": {"a": BY_PREDICTOR, "b": BY_CELL}},
    "intercepts": {"values": {"b": BY_CELL}, "response_intercepts": True},
}


@pytest.fixture(scope="module")
def likelihoods():
    return pattern_likelihoods(X, Y, **MODEL)


def enumerate_shape(likelihoods, shape, prior=None, **options):
    columns = list(np.eye(S)) if SHAPES[shape].get("response_intercepts") else [1.0]
    columns += [values.reshape(P, -1) for values in SHAPES[shape]["values"].values()]
    design = np.stack([np.broadcast_to(column, (P, S)) for column in columns], axis=2)
    prior = prior or stats.multivariate_normal(np.zeros(len(columns)), SD**2)
    return Enumeration(likelihoods, design, prior, **options)


def fit_shape(shape, layout="default", **options):
    prior = bsur.MetaCovariates(**SHAPES[shape], **{"theta_sd": SD} | options)
    return bsur.fit(X, Y, selection=prior, **MODEL, **RUN, layout=LAYOUTS[layout])


def assert_at_the_mode(fit, oracle):
    mode = oracle.mode()
    assert_allclose(fit.theta["estimate"], mode, atol=0.12)
    assert_allclose(fit.theta["std_error"], np.sqrt(np.diag(oracle.covariance(mode))), rtol=0.12)
    assert_allclose(fit.pip, oracle.pip(fit.theta["estimate"].to_numpy()), atol=0.025)


def assert_full_bayes(fit, oracle):
    mean, sd, pip = oracle.full_bayes()
    assert_allclose(fit.theta["estimate"], mean, atol=0.08)
    assert_allclose(fit.theta["std_error"], sd, rtol=0.07)
    assert_allclose(fit.pip, pip, atol=0.025)


@pytest.mark.parametrize(
    "case", [case for case in PROBLEMS["complete"]["cases"] if "theta" in case]
)
def test_the_estimate_matches_the_stored_one(case):
    fit = bsur.fit(**arguments_of(PROBLEMS["complete"] | case), **RUN)
    assert_allclose(fit.theta["estimate"], case["theta"], atol=0.12)
    assert_allclose(fit.pip, case["pip"], atol=0.04)


@pytest.mark.parametrize("theta_sd", [SD, None])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_gradient_matches_finite_differences(likelihoods, shape, theta_sd):
    oracle = enumerate_shape(likelihoods, shape)
    theta = np.array([-1.5, 0.7, -0.6])[: oracle.design.shape[2]]
    fit = fit_shape(shape, theta=theta, theta_sd=theta_sd)
    assert_allclose(fit.theta["gradient"], oracle.gradient(theta), atol=0.05)
    assert_allclose(fit.prior_pip, oracle.probabilities(theta))
    assert_allclose(fit.pip, oracle.pip(theta), atol=0.025)


@pytest.mark.parametrize("shape", SHAPES)
def test_em_finds_the_mode_and_its_curvature(likelihoods, shape):
    assert_at_the_mode(fit_shape(shape), enumerate_shape(likelihoods, shape))


def test_the_default_prior_is_the_documented_one(likelihoods):
    slope = 0.7 * np.array([-BY_CELL.mean(), -BY_CELL.mean(), 1]) / BY_CELL.std()
    level = np.array([1, 1, 0])
    covariance = np.diag(level) + 1.25 * np.outer(level, level) + np.outer(slope, slope)
    prior = stats.multivariate_normal(-np.log(P + 1) * level, covariance)
    oracle = enumerate_shape(likelihoods, "intercepts", prior)
    assert_at_the_mode(fit_shape("intercepts", theta_sd=None), oracle)


def test_ep_maximises_its_approximation(likelihoods):
    oracle = enumerate_shape(likelihoods, "cells")
    pilot = np.array([-np.log(P / 4 + 5), 0, 0])
    q, before = oracle.pip(pilot), oracle.probabilities(pilot)

    def approximation(theta):
        after = oracle.probabilities(theta)
        return np.log(q * after / before + (1 - q) * (1 - after) / (1 - before)).sum()

    prior = bsur.MetaCovariates(**SHAPES["cells"], method="ep", theta_sd=SD)
    fit = bsur.fit(X, Y, selection=prior, **MODEL, chains=200, tune=400, draws=50, seed=1, cores=1)
    assert_allclose(fit.theta["estimate"], oracle.mode(approximation), atol=0.12)


@pytest.mark.parametrize("shape", SHAPES)
def test_full_bayes_matches_integration_over_theta(likelihoods, shape):
    assert_full_bayes(fit_shape(shape, method="bayes"), enumerate_shape(likelihoods, shape))


@pytest.mark.parametrize("layout", ["default", "streamed"])
@pytest.mark.parametrize("shape", SHAPES)
def test_hotspots_match_integration_over_theta_and_pi(likelihoods, shape, layout):
    fit = fit_shape(shape, layout, hotspots=True, pi=(0.7, 0.6))
    assert_full_bayes(fit, enumerate_shape(likelihoods, shape, pi=(0.7, 0.6)))


@pytest.mark.parametrize("shape", ["predictors", "cells"])
def test_hotspots_at_a_fixed_theta(likelihoods, shape):
    oracle = enumerate_shape(likelihoods, shape, pi=(0.3, 0.2))
    theta = np.array([-2.5, -1.0, 0.6])[: oracle.design.shape[2]]
    fit = fit_shape(shape, theta=theta, hotspots=True, pi=(0.3, 0.2))
    assert_allclose(fit.pip, oracle.pip(theta), atol=0.025)


@pytest.fixture
def core_options(monkeypatch):
    """Adds options that only the core has to the next fits."""

    def use(**options):
        def native(design):
            method = getattr(core.MetaMethod, design.method)
            return core.MetaCovariates(design.values, method, SD, design.theta, **options)

        monkeypatch.setattr(MetaDesign, "native", native)

    return use


@pytest.mark.parametrize(
    "fixed",
    [
        np.full((P, 1), np.nan),
        np.array([[np.nan], [np.nan], [1], [0.5]]),
        np.array([[np.nan, np.nan], [np.nan, 0.3], [np.nan, 0], [1, np.nan]]),
    ],
    ids=["none", "predictors", "cells"],
)
def test_bounds_and_fixed_probabilities(likelihoods, core_options, fixed):
    core_options(lower=0.1, upper=0.8, fixed_prob=fixed)
    oracle = enumerate_shape(likelihoods, "predictors", bounds=(0.1, 0.8), fixed=fixed)
    theta = np.array([-1.0, 0.5])
    gradient = fit_shape("predictors", theta=theta).theta["gradient"]
    assert_allclose(gradient, oracle.gradient(theta), atol=0.03)
    assert_at_the_mode(fit_shape("predictors"), oracle)
    assert_full_bayes(fit_shape("predictors", method="bayes"), oracle)


def test_with_every_cell_fixed_theta_keeps_its_prior(core_options):
    core_options(fixed_prob=np.full(P, 0.3))
    theta = fit_shape("predictors").theta
    assert_allclose(theta[["estimate", "std_error"]], [[0, SD]] * 2, atol=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lower": 0.6, "upper": 0.5}, "lower < upper"),
        ({"upper": np.nan}, "lower < upper"),
        ({"fixed_prob": np.ones(3)}, "fixed_prob has 3 entries"),
        ({"fixed_prob": np.full(P, 1.5)}, "between 0 and 1"),
        ({"fixed_prob": np.ones(P), "hotspots": True}, "hotspots cannot be combined"),
    ],
)
def test_the_core_checks_its_own_options(core_options, options, message):
    core_options(**options)
    with pytest.raises(ValueError, match=message):
        fit_shape("predictors", method="bayes")
