"""Extreme shapes, scales and data end in a right answer or a clear error, under every model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from oracles.posterior import Posterior
from sampler_cases import MODEL
from wrapper_cases import short_fit

import bsur

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::bsur.SizeCapWarning", "ignore:.*unreliable"
)

# The options of each model, for n samples and p predictors.
MODELS = {
    "default": lambda n, p: {},
    "dense": lambda n, p: {"selection": bsur.BetaBernoulli(), "covariance": "dense"},
    "diagonal": lambda n, p: {"selection": bsur.Bernoulli(0.2), "covariance": "diagonal"},
    "network": lambda n, p: {"selection": bsur.MRF([]), "covariance": bsur.Network()},
    "meta": lambda n, p: {"selection": bsur.MetaCovariates(np.arange(p))} if p > 1 else {},
    "gaps": lambda n, p: {},
    "weights": lambda n, p: {"weights": np.geomspace(0.1, 10, n)},
    "groups": lambda n, p: {"groups": np.arange(n) % 2},
    "kinship": lambda n, p: {"kinship": "markers"},
    "streamed": lambda n, p: {"layout": bsur.Layout(stream=True)},
}
FORMS = [
    np.ascontiguousarray,
    np.asfortranarray,
    pd.DataFrame,
    lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    lambda a: a.astype(">f8"),
    lambda a: a.astype(np.longdouble),
]
REFUSALS = "too few samples|is constant|is also a predictor|is a copy|linear combination|that vary"

models = st.sampled_from(list(MODELS))
seeds = st.integers(0, 1000)
# About 1e150 either way. Powers of two change no digit, so the draws must stay the same.
units = st.sampled_from([2.0**-498, 1.0, 2.0**498])


def examples(count):
    return settings(derandomize=True, database=None, deadline=None, max_examples=count)


def arguments(model, X, Y):
    if model == "gaps":
        Y = Y.copy()
        for k in range(Y.shape[1]):
            Y[k + 3 :: 7, k] = np.nan
    return {"X": X, "Y": Y} | MODELS[model](*X.shape)


def simulate(seed, noise=1.0, n=60, correlation=0.3):
    """X, Y and their coefficients: one effect is shared, and each response has one of its own."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6))
    coef = np.vstack([np.ones(3), np.diag([1, -1.5, 2]), np.zeros((2, 3))])
    errors = rng.normal(size=(n, 4))
    errors = np.sqrt(correlation) * errors[:, :1] + np.sqrt(1 - correlation) * errors[:, 1:]
    return X, X @ coef + noise * errors, coef


def least_squares(X, y):
    """The slopes and their standard errors."""
    design = np.c_[X, np.ones(len(X))]
    coef, squares = np.linalg.lstsq(design, y, rcond=None)[:2]
    variances = np.diag(np.linalg.inv(design.T @ design)) / (len(X) - design.shape[1])
    return coef[:-1], np.sqrt(np.multiply.outer(variances, squares.squeeze()))[:-1]


def findings(fit, X, path, x_unit=1.0, y_unit=1.0):
    """What a user would look at, with the units taken out."""
    slope_unit = np.ones(fit.coef.shape) * y_unit / np.reshape(x_unit, (-1, 1))
    fit.save(path)
    assert bsur.load(path).summary() == fit.summary()
    assert not {"nan", "inf"} & set(fit.summary().lower().split())
    table = fit.coef_table()
    assert np.isfinite(table[["mean", "sd", "lower", "upper", "lfsr"]]).all(axis=None)
    assert np.isfinite(fit.hyper[["mean", "sd"]]).all(axis=None)
    slopes = table.loc[table["kind"] == "predictor", ["lower", "upper", "sd_if_in"]].fillna(0)
    prediction = fit.predict(X, interval=0.9)
    found = {
        "pip": fit.pip,
        "edges": fit.edge_prob,
        "coef": fit.coef / slope_unit,
        "coef_sd": fit.coef_sd / slope_unit,
        "slopes": slopes / slope_unit.T.reshape(-1, 1),
        "covariance": fit.covariance / np.outer(y_unit, y_unit),
        "sets": fit.credible_sets()[["prob", "purity"]],
        "lower": prediction.lower / y_unit,
        "imputed": fit.impute().sd / y_unit,
        "r_squared": fit.system_r_squared,
        "loo": fit.loo(50).parameters,
    }
    for name, values in found.items():
        assert np.isfinite(np.asarray(values, float)).all(), name
    return found


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("extremes") / "fit.bsur"


