"""Models whose posterior has a formula, and what a change of units must do to any posterior."""

import numpy as np
import pytest
from oracles.wishart import Wishart
from sampler_cases import MODEL, correlated, genotype_study, kept_draws

import bsur

N, S, NU, TAU = 30, 4, 7, 1.5
PINNED_TAU = (TAU * 1e9, 1e9)
FLAT_SLAB = (1e6, 1e12)
RUN = {"chains": 2, "draws": 9000, "tune": 100, "seed": 1}


def study():
    rng = np.random.default_rng(0)
    X = correlated(N, 3, 0.6, rng) * [1, 5, 0.2] + [0, 10, -1]
    return X, correlated(N, S, 0.7, rng) * [1, 2, 0.5, 1] + X @ rng.normal(size=(3, S)) + 4


X, Y = study()
DESIGN = np.column_stack([np.ones(N), X])
LEAST_SQUARES = np.linalg.solve(DESIGN.T @ DESIGN, DESIGN.T @ Y)
PRODUCTS = (Y - DESIGN @ LEAST_SQUARES).T @ (Y - DESIGN @ LEAST_SQUARES)
FREEDOM = N - DESIGN.shape[1]
# The mean of an inverse Wishart distribution, which also holds within each clique of a graph.
MEAN_COVARIANCE = (PRODUCTS + TAU * np.eye(S)) / (NU + FREEDOM - S - 1)
SD = np.sqrt(np.outer(np.diag(np.linalg.inv(DESIGN.T @ DESIGN)), np.diag(MEAN_COVARIANCE)))
DENSE = bsur.Dense(NU, PINNED_TAU)


def relative(error, matrix):
    return np.abs(error) / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))


@pytest.mark.parametrize(
    "prior",
    [DENSE, bsur.Diagonal(NU, PINNED_TAU), bsur.Sparse(NU, PINNED_TAU, graph=[(0, 3), (3, 1)])],
    ids=["dense", "diagonal", "fixed"],
)
def test_covariance_without_candidates_is_hyper_inverse_wishart(prior):
    fit = bsur.fit(None, Y, X, covariance=prior, standardize=False, **RUN)
    wishart = Wishart(prior, S)
    joined = wishart.adjacency[0] + np.eye(S) > 0
    assert (
        relative(fit.covariance.to_numpy() - MEAN_COVARIANCE, MEAN_COVARIANCE)[joined].max() < 0.02
    )

    expected = wishart.mean_precision(PRODUCTS[None], np.array([[TAU]]), FREEDOM)[0]
    precisions = kept_draws(fit)["precision"]
    assert relative(precisions.mean(axis=0) - expected, expected).max() < 0.03
    assert not precisions[:, ~joined].any()


def test_covariates_follow_least_squares():
    fit = bsur.fit(None, Y, X, covariance=DENSE, standardize=False, **RUN)
    np.testing.assert_allclose(np.vstack([fit.intercept, fit.covariate_coef]), LEAST_SQUARES)
    expected = np.kron(np.linalg.inv(DESIGN.T @ DESIGN), MEAN_COVARIANCE)
    found = np.cov(kept_draws(fit)["fixed"].reshape(-1, LEAST_SQUARES.size).T)
    assert relative(found - expected, expected).max() < 0.15


def test_forced_predictors_under_a_flat_slab_follow_least_squares():
    model = {"selection": bsur.Bernoulli(1), "covariance": DENSE, "slab": FLAT_SLAB}
    fit = bsur.fit(X[:, 1:], Y, X[:, :1], **model, standardize=False, **RUN)
    found = np.vstack([fit.intercept, fit.covariate_coef, fit.coef])
    np.testing.assert_array_less(np.abs(found - LEAST_SQUARES), 0.08 * SD)
    np.testing.assert_allclose(fit.coef_sd, SD[2:], rtol=0.04)
    np.testing.assert_allclose(fit.pip, 1)
    assert relative(fit.covariance.to_numpy() - MEAN_COVARIANCE, MEAN_COVARIANCE).max() < 0.03


def test_covariates_that_the_data_do_not_identify_do_not_drift():
    dummies = np.eye(3)[np.arange(N) % 3]
    fit = bsur.fit(None, Y, np.column_stack([dummies, np.full(N, 7.0)]), covariance=DENSE, **RUN)
    group_means = dummies.T @ Y / (N / 3)
    np.testing.assert_allclose(fit.covariate_coef[:3] + fit.intercept, group_means)
    fixed = kept_draws(fit)["fixed"]
    np.testing.assert_allclose(fixed[:, 1:4].sum(axis=1), 0, atol=1e-9)
    np.testing.assert_array_equal(fixed[:, 4], 0)


def test_results_follow_the_units_of_the_data():
    X, Y = genotype_study(60, 6, 3)
    X += np.random.default_rng(1).normal(0, 0.1, X.shape)
    # Powers of two change no rounding, so the two fits make the same draws.
    x_unit, y_unit = 2.0 ** np.array([0, 30, -30, 3, -1, 9]), 2.0 ** np.array([20, 0, -20])
    plain, scaled = (
        bsur.fit(x, y, **MODEL, **RUN | {"draws": 200})
        for x, y in ((X, Y), (X * x_unit, Y * y_unit))
    )
    units = {
        "pip": 1,
        "edge_prob": 1,
        "partial_corr": 1,
        "hyper": 1,
        "coef": y_unit / x_unit[:, None],
        "coef_sd": y_unit / x_unit[:, None],
        "intercept": y_unit,
        "covariance": np.outer(y_unit, y_unit),
    }
    for name, unit in units.items():
        np.testing.assert_allclose(getattr(scaled, name) / unit, getattr(plain, name), err_msg=name)
