"""Covariates by equation and imposed restrictions against the oracle and generalised least
squares."""

import numpy as np
import pandas as pd
import pytest
from mixed_cases import PRIORS, assert_matches, fits, fixed_of, study
from oracles.mixed import MixedPosterior
from sampler_cases import correlated, kept_draws, staggered_gaps
from scipy import linalg

import bsur

N = 28
TERMS = ["intercept", "price", "income", "rain"]
INCLUDES = np.array([[True, True], [True, False], [False, True]])
RNG = np.random.default_rng(0)
X, Y = study(N, seed=5, correlation=0.6)
# Income stands in for the first candidate. No covariate is centred or of unit spread.
COVARIATES = pd.DataFrame(correlated(N, 3, 0.4, RNG) * [2, 0.6, 5] + [3, -1, 8], columns=TERMS[1:])
COVARIATES["income"] += X[:, 0]
Y = pd.DataFrame(Y + COVARIATES.to_numpy() @ (0.4 * INCLUDES), columns=["beef", "pork"])
BY_EQUATION = {name: COVARIATES.loc[:, INCLUDES[:, k]] for k, name in enumerate(Y)}

# Each text with its weights on beef's terms and then pork's, and its value.
SLOPES = {"price[beef] = price[pork]": ([0, 1, 0, 0, 0, -1, 0, 0], 0)}
WITHIN = {"price[beef] + 2 * income[beef] = 1.1": ([0, 1, 2, 0, 0, 0, 0, 0], 1.1)}
INTERCEPTS = {"intercept[beef] - intercept[pork] = 1": ([1, 0, 0, 0, -1, 0, 0, 0], 1)}
NO_INTERCEPT = {"intercept[pork] = 0": ([0, 0, 0, 0, 1, 0, 0, 0], 0)}
MIXED = {"intercept[beef] = 3 * rain[pork] + 2": ([1, 0, 0, 0, 0, 0, 0, -3], 2)}
Y += [3, 0] - (Y - COVARIATES.to_numpy() @ (0.4 * INCLUDES)).mean().to_numpy() * 0.9


def matrix_of(restrictions):
    rows, values = zip(*restrictions.values(), strict=True)
    return np.array(rows, float), np.array(values, float)


CASES = {
    "by-equation": ({}, {}),
    "by-equation-standardized-missing": (
        {},
        {"standardize": True, "Y": Y.mask(staggered_gaps(N, 2))},
    ),
    "slopes-across": (SLOPES, {}),
    "within-one-equation": (WITHIN, {"standardize": True}),
    "intercepts": (INTERCEPTS, {}),
    "no-intercept-standardized": (NO_INTERCEPT, {"standardize": True}),
    "several-weights-missing": (
        SLOPES | MIXED,
        {"weights": RNG.choice([0.5, 1, 3], N), "Y": Y.mask(staggered_gaps(N, 2))},
    ),
}


def assert_held(fit, restrictions):
    rows, values = matrix_of(restrictions)
    draws = kept_draws(fit)["fixed"].swapaxes(1, 2).reshape(-1, rows.shape[1])
    np.testing.assert_allclose(draws @ rows.T - values, 0, atol=1e-8)


@pytest.mark.parametrize("name", CASES)
def test_selection_matches_the_oracle(name):
    restrictions, changes = CASES[name]
    case = {"X": X, "Y": Y} | changes
    oracle = MixedPosterior(
        **PRIORS | case | {"Y": case["Y"].to_numpy()},
        covariates=COVARIATES.to_numpy(),
        includes=INCLUDES,
        restrictions=matrix_of(restrictions) if restrictions else None,
    )
    for fit in fits(**case, covariates=BY_EQUATION, restrictions=list(restrictions) or None):
        assert list(fit.covariate_coef.index) == TERMS[1:]
        assert_matches(fit, oracle)
        if restrictions:
            assert_held(fit, restrictions)


def test_a_restriction_on_covariates_that_all_equations_have():
    restrictions = SLOPES | WITHIN
    oracle = MixedPosterior(
        X,
        Y.to_numpy(),
        **PRIORS,
        covariates=COVARIATES.to_numpy(),
        restrictions=matrix_of(restrictions),
    )
    for fit in fits(X=X, Y=Y, covariates=COVARIATES, restrictions=list(restrictions)):
        assert_matches(fit, oracle)
        assert_held(fit, restrictions)


@pytest.mark.parametrize(
    "restrictions", [{}, SLOPES, SLOPES | WITHIN | INTERCEPTS], ids=["free", "one", "three"]
)
def test_a_large_sample_follows_generalised_least_squares(restrictions):
    n, rng = 4000, np.random.default_rng(1)
    covariates = pd.DataFrame(rng.normal(2, 1, (n, 3)), columns=TERMS[1:])
    design = np.column_stack([np.ones(n), covariates])
    truth = np.array([[1.5, 0.5], [0.5, 0.5], [0.3, 0], [0, -1]])
    y = pd.DataFrame(design @ truth + correlated(n, 2, 0.9, rng) * [1, 3], columns=Y.columns)
    equations = {name: covariates.loc[:, INCLUDES[:, k]] for k, name in enumerate(y)}
    options = {"restrictions": list(restrictions) or None, "covariance": "dense"}
    fit = bsur.fit(None, y, equations, **options, draws=2000, seed=1)

    absent = {place: (np.eye(8)[place], 0) for place in (3, 6)}
    rows, values = matrix_of(restrictions | absent)
    origin, free = np.linalg.pinv(rows) @ values, linalg.null_space(rows)
    precision = np.eye(2)
    for _ in range(20):
        gram = np.kron(precision, design.T @ design)
        spread = free @ np.linalg.solve(free.T @ gram @ free, free.T)
        scores = (design.T @ y.to_numpy() @ precision).T.ravel()
        expected = (origin + spread @ (scores - gram @ origin)).reshape(2, 4).T
        residuals = y.to_numpy() - design @ expected
        precision = np.linalg.inv(residuals.T @ residuals / n)
    sd = np.sqrt(np.abs(np.diag(spread))).reshape(2, 4).T
    np.testing.assert_array_less(np.abs(fixed_of(fit) - expected), 0.12 * sd + 1e-9)
    np.testing.assert_allclose(kept_draws(fit)["fixed"].std(axis=0), sd, rtol=0.1, atol=1e-9)
