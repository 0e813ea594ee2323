"""Observation weights against the oracle and against weighted least squares."""

import numpy as np
import pytest
from mixed_cases import PRIORS, assert_matches, fits, fixed_of, study
from oracles.mixed import MixedPosterior
from sampler_cases import staggered_gaps

import bsur

N = 30
X, Y = study(N)
WEIGHTS = np.random.default_rng(1).choice([0.2, 1, 2, 8], N)
AGE = np.random.default_rng(2).uniform(20, 60, (N, 1))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"standardize": True, "X": np.digitize(X - X.mean(axis=0), [-0.5, 0.5])},
        {"Y": np.where(staggered_gaps(N, 2), np.nan, Y)},
    ],
    ids=["plain", "standardized-genotypes", "missing"],
)
def test_selection_with_weights(changes):
    case = {"X": X, "Y": Y, "covariates": AGE, "weights": WEIGHTS} | changes
    oracle = MixedPosterior(**PRIORS | case)
    for fit in fits(**case):
        assert_matches(fit, oracle)


def test_covariates_follow_weighted_least_squares():
    nu, tau = 6, 2
    prior = bsur.Dense(nu, (tau * 1e9, 1e9))
    fit = bsur.fit(
        None, Y, X, weights=WEIGHTS, covariance=prior, standardize=False, draws=8000, seed=1
    )
    design = np.column_stack([np.ones(N), X])
    expected = np.linalg.solve(design.T * WEIGHTS @ design, design.T * WEIGHTS @ Y)
    np.testing.assert_allclose(fixed_of(fit), expected)
    residuals = Y - design @ expected
    scatter = residuals.T * WEIGHTS @ residuals + tau * np.eye(2)
    np.testing.assert_allclose(fit.covariance, scatter / (nu + N - 4 - 3), atol=0.04)