@examples(40)
@given(
    models,
    st.sampled_from([3, 4, 8]),
    st.sampled_from([0, 1, 30]),
    st.sampled_from([1, 2, 5]),
    st.sampled_from([0.1, 0.4]),
    seeds,
)
def test_tiny_studies_give_finite_findings(path, model, n, p, s, frequency, seed):
    rng = np.random.default_rng(seed)
    X, Y = rng.binomial(2, frequency, (n, p)).astype(np.int8), rng.normal(size=(n, s))
    try:
        fit = short_fit(**arguments(model, X, Y))
    except ValueError as error:
        refusal = error
    else:
        findings(fit, X, path, np.ones(p), np.ones(s))
        return
    with pytest.raises(ValueError, match=REFUSALS):
        raise refusal


@pytest.mark.parametrize("model", ["dense", "diagonal", "streamed"])
def test_a_handful_of_samples_that_chance_fits_exactly_is_not_refused(model):
    rng = np.random.default_rng(0)
    X, Y = rng.binomial(2, 0.3, (4, 40)), rng.normal(size=(4, 3))
    fit = bsur.fit(**arguments(model, X, Y), draws=2000, tune=200, seed=1)
    assert (fit.coef_sd < 10).all(axis=None)


@pytest.mark.parametrize("model", MODELS)
@examples(2)
@example([2.0**-498] * 6, [2.0**498, 1.0, 2.0**-498], FORMS[3])
@given(st.tuples(*[units] * 6), st.tuples(*[units] * 3), st.sampled_from(FORMS))
def test_findings_depend_on_neither_units_nor_layout(path, model, x_unit, y_unit, form):
    X, Y, _ = simulate(0)
    expected = findings(short_fit(**arguments(model, X, Y)), X, path, np.ones(6), np.ones(3))
    scaled = arguments(model, X * x_unit, Y * y_unit)
    scaled |= {name: form(scaled[name]) for name in ("X", "Y")}
    found = findings(short_fit(**scaled), scaled["X"], path, np.array(x_unit), np.array(y_unit))
    for name, values in found.items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-5, atol=1e-8, err_msg=name)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_the_variance_of_a_random_effect_follows_the_units(unit):
    X, Y, _ = simulate(0)
    plain, scaled = (short_fit(**arguments("groups", X, y)).hyper for y in (Y, Y * unit))
    name = "variance_group[0]"
    np.testing.assert_allclose(scaled.loc[name] / unit**2, plain.loc[name], rtol=0.01)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_kinship_from_markers_does_not_depend_on_their_units(unit):
    X, Y, _ = simulate(0)
    plain, scaled = (short_fit(x, Y, kinship="markers", draws=1000) for x in (X, X * unit))
    np.testing.assert_allclose(scaled.predict(X * unit), plain.predict(X), atol=0.3)


@pytest.mark.parametrize("method", [short_fit, bsur.block_l0])
@pytest.mark.parametrize(
    ("x_unit", "y_unit", "message"),
    [
        (1e-305, 1, "X column 0 varies by only"),
        (1e-200, 1e150, "coefficient of X column 0 is too large"),
        (1e200, 1e-150, "coefficient of X column 0 is too small"),
        (1, 1e200, "its variance cannot be represented"),
    ],
)
def test_units_past_the_range_of_numbers_are_refused(method, x_unit, y_unit, message):
    X, Y, _ = simulate(0)
    with pytest.raises(ValueError, match=message):
        method(X * x_unit, Y[:, 0] * y_unit)


