"""Fitting from cross-products: the rows that stand for them, and statistics that are refused."""

import numpy as np
import pandas as pd
import pytest
from wrapper_cases import SHORT, short_fit, study

import bsur
from bsur._summary_statistics.pseudo_rows import pseudo_rows

X, Y, X0 = study(80)


def products(x, y, centered=True):
    x, y = (x - x.mean(axis=0), y - y.mean(axis=0)) if centered else (x, y)
    return x.T @ x, x.T @ y, y.T @ y


XX, XY, YY = products(X, Y)


@pytest.mark.parametrize("centered", [True, False])
@pytest.mark.parametrize(("samples", "predictors"), [(200, 6), (12, 40), (3, 4)])
def test_the_rows_have_the_given_moments(samples, predictors, centered):
    rng = np.random.default_rng(0)
    x = rng.normal(1, 1, (samples, predictors)) * np.geomspace(1e-4, 1e4, predictors)
    x[:, 1], x[:, 2] = 0.3, 2 * x[:, 0]
    y = rng.normal(5, 1, (samples, 2))
    means = x.mean(axis=0), y.mean(axis=0)
    rows, (responses, count) = pseudo_rows(*products(x, y, centered), samples, *means, centered)
    found, data = np.c_[rows, responses], np.c_[x, y]
    assert len(found) <= count == samples
    assert np.ptp(found[:, 1]) == 0
    unit = np.abs(data).max(axis=0)
    np.testing.assert_allclose(found.mean(axis=0), data.mean(axis=0))
    np.testing.assert_allclose(*(np.cov((m / unit).T, ddof=0) for m in (found, data)), atol=1e-9)


def test_rounded_statistics_of_wide_data_are_accepted():
    values = np.random.default_rng(0).normal(size=(20, 52))
    rounded = [m.astype("f4") for m in products(values[:, 2:], values[:, :2])]
    assert bsur.fit_summary(*rounded, 20, **SHORT).pip.shape == (50, 2)


def test_the_fit_is_that_of_the_raw_data():
    both, options = X.join(X0), SHORT | {"draws": 1500}
    xx, xy, yy = products(both, Y)
    means = {"x_mean": both.mean()[::-1], "y_mean": Y.mean()}
    fit = bsur.fit_summary(
        xx[::-1], xy.iloc[::-1, ::-1], yy, 80, covariates=["age"], **means, **options
    )
    raw = short_fit(X, Y, X0, **options)
    for name in ("pip", "coef", "coef_sd", "covariate_coef", "edge_prob"):
        pd.testing.assert_frame_equal(getattr(fit, name), getattr(raw, name), atol=0.04)
    np.testing.assert_allclose(fit.covariance, raw.covariance, rtol=0.04, atol=0.03)
    np.testing.assert_allclose(fit.predict(X, X0), raw.fitted, atol=0.06)
    np.testing.assert_allclose(fit.r_squared, raw.r_squared, atol=0.01)
    assert set(fit.signals()["members"]) == {("snp1",)}
    assert "80 samples" in repr(fit)
    with pytest.raises(RuntimeError, match="needs the samples"):
        fit.loo()


def test_one_response_may_come_as_a_vector_and_a_number():
    fit = bsur.fit_summary(XX, XY["ldl"], YY.loc["ldl", "ldl"], 80, **SHORT)
    assert fit.pip.loc["snp1", "ldl"] > 0.99


def changed(table, row, column, value, mirrored=True):
    table = table.copy()
    table.loc[row, column] = value
    if mirrored:
        table.loc[column, row] = value
    return table


IMPOSSIBLE = 60 * (1.5 * np.eye(8) - 0.5)
REFUSED = {
    "asymmetric": ((changed(XX, "snp1", "snp2", 30, False), XY, YY, 80), "symmetric at .*'snp1'"),
    "negative": ((XX, XY, changed(YY, "bmi", "bmi", -1), 80), "'bmi' has a negative sum"),
    "correlation": ((changed(XX, "snp1", "snp2", 900), XY, YY, 80), "beyond 1 .*'snp1'.*'snp2'"),
    "indefinite": ((IMPOSSIBLE, 0 * XY, YY, 80), "xx is not positive semidefinite"),
    "other samples": ((XX, 1.15 * XY, YY, 80), "xy does not agree"),
    "too few": ((XX, XY, YY, 9), "rank is 11, but 9 samples"),
    "none": ((XX, XY, YY, 0), "too few samples"),
    "gap": ((XX, changed(XY, "snp3", "hdl", np.nan, False), YY, 80), "'hdl' of xy.*'snp3'"),
    "absent": ((XX, XY[1:], YY, 80), "xy lacks the predictor 'snp0'"),
    "transposed": ((XX.to_numpy(), XY.to_numpy().T, YY.to_numpy(), 80), "xy has 3 predictors"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_statistics_that_no_data_have_are_explained(case):
    statistics, message = REFUSED[case]
    with pytest.raises(ValueError, match=message):
        bsur.fit_summary(*statistics, **SHORT)


def test_options_that_cannot_apply_are_refused():
    with pytest.raises(ValueError, match="need x_mean and y_mean"):
        bsur.fit_summary(XX, XY, YY, 80, centered=False)
    with pytest.raises(TypeError, match="weights needs the samples"):
        bsur.fit_summary(XX, XY, YY, 80, weights=np.ones(80))
    with pytest.raises(TypeError, match="covariates must be a list of columns"):
        bsur.fit_summary(XX, XY, YY, 80, covariates=X0)
