"""What users hand to MetaCovariates, and what they get back."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import expit

import bsur
from bsur import MetaCovariates

pytestmark = pytest.mark.filterwarnings("ignore::bsur.ConvergenceWarning")

P = 60
GENES = pd.Index([f"g{j}" for j in range(P)])
TRAITS = ["hdl", "ldl"]
LISTED = pd.Series(np.arange(P) < 10, GENES, name="listed")


def study(seed, n=200):
    """Six of the ten listed genes act on the first trait, and three of those on the second."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, P)), columns=GENES)
    means = np.c_[X.iloc[:, :6].sum(axis=1), X.iloc[:, :3].sum(axis=1)]
    return X, pd.DataFrame(0.6 * means + rng.normal(size=(n, 2)), columns=TRAITS)


X, Y = study(0)


def fit_with(prior, **options):
    settings = {"slab": (3, 0.5), "draws": 600, "tune": 400, "seed": 1, "cores": 1}
    return bsur.fit(X, Y, selection=prior, **settings | options)


@pytest.mark.parametrize("covariance", ["sparse", "dense", "diagonal"])
@pytest.mark.parametrize("method", ["em", "ep", "bayes"])
def test_a_list_that_separates_perfectly_gets_a_finite_positive_coefficient(method, covariance):
    exact = pd.Series(np.arange(P) < 6, GENES, name="listed")
    fit = fit_with(MetaCovariates(exact, method), covariance=covariance, draws=None, tune=None)
    assert fit.converged
    assert fit.theta.index.tolist() == ["intercept", "listed"]
    assert 0 < fit.theta.loc["listed", "lower"] < fit.theta.loc["listed", "upper"] < 15


def test_the_table_gives_the_implied_probabilities():
    fit = fit_with(MetaCovariates(LISTED))
    intercept, slope = fit.theta["estimate"]
    extremes = fit.theta.loc["listed", ["prob_at_min", "prob_at_max"]]
    assert_allclose(extremes, expit([intercept, intercept + slope]))
    assert_allclose(fit.prior_pip.loc[["g59", "g0"], "ldl"], extremes)
    assert_frame_equal(pickle.loads(pickle.dumps(fit)).theta, fit.theta)


