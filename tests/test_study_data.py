"""Data as it comes: gaps, categories, weights, groups and kinship."""

import pickle

import numpy as np
import pandas as pd
import pytest
from wrapper_cases import assert_same_fit, short_fit, study

from bsur._data.predictors import filled
from bsur._tables.conversion import as_table

X, Y, X0 = study()
DIET = pd.Series(["lean", "rich", "mixed"] * 20, X.index, name="diet")
CAGE = pd.Series(np.arange(60) // 6, X.index, name="cage")
WEIGHTS = pd.Series(np.linspace(0.5, 2, 60), X.index)
SCALED = (X - X.mean()) / X.std(ddof=0)
KINSHIP = SCALED @ SCALED.T / 8


def with_gap(table, column=None):
    table = table.copy()
    table.loc["m4" if column is None else ("m4", column)] = np.nan
    return table


@pytest.mark.parametrize("reason", ["no response", "no weight"])
def test_rows_that_are_left_out_change_nothing_and_are_imputed(reason):
    x, covariates = with_gap(X, "snp2"), X0.join(DIET)
    covariates.loc["m1", "diet"], covariates.loc["m2", "age"] = "unheard of", np.nan
    out = ["m0", "m1", "m2"]
    y, weights = Y.copy(), WEIGHTS.copy()
    y.loc[out, "hdl" if reason == "no weight" else slice(None)] = np.nan
    weights[out] = float(reason == "no response")
    options = {"kinship": "markers", "missing_predictors": "mean"}
    fit = short_fit(x, y, covariates, weights=weights, groups=CAGE, **options)
    rest = short_fit(x[3:], y[3:], covariates[3:], weights=weights[3:], groups=CAGE[3:], **options)
    assert_same_fit(fit, rest)
    assert "57 samples" in fit.summary()
    assert "leaves out 3 rows" in fit.summary()
    imputed = fit.impute()
    expected = fit.predict(x[:1], covariates[:1], groups=CAGE[:1], given=y[:1], interval=0.95)
    pd.testing.assert_frame_equal(imputed.upper[:1], expected.upper)
    assert imputed.mean.loc[out, "hdl"].isna().tolist() == [False, True, True]


def test_a_row_without_responses_may_lack_predictors():
    assert_same_fit(short_fit(with_gap(X), with_gap(Y)), short_fit(X.drop("m4"), Y.drop("m4")))


def test_mean_imputation_is_that_of_the_fitted_rows():
    gappy = with_gap(with_gap(X, "snp1"), "snp5")
    fit = short_fit(gappy, Y, missing_predictors="mean")
    assert_same_fit(fit, short_fit(gappy.fillna(gappy.mean()), Y))
    assert gappy.isna().to_numpy().sum() == 2
    new = with_gap(X, "snp3")[:6]
    pd.testing.assert_frame_equal(fit.predict(new), fit.predict(new.fillna(gappy.mean())))


def test_mean_imputation_copies_only_the_columns_with_gaps():
    values = with_gap(X, "snp3").to_numpy()
    parts = filled(as_table("X", values), np.zeros(8)).parts
    assert [(p.shape[1], np.shares_memory(p, values)) for p in parts] == [
        (3, True),
        (1, False),
        (4, True),
    ]


@pytest.mark.parametrize("dtype", ["str", "object", "string", "category"])
def test_categories_become_indicators(dtype):
    covariates = X0.join(DIET.astype(dtype))
    dummies = X0.join(pd.get_dummies(DIET, drop_first=True))
    fit, plain = short_fit(X, Y, covariates), short_fit(X, Y, dummies)
    assert_same_fit(fit, plain)
    assert fit.covariate_coef.index.tolist() == ["age", "diet[mixed]", "diet[rich]"]
    rich = DIET == "rich"
    expected = plain.predict(X[rich], dummies[rich])
    pd.testing.assert_frame_equal(fit.predict(X[rich], covariates[rich].iloc[:, ::-1]), expected)
    with pytest.raises(ValueError, match=r"'diet'.*level 'vegan', which the fit has not seen"):
        fit.predict(X, X0.assign(diet="vegan"))


def test_the_first_category_that_occurs_is_the_reference():
    diet = DIET.astype(pd.CategoricalDtype(["none", "rich", "lean", "mixed"]))
    assert short_fit(X, Y, diet).covariate_coef.index.tolist() == ["diet[lean]", "diet[mixed]"]


def test_weights_groups_and_kinship_are_matched_by_id():
    wider = KINSHIP.reindex(index=["x", *X.index[::-1]], columns=[*X.index, "x"])
    by_id = short_fit(X, Y, weights=WEIGHTS[::-1], groups=CAGE[::-1], kinship=wider)
    arrays = {"weights": WEIGHTS, "groups": CAGE, "kinship": KINSHIP}
    by_position = short_fit(X, Y, **{name: table.to_numpy() for name, table in arrays.items()})
    assert_same_fit(by_id, by_position)
    assert list(by_id.random_effects) == ["cage", "kinship"]
    assert list(by_position.random_effects) == ["group", "kinship"]
    assert not by_id.coef.equals(short_fit(X, Y, groups=CAGE, kinship=KINSHIP).coef)


def test_random_effects_are_recovered_under_their_labels():
    truth = pd.Series(np.random.default_rng(0).normal(0, 30, 10))
    y = Y.assign(bmi=10 * Y["bmi"] + truth[CAGE].to_numpy())
    fit = short_fit(X, y, groups=pd.concat([DIET, CAGE], axis=1), draws=300)
    assert fit.random_effects["diet"].index.tolist() == ["lean", "mixed", "rich"]
    assert fit.random_effects["cage"]["bmi"].corr(truth) > 0.95
    variance = fit.hyper.loc["variance_cage[bmi]"]
    assert variance["lower"] < truth.var() < variance["upper"]


def test_the_kinship_factor_suits_the_core():
    for kinship in (KINSHIP, "markers"):
        design = short_fit(X, Y, kinship=kinship, weights=WEIGHTS)._coding.kinship.design
        np.testing.assert_allclose(design @ design.T, KINSHIP, atol=1e-9)
        products = design.T @ (WEIGHTS.to_numpy()[:, None] * design)
        np.testing.assert_allclose(products, np.diag(np.diag(products)), atol=1e-9)
        assert design.shape[1] == 8


def test_relatives_predict_new_samples():
    rng = np.random.default_rng(0)
    family = np.arange(60) % 12
    kinship = pd.DataFrame(np.equal.outer(family, family) + np.eye(60) / 10, X.index, X.index)
    y = pd.Series(3 * rng.normal(size=12)[family] + rng.normal(size=60), X.index, name="y")
    fit = short_fit(None, y[:48], kinship=kinship, weights=WEIGHTS[:48], draws=200)
    nothing = X.iloc[48:, :0]
    related = fit.predict(nothing, kinship=kinship, interval=0.9)
    effects = fit.random_effects["kinship"]
    expected = kinship.iloc[48:, :48] @ np.linalg.solve(kinship.iloc[:48, :48], effects)
    np.testing.assert_allclose(related.mean, expected + fit.intercept["y"])
    for array in (kinship.to_numpy(), kinship.to_numpy()[48:]):
        np.testing.assert_allclose(fit.predict(nothing, kinship=array), related.mean)
    unrelated = fit.predict(nothing, interval=0.9)
    np.testing.assert_allclose(unrelated.mean, fit.intercept["y"])
    assert (unrelated.sd > 1.5 * related.sd).all(axis=None)


def test_marker_kinship_extends_to_new_samples():
    fit = short_fit(X, Y, kinship="markers")
    pd.testing.assert_frame_equal(fit.predict(X[:5]), fit.fitted[:5])
    copied = pickle.loads(pickle.dumps(fit))
    pd.testing.assert_frame_equal(copied.predict(X[:5], kinship=KINSHIP), fit.fitted[:5])
    with pytest.raises(RuntimeError, match="no longer holds the markers"):
        copied.predict(X)


def test_kinship_removes_the_false_loci_of_population_structure():
    rng = np.random.default_rng(0)
    family = np.arange(300) % 15
    markers = rng.binomial(2, rng.beta(1, 1, (15, 400))[family])
    y = markers @ rng.normal(0, 0.07, 400) + 1.2 * markers[:, 7] + rng.normal(size=300)
    y += rng.normal(size=15)[family]
    naive, mixed = (
        short_fit(markers, y, kinship=k, draws=300, tune=100) for k in (None, "markers")
    )
    assert naive.pip[0].drop(7).sum() > 3 * mixed.pip[0].drop(7).sum()
    assert mixed.signals()["predictor"].tolist() == [7]


ASYMMETRIC = KINSHIP + np.triu(np.ones((60, 60)))
REFUSED = {
    "gap in X": ({"X": with_gap(X, "snp2")}, "'snp2' of X.*row 'm4'.*missing_predictors"),
    "empty X": ({"X": X.assign(snp2=np.nan), "missing_predictors": "mean"}, "'snp2'.*no observed"),
    "infinite X": (
        {"X": X.assign(snp2=[np.inf, *[0, 1] * 29, 1]), "missing_predictors": "mean"},
        "'snp2' of X has an infinite",
    ),
    "other remedy": ({"missing_predictors": "drop"}, "missing_predictors must be one of"),
    "empty response": ({"Y": Y.assign(bmi=np.nan)}, "no observed value of 'bmi'"),
    "gap in categories": ({"covariates": with_gap(DIET)}, "'diet'.*missing value in row 'm4'"),
    "numbers as text": (
        {"covariates": X0.astype(str).replace(str(X0.iloc[0, 0]), "?")},
        r"'age'.*mostly numbers.*'\?'",
    ),
    "ids as categories": ({"covariates": X0.assign(name=X.index)}, "'name'.*every row"),
    "negative weight": ({"weights": WEIGHTS - 0.6}, "not negative, but row 'm0'"),
    "gap in weights": ({"weights": with_gap(WEIGHTS)}, "row 'm4' has nan"),
    "no weight": ({"weights": 0 * WEIGHTS}, "0 rows with a response and a weight"),
    "wide weights": ({"weights": Y.abs()}, "weights must have one column"),
    "short weights": ({"weights": np.ones(59)}, "X has 60 rows but weights has 59"),
    "gap in groups": ({"groups": with_gap(DIET)}, "'diet' of groups has a missing value"),
    "one group": ({"groups": 0 * CAGE}, "'cage' of groups has a single level"),
    "a group each": ({"groups": X.index}, "groups has a different label in every row"),
    "two kinships": ({"groups": CAGE.rename("kinship"), "kinship": KINSHIP}, "named 'kinship'"),
    "other word": ({"kinship": "pedigree"}, "kinship must be one of 'markers'"),
    "no markers": ({"X": None, "kinship": "markers"}, "needs columns of X"),
    "oblong": ({"kinship": KINSHIP.iloc[:, :5]}, "kinship must be square"),
    "absent sample": ({"kinship": KINSHIP.iloc[1:, 1:]}, "kinship lacks the sample 'm0'"),
    "small array": ({"kinship": np.eye(5)}, "kinship has 5"),
    "asymmetric": ({"kinship": ASYMMETRIC}, "not symmetric: 'm"),
    "distances": ({"kinship": 5 * (1 - np.eye(60))}, "positive semidefinite"),
    "gap in kinship": ({"kinship": with_gap(KINSHIP, "m5")}, "'m5' of kinship.*row 'm4'"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_data_is_named(case):
    changes, message = REFUSED[case]
    with pytest.raises(ValueError, match=message):
        short_fit(**{"X": X, "Y": Y} | changes)


def test_a_kinship_beyond_the_memory_limit_is_refused():
    with pytest.raises(MemoryError, match="kinship of 60 samples"):
        short_fit(X, Y, kinship="markers", memory_limit=1e5)