@pytest.mark.parametrize("restrictions", [None, "age[0] = age[1]"])
def test_covariates_follow_their_units_or_are_refused(restrictions):
    X, Y, _ = simulate(0)

    def slope(unit, y_unit):
        age = pd.DataFrame({"age": X[:, 0] * unit})
        fit = short_fit(X[:, 1:], Y * y_unit, age, restrictions=restrictions)
        return fit.test("age[0] = 0").iloc[0][["mean", "sd", "lower"]] * unit / y_unit

    for unit in (2.0**-498, 2.0**498):
        np.testing.assert_allclose(slope(unit, 1 / unit), slope(1, 1), rtol=1e-5)
    for unit, y_unit in ((1e-200, 1e150), (1e-310, 1)):
        with pytest.raises(ValueError, match=r"covariates column 'age' is too large"):
            slope(unit, y_unit)


@pytest.mark.parametrize("model", ["default", "dense", "network", "weights", "streamed"])
@examples(4)
@given(st.sampled_from([1e-2, 1e-4]), seeds)
def test_near_perfect_fits_find_the_least_squares(model, noise, seed):
    X, Y, coef = simulate(seed, noise)
    fit = bsur.fit(**arguments(model, X, Y), draws=300, tune=300, seed=1)
    assert (fit.pip.to_numpy()[coef != 0] > 0.99).all()
    for k in range(3):
        slopes, errors = least_squares(X[:, [0, k + 1]], Y[:, k])
        assert (np.abs(fit.coef[k][[0, k + 1]] - slopes) < 5 * errors).all()
    if model != "weights":
        np.testing.assert_allclose(np.diag(fit.covariance) ** 0.5, noise, rtol=0.35)


@pytest.mark.parametrize("model", ["default", "dense", "gaps"])
def test_responses_without_noise_give_their_coefficients(path, model):
    X, Y, coef = simulate(0, noise=0)
    fit = bsur.fit(**arguments(model, X, Y), draws=300, tune=300, seed=1)
    np.testing.assert_allclose(
        findings(fit, X, path, np.ones(6), np.ones(3))["coef"], coef, atol=1e-5
    )


@pytest.mark.parametrize("model", ["default", "dense", "gaps"])
@examples(3)
@given(seeds)
def test_an_effect_on_all_but_identical_responses_has_the_error_of_least_squares(model, seed):
    """The same predictors act on all responses, so their correlation adds no precision."""
    X, Y, coef = simulate(seed, n=300, correlation=0.9999)
    Y -= X[:, 1:] @ coef[1:]
    fit = bsur.fit(**arguments(model, X, Y), draws=400, tune=300, seed=1)
    slopes, errors = least_squares(X[:, :1], Y)
    np.testing.assert_allclose(fit.coef_sd[:1], errors, rtol=0.1)
    np.testing.assert_allclose(fit.coef[:1], slopes, atol=0.6 * errors.max())


def test_a_network_reaches_a_clique_of_all_but_identical_responses():
    rng = np.random.default_rng(0)
    Y = rng.normal(size=(200, 1)) + 1e-3 * rng.normal(size=(200, 8))
    fit = bsur.fit(None, Y, covariance=bsur.Network(), draws=500, tune=200, seed=1)
    contrasts = np.eye(8)[1:] - np.eye(8)[:-1]
    assert np.diag(contrasts @ fit.covariance.to_numpy() @ contrasts.T).max() < 20 * 2e-6


@examples(5)
@given(seeds)
def test_a_network_refuses_what_it_cannot_resolve(seed):
    rng = np.random.default_rng(seed)
    Y = rng.normal(size=(60, 1)) + 3e-6 * rng.normal(size=(60, 3))
    with pytest.raises(ValueError, match=r"Y column \d are so nearly a linear combination"):
        bsur.fit(None, Y, covariance=bsur.Network(), draws=500, tune=200, seed=1)


def hard_data(kind):
    rng = np.random.default_rng(3)
    n = 3 if kind == "three samples" else 25
    X = rng.normal(size=(n, 3))
    Y = rng.normal(size=(n, 2)) + 0.5 * rng.normal(size=(n, 1)) + 0.6 * X[:, :1]
    if kind == "three samples":
        X = X[:, :1]
    elif kind == "one carrier":
        X[:, 1] = X[:, 2] = np.arange(n) == 0
        Y[0, 0] += 4
    elif kind == "close predictors":
        X[:, 1] = X[:, 0] + 0.014 * X[:, 1]
    elif kind == "close responses":
        Y[:, 1] = Y[:, 0] + 0.014 * Y[:, 1]
    elif kind == "outlying response":
        Y[0, 0] += 1000
    elif kind == "outlying predictor":
        X[0, 0] += 1000
    return X, Y


