"""A design per equation, formulas, and restrictions that are imposed or tested."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from wrapper_cases import assert_same_fit, short_fit

import bsur
from bsur._model.restrictions import parse_restrictions
from bsur._tables.labels import Labels

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(RNG.uniform(1, 3, (120, 3)), columns=["p", "q", "income"])
DATA["region"] = ["north", "south", "west"] * 40
X = pd.DataFrame(RNG.normal(size=(120, 4))).add_prefix("x")
Y = pd.DataFrame(0.3 * (RNG.normal(size=(120, 2)) + RNG.normal(size=(120, 1))), columns=["a", "b"])
Y["a"] += 1 + 2 * DATA["p"] + DATA["income"]
Y["b"] += DATA["q"] + DATA["income"] + X["x2"]
DESIGNS = {"a": DATA[["p", "income"]], "b": DATA[["q", "income"]]}


@pytest.fixture(scope="module")
def fit():
    return short_fit(X, Y, DESIGNS, draws=1000)


def test_each_equation_has_its_own_terms_beside_the_candidates(fit):
    assert fit.covariate_coef.index.tolist() == ["p", "income", "q"]
    np.testing.assert_allclose(fit.covariate_coef, [[2, 0], [1, 1], [0, 1]], atol=0.15)
    assert fit.covariate_coef.loc["q", "a"] == fit.covariate_coef.loc["p", "b"] == 0
    assert len(fit.coef_table(kind="covariate")) == 4
    assert fit.signals()[["predictor", "response"]].to_numpy().tolist() == [["x2", "b"]]
    for covariates in (DESIGNS, DATA):
        pd.testing.assert_frame_equal(fit.predict(X, covariates), fit.fitted)
    with pytest.raises(ValueError, match="covariates is needed for the equation of 'b'"):
        fit.predict(X, {"a": DATA})


def test_one_name_may_have_other_values_in_each_equation(fit):
    own = {k: table.set_axis(["price", "income"], axis=1) for k, table in DESIGNS.items()}
    named = short_fit(X, Y, own, draws=1000)
    assert_same_fit(named, fit)
    expected = [fit.covariate_coef.loc["p", "a"], fit.covariate_coef.loc["q", "b"]]
    assert named.covariate_coef.loc["price"].tolist() == expected
    pd.testing.assert_frame_equal(named.predict(X, own), fit.fitted)
    tied = short_fit(X, Y, own, restrictions="price[a] = 2 * price[b]").covariate_coef
    assert tied.loc["price", "a"] == pytest.approx(2 * tied.loc["price", "b"])


@pytest.mark.parametrize(
    "formula",
    [
        ["a ~ p + income", "`b` ~ q + income"],
        {"b": "q + income", "a": "~ p + income"},
    ],
)
def test_formulas_give_the_fit_of_their_tables(fit, formula):
    assert_same_fit(short_fit(X, Y, DATA.assign(unused=np.nan), formula=formula, draws=1000), fit)


def test_a_formula_codes_new_rows_as_the_fitted_ones():
    fit = short_fit(None, Y, DATA, formula="center(p) * region + log(income)")
    assert {"center(p):region[T.west]", "log(income)"} <= set(fit.covariate_coef.index)
    west = DATA["region"] == "west"
    copied = pickle.loads(pickle.dumps(fit))
    pd.testing.assert_frame_equal(copied.predict(None, DATA[west]), fit.fitted[west])
    with pytest.raises(ValueError, match=r"not fitted with: \{'east'\}"):
        fit.predict(None, DATA.assign(region="east"))
    with pytest.raises(ValueError, match="covariates lacks the covariate 'income'"):
        fit.predict(None, DATA.drop(columns="income"))


@pytest.mark.parametrize(
    "term",
    [
        "I(p - p.mean())",
        "I(p / np.std(p))",
        "I(p / p.max())",
        "I(p == p.max())",
        "C(p > p.median())",
        "p.rank()",
        "p.cumsum()",
        "p.shift(fill_value=0)",
        "np.arange(len(p))",
        "np.minimum(p, p.quantile(0.95))",
        "center(p - p.min())",
        "I(p - p.groupby(region).transform('mean'))",
        "I(region.astype('category').cat.codes)",
    ],
)
def test_a_term_that_depends_on_other_rows_is_refused_for_new_ones(term, tmp_path):
    fit = short_fit(None, Y, DATA, formula=f"log(q) + {term}")
    fit.save(tmp_path / "fit")
    for version in (fit, bsur.load(tmp_path / "fit", trusted=True)):
        pd.testing.assert_frame_equal(version.predict(None, DATA), fit.fitted)
        for rows in (DATA[5:6], DATA[DATA["region"] == "west"]):
            with pytest.raises(ValueError, match=r"depends on the other rows.*center\(\) or scale"):
                version.predict(None, rows)


def test_a_dependence_that_only_new_rows_show_is_refused():
    fit = short_fit(None, Y, DATA, formula="log(q) + np.minimum(p, 2 * p.median())")
    with pytest.raises(ValueError, match=r"the term 'np.minimum.* depends on the other rows"):
        fit.predict(None, DATA[:1].assign(p=10))


def test_rows_without_responses_are_not_centred_on_their_own_mean():
    unseen = DATA["p"] > 2.8
    fit = short_fit(None, Y.mask(unseen, axis=0), DATA, formula="I(p - p.mean())")
    assert fit.fitted["a"].isna().equals(unseen.rename("a"))


def test_terms_of_one_row_do_not_depend_on_the_types_or_levels_of_new_rows():
    dose = pd.Categorical(["low", "mid", "high", "mid"] * 30, ["low", "mid", "high"], ordered=True)
    data = DATA.assign(dose=dose, old=DATA["q"] > 2, p=DATA["p"].astype("float32"))
    formula = "log(p) + old + I(dose > 'mid') + I(dose.cat.codes) + cr(income, df=3):region"
    fit = short_fit(None, Y, data, formula=formula)
    high = data["dose"] == "high"
    for rows in (data[high], data[high].astype({"dose": str, "old": int, "p": float})):
        pd.testing.assert_frame_equal(fit.predict(None, rows), fit.fitted[high])


def test_a_formula_without_an_intercept_goes_through_the_origin():
    fit = short_fit(None, Y, DATA, formula="a ~ 0 + p", covariance="diagonal", draws=500)
    assert fit.intercept["a"] == 0
    assert fit.intercept["b"] == pytest.approx(Y["b"].mean(), abs=0.05)
    slope = DATA["p"] @ Y["a"] / (DATA["p"] @ DATA["p"])
    assert fit.covariate_coef.loc["p"].tolist() == pytest.approx([slope, 0], abs=0.01)
    assert fit.coef_table(kind="intercept")["response"].tolist() == ["b"]


def test_imposed_restrictions_hold_in_every_draw():
    texts = ["income[a] = income[b] = 1", "p[a] = 2*q[b] + 0.1", "intercept[b] = 0"]
    fit = short_fit(X, Y, DESIGNS, restrictions=texts)
    fixed = fit._posterior.draws.all_fixed
    np.testing.assert_allclose(fixed[:, :, 2], 1)
    np.testing.assert_allclose(fixed[:, 0, 1], 2 * fixed[:, 1, 3] + 0.1)
    np.testing.assert_allclose(fixed[:, 1, 0], 0, atol=1e-9)
    table = fit.test([*texts, "income[a] = 3"])
    assert table["prob_zero"].tolist() == [1, 1, 1, 1, 0, 0]
    assert table["mean"].iloc[4] == pytest.approx(-2)


def test_tail_probabilities_are_those_of_least_squares():
    design = np.c_[np.ones(120), DATA[["p", "income", "q"]]]
    estimate, (squares,), *_ = np.linalg.lstsq(design, Y["a"], rcond=None)
    covariance = (squares / 116 * np.linalg.inv(design.T @ design))[1:3, 1:3]
    gaps = np.array([1.2, -0.7]) * np.sqrt(np.diag(covariance))
    p, income = estimate[1:3] - gaps
    fit = short_fit(None, Y["a"], DATA[["p", "income", "q"]], draws=1100)
    table = fit.test([f"p = {p}", f"income = {income}"])
    np.testing.assert_allclose(table["mean"][:2], gaps, atol=0.006)
    joint = stats.f.sf(gaps @ np.linalg.solve(covariance, gaps) / 2, 2, 116)
    expected = [*2 * stats.t.sf([1.2, 0.7], 116), joint]
    np.testing.assert_allclose(table["tail_prob"], expected, atol=0.05)
    redundant = fit.test([f"p = {p}", f"income = {income}", f"p + income = {p} + {income}"])
    assert redundant.loc["jointly", "tail_prob"] == table.loc["jointly", "tail_prob"]


def test_candidates_may_be_tested(fit):
    table = fit.test(["x2[b] = income[b]", "x0[a] = 0", "x2[b] = 0"])
    gap = fit.coef.loc["x2", "b"] - fit.covariate_coef.loc["income", "b"]
    assert table["mean"].iloc[0] == pytest.approx(gap, abs=0.01)
    assert table["prob_zero"].iloc[1] == pytest.approx(1 - fit.pip.loc["x0", "a"], abs=0.03)
    assert table["tail_prob"].tolist()[1:] == pytest.approx([1, 0, 0], abs=0.002)


AWKWARD = ["a", "a-b", "log(a + 1)", "sex[m]", "my x", 7, "intercept", "k=2"]
LABELS = Labels(pd.Index([]), pd.Index(["y", "z [mg]"]), pd.Index(AWKWARD))


@pytest.mark.parametrize(
    ("text", "weights", "value"),
    [
        ("a[y] = 2*a[z [mg]] + 1", {(1, 0): 1, (1, 1): -2}, 1),
        ("-(a[y] - 3) / 2 == 1e-1", {(1, 0): -0.5}, -1.4),
        ("a-b[y]-a[ y ]=0", {(2, 0): 1, (1, 0): -1}, 0),
        ("log(a + 1)[y] + sex[m][y] * 2 = my x[y]", {(3, 0): 1, (4, 0): 2, (5, 0): -1}, 0),
        ("7 * 7[y] = 7", {(6, 0): 7}, 7),
        ("intercept[y] = `intercept`[y] + k=2[y]", {(0, 0): 1, (7, 0): -1, (8, 0): -1}, 0),
    ],
)
def test_the_grammar(text, weights, value):
    (found,) = parse_restrictions(text, LABELS)
    assert {(key.term, key.response): w for key, w in found.weights.items()} == weights
    assert found.value == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p[a]", "no '='"),
        ("p[a] > 0", "expected .* at '> 0'"),
        ("p[a] = ", "a term is missing"),
        ("price[a] = 0", "no term 'price'"),
        ("p[c] = 0", "no response 'c'"),
        ("p[a = 0", r"'\[' is not closed"),
        ("p = 0", r"'p' needs its response"),
        ("p[a] * q[b] = 1", "not linear"),
        ("p[a] / 0 = 1", "divides by 0"),
        ("p[a] = 1e999", "too large"),
        ("p[a] = p[a] + 1", "restricts no coefficient"),
        ("q[a] = 0", "'q' is not in the equation of 'a'"),
        ("x0[a] = 0", "'x0' is a candidate"),
        (["p[a] = 1", "p[a] = 2"], "restriction 2 cannot hold"),
    ],
)
def test_bad_restrictions_are_explained(text, message):
    with pytest.raises(ValueError, match=message):
        short_fit(X, Y, DESIGNS, restrictions=text)


@pytest.mark.parametrize(
    ("covariates", "formula", "message"),
    [
        ({"c": DATA}, None, "covariates refers to an unknown response, 'c'"),
        ({"a": DATA[:5]}, None, r"covariates\['a'\] has 5"),
        (DATA, "c ~ p", "formula refers to an unknown response, 'c'"),
        (DATA, ["a ~ p", "q"], "'q' names no response"),
        (DATA, ["a ~ p", "a ~ q"], "formulas repeat: 'a'"),
        (DATA, {"a": "b ~ p"}, "formula for 'a' is about 'b'"),
        (DATA, "p +", "the formula 'p \\+' fails"),
        (DATA, "p | q", "single right-hand side"),
        (DATA, "price", "`price` is not present"),
        (None, "p", "`p` is not present"),
        (DATA, "log(p - 2)", r"'log\(p - 2\)' of covariates has a missing value in row"),
        (
            DATA.mask(DATA == "west"),
            "region",
            "'region' of covariates has a missing value in row 2",
        ),
        (DATA.assign(p=DATA["p"].drop(5)), "center(p)", "'p' .* missing value in row 5"),
    ],
)
def test_bad_designs_are_explained(covariates, formula, message):
    with pytest.raises(ValueError, match=message):
        short_fit(X, Y, covariates, formula=formula)
