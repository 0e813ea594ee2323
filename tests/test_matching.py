"""Inputs without names go by position, and a header alone names both axes of a square table."""

import numpy as np
import pandas as pd
import pytest
from wrapper_cases import assert_same_fit, short_fit, study

import bsur

X, Y, X0 = study()
SCALED = (X - X.mean()) / X.std(ddof=0)
KINSHIP = SCALED @ SCALED.T / 8
SHUFFLED = np.random.default_rng(0).permutation(60)


def numbered(table, columns):
    """With whole numbers as names that are 0, 1, 2, ... in another order."""
    return table.set_axis(columns, axis=1)


def test_a_kinship_array_follows_rows_that_were_sorted():
    x, y = X.set_axis(SHUFFLED), Y.set_axis(SHUFFLED)  # As sort_values leaves an index.
    expected = short_fit(X, Y, kinship=KINSHIP)
    assert_same_fit(short_fit(x, y, kinship=KINSHIP.to_numpy()), expected)
    with pytest.warns(UserWarning, match="matched by position"):
        assert_same_fit(short_fit(x, y, kinship=pd.DataFrame(KINSHIP.to_numpy())), expected)


def test_a_kinship_with_only_a_header_is_matched_by_it():
    expected = short_fit(X, Y, kinship=KINSHIP)
    other_order = KINSHIP.iloc[SHUFFLED, SHUFFLED].reset_index(drop=True)
    assert_same_fit(short_fit(X, Y, kinship=other_order), expected)
    without_ids = KINSHIP.reset_index(drop=True).add_prefix("column_")
    assert_same_fit(short_fit(X, Y, kinship=without_ids), expected)


def test_a_kinship_with_numbers_as_text_in_its_header_serves_new_samples():
    ids = 100 + np.arange(60)
    x, y = X.set_axis(ids), Y.set_axis(ids)
    kinship = pd.DataFrame(KINSHIP.to_numpy(), ids, ids)
    fit = short_fit(x[:48], y[:48], kinship=kinship.rename(columns=str))
    pd.testing.assert_frame_equal(
        fit.predict(x[48:], kinship=kinship.rename(columns=str)),
        fit.predict(x[48:], kinship=kinship),
    )


def test_a_fixed_graph_with_only_a_header_is_matched_by_it():
    graph = pd.DataFrame({"bmi": [0, 0, 0], "hdl": [0, 0, 1], "ldl": [0, 1, 0]})
    fit = short_fit(X, Y, covariance=bsur.Sparse(graph=graph))
    assert list(fit.graph().edges) == [("hdl", "ldl")]


def test_a_list_of_blocks_follows_the_columns():
    x = numbered(X, range(7, -1, -1))
    best = bsur.block_l0(x, Y["hdl"], ["a", "a", *"bbbbbb"], {"a": 1, "b": 1000}, seed=1)
    assert best.support.iloc[1]


def test_arrays_of_priors_follow_the_responses():
    y, prob = numbered(Y, [2, 0, 1]), np.tile([1.0, 0.0, 0.0], (8, 1))
    np.testing.assert_array_equal(short_fit(X, y, selection=bsur.Bernoulli(prob)).pip, prob)
    fit = short_fit(X, y, selection=bsur.MetaCovariates({"known": prob}, theta=[-2, 4]))
    np.testing.assert_array_equal(fit.prior_pip > 0.5, prob)


def test_arrays_of_new_samples_follow_the_fitted_columns():
    covariates = numbered(X0.assign(dose=np.arange(60.0) % 7), [1, 0])
    groups = pd.DataFrame({1: np.arange(60) % 5, 0: np.arange(60) // 12}, X.index)
    fit = short_fit(X, Y, covariates, groups=groups)
    predicted = fit.predict(X, covariates.to_numpy(), groups=groups.to_numpy())
    np.testing.assert_allclose(predicted, fit.fitted)


def test_arrays_of_summary_statistics_follow_the_named_ones():
    x, y = numbered(X - X.mean(), range(7, -1, -1)), numbered(Y - Y.mean(), [2, 0, 1])
    fits = [
        bsur.fit_summary(x.T @ x, xy, y.T @ y, 60, draws=60, tune=30, seed=1, cores=1)
        for xy in (x.T @ y, (x.T @ y).to_numpy())
    ]
    assert_same_fit(*fits)