@pytest.mark.parametrize(
    "kind",
    [
        *("three samples", "one carrier", "close predictors", "close responses"),
        *("outlying response", "outlying predictor"),
    ],
)
def test_hard_data_give_the_exact_posterior(kind):
    X, Y = hard_data(kind)
    oracle = Posterior(X, Y, **MODEL, standardize=True, count=60_000)
    assert oracle.effective_size > 2000
    coef = oracle.draws["coef"]
    x, y = X - X.mean(axis=0), Y - Y.mean(axis=0)
    options = MODEL | {"tolerance": 0.005, "seed": 1}
    for fit in (
        bsur.fit(X, Y, **options),
        bsur.fit_summary(x.T @ x, x.T @ y, y.T @ y, len(x), **options),
    ):
        assert fit.converged
        np.testing.assert_allclose(fit.pip, oracle.mean(coef != 0), atol=0.03)
        np.testing.assert_allclose(fit.edge_prob, oracle.mean(oracle.draws["edges"]), atol=0.03)
        assert (np.abs(fit.coef - oracle.mean(coef)) < 0.1 * oracle.sd(coef)).all(axis=None)


def test_a_sum_of_squares_that_was_rounded_to_zero_is_refused():
    X, Y, _ = simulate(0)
    x, y = (X - X.mean(axis=0)) * 1e-200, Y - Y.mean(axis=0)
    with pytest.raises(ValueError, match="predictor 0 has a sum of squares of 0"):
        bsur.fit_summary(x.T @ x, x.T @ y, y.T @ y, len(x))


@examples(30)
@given(units, units, st.sampled_from([1e-9, 1e-4, 0.1]), st.sampled_from(FORMS), seeds)
def test_block_l0_gives_the_least_squares_in_any_units(x_unit, y_unit, noise, form, seed):
    X, Y, _ = simulate(seed, noise)
    X[:, 5] = np.arange(len(X)) == 0
    y = Y[:, 0] + 1000 * noise * X[:, 5]
    best = bsur.block_l0(form(X * x_unit), y * y_unit, seed=1)
    assert best.support[[0, 1]].all()
    assert best.support[5] or best.perfect_fit
    slopes, _ = least_squares(X[:, best.support], y)
    np.testing.assert_allclose(best.coef[best.support] * x_unit / y_unit, slopes, atol=1e-9)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@examples(3)
@given(units, units, seeds)
def test_treatment_effects_follow_the_units(family, d_unit, x_unit, seed):
    X, Y, _ = simulate(seed, noise=2)
    X[:, 5] = np.arange(len(X)) == 0
    y = {"gaussian": Y[:, 0], "binomial": Y[:, 0] > 0, "poisson": np.abs(Y[:, 0]).round()}[family]
    plain, scaled = (
        bsur.treatment_effects(y, X[:, 0] * d, X[:, 1:] * x, family=family, seed=1, draws=100).table
        for d, x in ((1, 1), (d_unit, x_unit))
    )
    assert np.isfinite(plain).all(axis=None)
    np.testing.assert_allclose(scaled * ([d_unit] * 4 + [1]), plain, rtol=1e-6)


@examples(4)
@given(st.sampled_from([1e-2, 1e-4]), seeds)
def test_a_treatment_effect_in_a_near_perfect_fit_is_that_of_least_squares(noise, seed):
    X, Y, _ = simulate(seed, noise)
    effect = bsur.treatment_effects(Y[:, 0], X[:, 0], X[:, 1:], seed=1).table.iloc[0]
    slopes, errors = least_squares(X[:, :2], Y[:, 0])
    assert effect["estimate"] == pytest.approx(slopes[0], abs=errors[0])
    assert effect["sd"] == pytest.approx(errors[0], rel=0.2)
