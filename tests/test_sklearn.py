"""The estimators pass scikit-learn's own checks, and give the results of `bsur.fit`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from wrapper_cases import short_fit, study

import bsur
from bsur.sklearn import SURRegressor, SURSelector

X, Y, _ = study()
SHORT = {"chains": 2, "draws": 60, "tune": 30, "random_state": 1}


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore:.*is also a predictor")
@estimator_checks.parametrize_with_checks([SURRegressor(**SHORT), SURSelector(**SHORT)])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [SURRegressor, SURSelector])
def test_the_check_of_column_names(kind):
    estimator_checks.check_dataframe_column_names_consistency(kind.__name__, kind(**SHORT))


def test_the_regressor_gives_the_results_of_a_fit():
    y, weights = Y.mask(np.eye(60, 3, dtype=bool)), np.linspace(1, 2, 60)
    prior = bsur.Bernoulli(pd.Series([1.0] + [0.1] * 7, X.columns[::-1]))
    fit = short_fit(X, y, weights=weights, selection=prior)
    model = pickle.loads(pickle.dumps(SURRegressor(selection=prior, **SHORT).fit(X, y, weights)))
    np.testing.assert_array_equal(model.coef_, fit.coef.T)
    assert model.pip_[:, 7].tolist() == [1, 1, 1]
    mean, sd = model.predict(X, return_std=True)
    np.testing.assert_allclose(mean, X @ model.coef_.T + model.intercept_)
    np.testing.assert_allclose(sd, fit.predict(X, interval=0.9).sd)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, pl.from_pandas])
def test_other_tables_and_one_response(convert):
    model, expected = (SURRegressor(**SHORT).fit(x, Y["hdl"]) for x in (convert(X), X))
    assert model.coef_.shape == (8,)
    np.testing.assert_allclose(model.predict(convert(X)), expected.predict(X))


def test_the_selector_keeps_a_locus_of_which_no_member_is_sure():
    x = X.assign(twin=X["snp1"], triplet=X["snp1"])
    selector = SURSelector(**SHORT | {"draws": 500}).set_output(transform="pandas")
    assert selector.fit_transform(x, Y["hdl"]).columns.tolist() == ["snp1", "twin", "triplet"]
    assert selector.pip_.max() < 0.9


def test_a_search_over_a_pipeline():
    pipeline = make_pipeline(SURSelector(**SHORT), LinearRegression())
    search = GridSearchCV(pipeline, {"surselector__covariance": ["dense", "diagonal"]}, cv=2)
    assert "snp1" in search.fit(X, Y[["hdl", "ldl"]]).best_estimator_[0].get_feature_names_out()


def test_a_response_that_is_a_feature_is_fitted_with_a_warning():
    with pytest.warns(UserWarning, match="is also a predictor.*snp2"):
        model = SURRegressor(random_state=1).fit(X, 2 * X["snp2"] + 1)
    np.testing.assert_allclose([*model.coef_, model.intercept_], [0, 0, 2, *[0] * 5, 1], atol=1e-3)


def test_gaps_in_x_are_filled_only_if_asked():
    x = X.mask(np.eye(60, 8, dtype=bool))
    with pytest.raises(ValueError, match="NaN"):
        SURRegressor(**SHORT).fit(x, Y)
    model = SURRegressor(missing_predictors="mean", **SHORT).fit(x, Y)
    np.testing.assert_allclose(model.predict(x), model.predict(x.fillna(x.mean())))


def test_the_same_ids_in_another_order_are_refused():
    shuffled = Y.sample(frac=1, random_state=1)
    model = SURRegressor(**SHORT).fit(X, shuffled.loc[X.index])
    for call in (model.score, model.fit, SURSelector(**SHORT).fit):
        for rows in (slice(None), slice(40)):  # All, and a fold.
            with pytest.raises(ValueError, match=r"another order.*y\.loc\[X\.index\]"):
                call(X[rows], shuffled[rows])
    lagged = SURRegressor(**SHORT).fit(X[:-1], Y[1:])
    assert lagged.coef_.shape == model.coef_.shape


def test_the_score_skips_gaps():
    model, gapped = SURRegressor(**SHORT).fit(X, Y), Y.mask(np.eye(60, 3, dtype=bool))
    errors = ((gapped - model.predict(X)) ** 2).sum() / ((gapped - gapped.mean()) ** 2).sum()
    assert model.score(X, gapped) == pytest.approx(1 - errors.mean())
    assert model.score(X, gapped.assign(bmi=np.nan)) == pytest.approx(1 - errors.drop("bmi").mean())
