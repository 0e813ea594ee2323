"""All that a fit reports against the oracle, on a problem built so that every move has work."""

from functools import lru_cache
from itertools import cycle

import numpy as np
import pytest
from oracles.posterior import Posterior
from sampler_cases import LAYOUTS, correlated, kept_draws, precise_fit

import bsur

SAMPLES = 40


def study():
    """A predictor, a recoded copy and a close proxy, all of unequal spread. It acts on all three
    responses, whose residuals correlate strongly."""
    rng = np.random.default_rng(3)
    x, proxy = correlated(SAMPLES, 2, 0.93, rng).T
    X = np.column_stack([x, 3 - 0.6 * x, 1.6 * proxy + 1])
    return X, correlated(SAMPLES, 3, 0.75, rng) + np.outer(x, [0.75, 0.6, 0.3]) + [0, 2, -5]


def in_other_units(X, Y):
    """With an age, and a full set of dummies that the predictors and responses depend on."""
    rng = np.random.default_rng(4)
    group = np.arange(SAMPLES) % 3
    covariates = np.column_stack([rng.uniform(20, 60, SAMPLES), np.eye(3)[group]])
    X = (X + 0.8 * group[:, None]) * [100, 0.1, 1]
    return X, (Y + 0.05 * covariates[:, :1] + group[:, None]) * [1, 50, 0.2], covariates


X, Y = study()
SPARSE = bsur.Sparse(nu=5, tau=(2, 2), eta=(1, 2))
HOTSPOT = bsur.Hotspot(o=(2, 4), pi=(0.4, 0.6))
BASE = {"X": X, "Y": Y, "covariance": SPARSE, "slab": (4, 1), "standardize": False}
CHANGES = {
    "hotspot": {"selection": HOTSPOT},
    "hotspot-at-the-clip": {"selection": bsur.Hotspot(o=(1.5, 1), pi=(0.7, 0.35))},
    "beta-by-row-dense": {
        "selection": bsur.BetaBernoulli(0.3, 1.2),
        "covariance": bsur.Dense(nu=6, tau=(3, 2)),
    },
    "beta-shared-fixed-graph": {
        "selection": bsur.BetaBernoulli(1, 3, shared=True),
        "covariance": bsur.Sparse(nu=5, tau=(2, 2), graph=[(0, 2), (2, 1)]),
    },
    "barred-and-forced": {
        "selection": bsur.Bernoulli(np.array([[0.3, 0, 0.5], [0.1, 0.4, 1], [0.6, 0.2, 0]]))
    },
    "mrf-within-a-response": {
        "selection": bsur.MRF(
            [((0, 0), (1, 0), 1.5), ((1, 1), (2, 1), -1), ((0, 1), (2, 1), 1), ((0, 0), (0, 1), 2)],
            d=-1.5,
            e=0.9,
        )
    },
    "slab-mixture-own-tau": {
        "selection": bsur.BetaBernoulli(0.5, 1.5),
        "covariance": bsur.Sparse(nu=5, eta=(1, 2)),
        "slab": None,
    },
    "standardized-with-covariates": {"selection": HOTSPOT, "standardize": True}
    | dict(zip(("X", "Y", "covariates"), in_other_units(X, Y), strict=True)),
}


@lru_cache(maxsize=1)
def oracle_for(name):
    case = BASE | CHANGES[name]
    oracle = Posterior(**case, count=100_000 if case["slab"] else 250_000)  # Mixtures need more.
    assert oracle.effective_size > 25_000
    return oracle


def reported_means(fit, oracle):
    """Yields a name, the mean that the fit reports, and the oracle's draws of the same."""
    draws = oracle.draws
    yield "pip", fit.pip, draws["coef"] != 0
    yield "coef", fit.coef, draws["coef"]
    yield "coef_sd", fit.coef_sd**2, (draws["coef"] - oracle.mean(draws["coef"])) ** 2
    yield "edge_prob", fit.edge_prob, draws["edges"]
    yield "covariance", fit.covariance, draws["covariance"]
    yield "partial_corr", fit.partial_corr, draws["partial_corr"]
    fixed = np.vstack([fit.intercept, fit.covariate_coef])
    yield "fixed", oracle.identified @ fixed, draws["fixed"]


def hyperparameter(fit, name, column):
    return fit.hyper[column][fit.hyper.index.str.split("[").str[0] == name].to_numpy()


def distance(found, values, weights):
    """The largest gap between the distribution functions of plain and of weighted draws."""
    points = np.quantile(found, np.linspace(0.05, 0.95, 10))
    return max(abs(np.mean(found <= point) - weights @ (values <= point)) for point in points)


def test_the_study_calls_for_the_row_moves():
    assert (np.abs(np.corrcoef(X.T)) > 0.9).all()
    x = X[:, 0] - X[:, 0].mean()
    residuals = Y - np.outer(x, x @ Y / (x @ x))
    assert (np.corrcoef(residuals.T) > 0.45).all()
    assert (x @ Y / np.linalg.norm(x) / residuals.std(axis=0)).max() > 4


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        (name, layout)
        for name, forced in zip(CHANGES, cycle(["streamed", "panel-of-one"]))
        for layout in ("default", forced)
    ],
)
def test_fit_matches_the_oracle(name, layout):
    oracle = oracle_for(name)
    fit = precise_fit(18_000, **BASE | CHANGES[name], layout=LAYOUTS[layout])

    # Errors are in posterior standard deviations: 0.05 is at most 0.025 in a probability.
    for quantity, found, values in reported_means(fit, oracle):
        error = np.abs(np.asarray(found) - oracle.mean(values))
        np.testing.assert_array_less(error, 0.05 * oracle.sd(values) + 1e-4, err_msg=quantity)
    for quantity in oracle.draws.keys() & {"slab_variance", "tau", "eta", "o", "pi", "omega"}:
        error = np.abs(hyperparameter(fit, quantity, "mean") - oracle.mean(oracle.draws[quantity]))
        limit = 0.05 * hyperparameter(fit, quantity, "sd")
        np.testing.assert_array_less(error, limit, err_msg=quantity)

    kept = kept_draws(fit)
    kept["fixed"] = oracle.identified @ kept["fixed"]
    for quantity in ("coef", "precision", "fixed", "slab_variance", "tau"):
        found, values = kept[quantity], oracle.draws[quantity]
        for entry in np.ndindex(found.shape[1:]):
            gap = distance(found[:, *entry], values[:, *entry].copy(), oracle.weights)
            assert gap < 2.8 / np.sqrt(len(found)), (quantity, entry)