def test_blocks_get_their_mean_inclusion_as_prior():
    blocks = pd.Series(np.tile(["a", "b", "c"], P // 3), GENES)
    blocks[:4] = "a"
    fit = fit_with(MetaCovariates(blocks.rename("block"), theta_sd=30), tune=3000)
    assert fit.theta.index.tolist() == ["intercept", "block[b]", "block[c]"]
    prior, posterior = (t.mean(axis=1).groupby(blocks).mean() for t in (fit.prior_pip, fit.pip))
    assert_allclose(prior, posterior, atol=0.01)


def test_values_are_matched_by_name():
    cells = pd.DataFrame(np.random.default_rng(0).normal(size=(P, 2)), GENES, TRAITS)
    plain = fit_with(MetaCovariates({"listed": LISTED.to_numpy(), "near": cells.to_numpy()}))
    extra = pd.concat([LISTED[::-1], pd.Series({"other": True})])
    shuffled = fit_with(MetaCovariates({"listed": extra, "near": cells.iloc[::-1, ::-1]}))
    assert_frame_equal(shuffled.theta, plain.theta)


def test_cells_may_be_categorical():
    place = pd.DataFrame("trans", GENES, TRAITS)
    place.iloc[:7, 0] = place.iloc[:4, 1] = "cis"
    fit = fit_with(MetaCovariates({"place": place}))
    assert fit.theta.loc["place[trans]", "upper"] < 0
    assert ((fit.prior_pip > 0.3) == (place == "cis")).all(axis=None)


def test_units_change_only_the_units_of_theta():
    plain = fit_with(MetaCovariates(LISTED), tune=3000)
    other = fit_with(MetaCovariates(1e6 * LISTED + 1e12), tune=3000)
    assert_allclose(1e6 * other.theta.iloc[1, :2], plain.theta.iloc[1, :2], rtol=0.15)
    assert_allclose(other.prior_pip, plain.prior_pip, atol=0.03)


def test_an_earlier_fit_transfers_cell_by_cell_or_by_predictor():
    earlier = bsur.fit(*study(1), seed=1, cores=1)
    fit = fit_with(MetaCovariates(earlier))
    assert fit.theta.loc["pip", "lower"] > 0
    assert fit.prior_pip.loc["g5", "hdl"] > 5 * fit.prior_pip.loc["g5", "ldl"]
    assert_frame_equal(fit_with(MetaCovariates(earlier.pip)).prior_pip, fit.prior_pip)
    other = bsur.fit(X, Y["hdl"].rename("bmi"), selection=MetaCovariates(earlier), seed=1, cores=1)
    assert other.prior_pip.loc["g5", "bmi"] > 5 * other.prior_pip.loc["g50", "bmi"]


def test_an_estimate_can_be_reused_by_name():
    first = fit_with(MetaCovariates(LISTED, response_intercepts=True))
    assert first.theta.index.tolist() == ["intercept[hdl]", "intercept[ldl]", "listed"]
    theta = first.theta["estimate"][::-1]
    again = fit_with(MetaCovariates(LISTED, theta=theta, response_intercepts=True))
    assert_frame_equal(again.prior_pip, first.prior_pip)
    assert_allclose(again.pip, first.pip, atol=0.05)


@pytest.mark.parametrize("theta_sd", [None, 2, 1e6])
@pytest.mark.parametrize("method", ["em", "ep", "bayes"])
def test_constant_and_collinear_columns_give_finite_answers(method, theta_sd):
    values = pd.DataFrame({"a": LISTED, "b": ~LISTED, "c": 3.0, "d": 0.0, "e": "same"})
    fit = fit_with(MetaCovariates(values, method, theta_sd))
    assert np.isfinite(fit.theta[["estimate", "std_error"]]).all(axis=None)
    assert (fit.pip["hdl"][:6] > 0.9).all()
    assert fit.prior_pip.loc["g0", "hdl"] > fit.prior_pip.loc["g59", "hdl"]


def test_copies_that_compete_for_one_effect_do_not_derail_the_estimate():
    copies = np.c_[np.repeat(X.iloc[:, :1], 40, axis=1), X.iloc[:, 6:]]
    prior = MetaCovariates(np.arange(copies.shape[1]) < 40)
    fit = bsur.fit(copies, Y["ldl"], selection=prior, slab=(30, 15), seed=1, cores=1)
    assert fit.converged
    assert fit.pip[:40].sum().item() < 6


def test_theta_stays_fixed_when_a_fit_is_extended():
    fit = fit_with(MetaCovariates(LISTED))
    before = fit.theta["estimate"]
    assert fit.extend(200).theta["estimate"].equals(before)


@pytest.mark.parametrize("method", ["em", "ep"])
def test_a_fit_without_warm_up_says_that_theta_is_unsettled(method):
    with pytest.warns(bsur.ConvergenceWarning, match="estimate of theta"):
        assert not fit_with(MetaCovariates(LISTED, method), tune=0).converged


def test_other_priors_have_no_theta():
    with pytest.raises(AttributeError, match="MetaCovariates"):
        _ = fit_with(bsur.Hotspot()).theta


def with_gap(value):
    return LISTED.astype(float).mask(GENES == "g7", value)


@pytest.mark.parametrize(
    ("prior", "error", "message"),
    [
        (MetaCovariates(np.ones(P - 1)), ValueError, "59 predictors where the model has 60"),
        (MetaCovariates(LISTED[1:]), ValueError, "lacks the predictor 'g0'"),
        (MetaCovariates(with_gap(np.nan)), ValueError, "'listed'.*missing value.*'g7'"),
        (MetaCovariates(with_gap(np.inf)), ValueError, "'listed'.*beyond.*'g7'"),
        (MetaCovariates({"d": np.c_[LISTED, with_gap(np.nan)]}), ValueError, "'g7'.*'ldl'"),
        (MetaCovariates({"d": np.ones((P, 3))}), ValueError, "3 responses"),
        (MetaCovariates({"intercept": LISTED}), ValueError, "repeat"),
        (MetaCovariates(GENES.to_series()), ValueError, "different label in every row"),
        (MetaCovariates(None), TypeError, "values"),
        (MetaCovariates(3), TypeError, "values"),
        (MetaCovariates(LISTED, "newton"), ValueError, "method"),
        (MetaCovariates(LISTED, theta_sd=0), ValueError, "theta_sd must be positive"),
        (MetaCovariates(LISTED, theta=[1]), ValueError, "theta has 1 term"),
        (MetaCovariates(LISTED, theta=[1, np.nan]), ValueError, "theta must be finite"),
        (MetaCovariates(LISTED, "ep", theta=[0, 1]), ValueError, "not both"),
        (MetaCovariates(LISTED, "em", hotspots=True), ValueError, "use the method 'bayes'"),
        (MetaCovariates(LISTED, pi=(1, 1)), ValueError, "needs hotspots"),
    ],
)
def test_bad_input_is_refused_by_name(prior, error, message):
    with pytest.raises(error, match=message):
        fit_with(prior)


def test_there_must_be_predictors():
    with pytest.raises(ValueError, match="needs candidate predictors"):
        bsur.fit(None, Y, selection=MetaCovariates([]))
