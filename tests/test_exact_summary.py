"""A fit from summary statistics has the posterior of the raw data."""

import numpy as np
import pandas as pd
import pytest
from mixed_cases import DRAWS, PRIORS, SOME_LAYOUTS, assert_matches, study
from oracles.mixed import MixedPosterior
from sampler_cases import MODEL, genotype_study

import bsur


def fit_statistics(X, Y, centered=True, **options):
    means = {"x_mean": X.mean(axis=0), "y_mean": Y.mean(axis=0)}
    if centered:
        X, Y = X - means["x_mean"], Y - means["y_mean"]
    products = X.T @ X, X.T @ Y, Y.T @ Y
    return bsur.fit_summary(*products, len(X), **means, centered=centered, **options)


@pytest.mark.parametrize(
    ("standardize", "centered", "restricted"),
    [(False, True, False), (True, False, False), (True, True, True)],
)
def test_statistics_match_the_oracle_of_the_raw_data(standardize, centered, restricted):
    X, Y = study(30, p=4, seed=6)
    X -= 0.7 * X.mean(axis=0)  # Far from 0, predictors mix slowly against a restricted intercept.
    model = PRIORS | {"standardize": standardize}
    rows = np.array([[0, 1, 0, -1], [1, 0, -1, 0]]), np.array([0, Y[:, 0].mean() - Y[:, 1].mean()])
    oracle = MixedPosterior(
        X[:, :3], Y, covariates=X[:, 3:], restrictions=rows if restricted else None, **model
    )
    if restricted:
        model["restrictions"] = ["d[0] = d[1]", f"intercept[0] - intercept[1] = {rows[1][1]}"]
    frames = pd.DataFrame(X, columns=list("abcd")), pd.DataFrame(Y)
    for layout in SOME_LAYOUTS[:2]:
        run = {"draws": 2 * DRAWS, "tune": 300, "seed": 1, "layout": layout}
        assert_matches(fit_statistics(*frames, centered, covariates=["d"], **model, **run), oracle)


@pytest.mark.parametrize(
    ("n", "p", "model"),
    [(400, 30, {}), (40, 70, MODEL)],
    ids=["default-priors", "more-predictors-than-samples"],
)
def test_statistics_agree_with_a_fit_of_the_raw_data(n, p, model):
    X, Y = genotype_study(n, p, 3)
    X[:, 0] = 2 - X[:, p // 4]  # A recoded copy makes X'X singular.
    raw = bsur.fit(X, Y, **model, tolerance=0.006, seed=1)
    summary = fit_statistics(X, Y, **model, tolerance=0.006, seed=2)
    assert ((raw.pip > 0.1) & (raw.pip < 0.9)).sum(axis=None) >= 4  # There is something to match.
    for name in ("pip", "edge_prob", "covariance"):
        np.testing.assert_allclose(getattr(summary, name), getattr(raw, name), atol=0.045)
    np.testing.assert_allclose(summary.predict(X), raw.predict(X), atol=0.06)
