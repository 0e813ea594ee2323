"""Predictions, imputations and scores, against plain formulas, refits and simulated truth."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sampler_cases import kept_draws
from scipy import special, stats
from wrapper_cases import short_fit, study

import bsur
from bsur._prediction import conditioning, intervals, predictive
from bsur._prediction.pareto import smoothed

X, FULL, X0 = study(50)
RNG = np.random.default_rng(1)
CAGE = pd.Series(np.arange(50) % 5, X.index, name="cage").map("c{}".format)
WEIGHTS = pd.Series(RNG.uniform(0.5, 2, 50), X.index)
FULL = FULL + RNG.normal(size=(5, 3))[np.arange(50) % 5]
Y = FULL.mask(RNG.random(FULL.shape) < 0.2)
Y.iloc[7] = np.nan


@pytest.fixture(scope="module")
def fit():
    return short_fit(X, Y, X0, weights=WEIGHTS, groups=CAGE, draws=50)


def normal_of_row(fit, i, known_cage=True):
    """The mean and covariance of a row's responses in each draw, written out plainly."""
    posterior, draws = fit._posterior, fit._posterior.draws
    variances = np.array([t.draws for t in posterior.traces if t.name == "variance_cage"]).T
    coef, covariances = kept_draws(fit)["coef"], np.linalg.inv(kept_draws(fit)["precision"])
    for d in range(len(draws)):
        mean = X.iloc[i] @ coef[d] + draws.all_fixed[d] @ np.r_[1, X0.iloc[i]]
        covariance = covariances[d] / WEIGHTS.iloc[i]
        if known_cage:
            yield mean + draws.all_random[d, :, i % 5], covariance
        else:
            yield mean, covariance + np.diag(variances[d])


@pytest.mark.parametrize("known_cage", [True, False])
@pytest.mark.parametrize("tile", [64, 1 << 21])
def test_gaps_and_densities_follow_the_conditional_normal(fit, monkeypatch, known_cage, tile):
    monkeypatch.setattr(predictive, "_TILE", tile)
    monkeypatch.setattr(predictive, "_ROWS", 2)
    rows = {"weights": WEIGHTS, "groups": CAGE if known_cage else None}
    found = fit.predict(X, X0, given=Y, interval=0.8, **rows)
    density = fit.log_likelihood(X, Y, X0, **rows)
    partial = np.flatnonzero(Y.isna().sum(axis=1).isin([1, 2]))
    for i in partial[:6]:
        y = Y.iloc[i].to_numpy()
        seen, gaps = ~np.isnan(y), np.isnan(y)
        means, variances, densities = [], [], []
        for mean, covariance in normal_of_row(fit, i, known_cage):
            inner, across = covariance[np.ix_(seen, seen)], covariance[np.ix_(seen, gaps)]
            slope = np.linalg.solve(inner, across)
            means.append(mean[gaps] + (y - mean)[seen] @ slope)
            variances.append(np.diag(covariance)[gaps] - np.sum(across * slope, axis=0))
            densities.append(stats.multivariate_normal.logpdf(y[seen], mean[seen], inner))
        np.testing.assert_allclose(density.iloc[i], densities)
        np.testing.assert_allclose(found.mean.iloc[i, gaps], np.mean(means, axis=0))
        total = np.mean(variances, axis=0) + np.var(means, axis=0)
        np.testing.assert_allclose(found.sd.iloc[i, gaps] ** 2, total)
        for bound, share in ((found.lower, 0.1), (found.upper, 0.9)):
            below = stats.norm.cdf(bound.iloc[i, gaps], means, np.sqrt(variances)).mean(axis=0)
            np.testing.assert_allclose(below, share, atol=0.002)


@pytest.mark.parametrize("blocks", [1, 1 << 17])
def test_lone_and_shared_patterns_among_many_responses_in_any_units(monkeypatch, blocks):
    monkeypatch.setattr(conditioning, "_BLOCKS", blocks)
    rng = np.random.default_rng(2)
    gaps = (rng.random((30, 12)) < 0.3)[rng.integers(0, 30, 50)]
    gaps[0], gaps[1] = True, False
    covariances = stats.wishart.rvs(15, np.eye(12), 3, random_state=rng)
    residuals, unit = rng.normal(size=(3, 12, 50)) * ~gaps.T, 10.0 ** rng.uniform(-60, 60, 12)
    scaled = np.linalg.inv(covariances) / unit / unit[:, None], residuals * unit[:, None]
    patterns = conditioning.Gaps(gaps)
    (distance, log_det), (means, variances) = patterns.observed(*scaled), patterns.missing(*scaled)
    for d, i in np.ndindex(3, 50):
        covariance, lost, seen = covariances[d], gaps[i], ~gaps[i]
        inner, across = covariance[np.ix_(seen, seen)], covariance[np.ix_(seen, lost)]
        known, slope = residuals[d, seen, i], np.linalg.solve(inner, across)
        assert distance[d, i] == pytest.approx(known @ np.linalg.solve(inner, known))
        expected = -np.linalg.slogdet(inner)[1] - 2 * np.log(unit[seen]).sum()
        assert log_det[d, i] == pytest.approx(expected, abs=1e-8)
        own = np.nonzero(gaps)[0] == i
        np.testing.assert_allclose(means[d, own] / unit[lost], known @ slope, atol=1e-10)
        left = np.diag(covariance)[lost] - np.sum(across * slope, axis=0)
        np.testing.assert_allclose(variances[d, own] / unit[lost] ** 2, left)


@pytest.mark.parametrize("known_cage", [True, False])
def test_intervals_surround_the_mean_with_all_the_uncertainty(fit, known_cage):
    rows = {"weights": WEIGHTS, "groups": CAGE if known_cage else CAGE + "new"}
    found = fit.predict(X, X0, interval=0.9, **rows)
    pd.testing.assert_frame_equal(found.mean, fit.predict(X, X0, **rows))
    means, covariances = zip(*normal_of_row(fit, 3, known_cage), strict=True)
    total = np.diag(np.mean(covariances, axis=0)) + np.var(means, axis=0)
    np.testing.assert_allclose(found.sd.iloc[3] ** 2, total)


def test_the_quantile_of_a_mixture_with_two_modes():
    means, variances = np.c_[[0.0] * 96 + [30.0] * 4], np.full((100, 1), 0.25)
    *_, lower, upper = intervals._described(means.copy(), variances, 0.95)
    below = stats.norm.cdf(np.r_[lower, upper], means, 0.5).mean(axis=0)
    assert below.tolist() == pytest.approx([0.025, 0.975], abs=0.001)


def test_imputations_fill_the_gaps_and_keep_the_rest(fit):
    imputed = fit.impute(0.9)
    expected = fit.predict(X, X0, given=Y, interval=0.9, weights=WEIGHTS, groups=CAGE)
    for name, table in vars(imputed).items():
        pd.testing.assert_frame_equal(table, getattr(expected, name))
        assert np.isfinite(table).all(axis=None)
    pd.testing.assert_frame_equal(imputed.mean.where(Y.notna()), Y)
    pd.testing.assert_frame_equal(imputed.sd > 0, Y.isna())


def test_given_responses_are_matched_by_name(fit):
    alone = fit.predict(X, X0, given=FULL["ldl"][::-1], groups=CAGE)
    padded = fit.predict(X, X0, given=FULL.assign(hdl=np.nan, bmi=np.nan).to_numpy(), groups=CAGE)
    pd.testing.assert_frame_equal(alone, padded)
    blind = fit.fitted
    assert (FULL - alone)["hdl"].std() < 0.9 * (FULL - blind)["hdl"].std()


def test_fitted_values_and_residuals(fit):
    pd.testing.assert_frame_equal(fit.fitted, fit.predict(X, X0, groups=CAGE))
    pd.testing.assert_frame_equal(fit.residuals, Y - fit.fitted)
    by_cage = fit.random_effects["cage"].loc[CAGE].set_axis(X.index)
    pd.testing.assert_frame_equal(fit.fitted, fit.predict(X, X0) + by_cage)
    copied = pickle.loads(pickle.dumps(fit))
    pd.testing.assert_frame_equal(copied.predict(X, X0, groups=CAGE), fit.fitted)


def test_the_log_likelihood_covers_the_rows_in_use(fit):
    everyone = fit.log_likelihood(X, Y, X0, weights=WEIGHTS, groups=CAGE)
    pd.testing.assert_frame_equal(fit.log_likelihood(), everyone[Y.notna().any(axis=1)])
    assert fit.log_likelihood(draws=10).shape[1] == 10


def test_r_squared(fit):
    for name, y in Y.items():
        y, weights = y.dropna(), WEIGHTS[y.notna()]
        total = weights @ (y - np.average(y, weights=weights)) ** 2
        left = weights @ fit.residuals[name].dropna() ** 2
        assert fit.r_squared[name] == pytest.approx(1 - left / total)
    whole = short_fit(X, FULL, X0)
    precision, residuals = np.linalg.inv(whole.covariance), whole.residuals.to_numpy()
    mcelroy = 1 - np.sum(precision * (residuals.T @ residuals)) / np.sum(
        precision * FULL.cov().to_numpy() * 49
    )
    assert whole.system_r_squared == pytest.approx(mcelroy)
    assert 0 < fit.system_r_squared < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": FULL.rename(columns={"bmi": "bim"})}, "given has 'bim', which is no response"),
        ({"given": FULL.to_numpy()[:, :2]}, "given has 2 responses where the model has 3"),
        ({"given": FULL.assign(bmi=np.inf)}, "'bmi' of given has an infinite value"),
        ({"weights": 0 * WEIGHTS}, "weights must be above 0"),
        ({"groups": CAGE.rename("pen")}, "groups lacks the factor 'cage'"),
        ({"kinship": np.eye(50)}, "kinship was given, but the fit has none"),
        ({"interval": 90}, "interval must be above 0 and below 1"),
    ],
)
def test_predict_names_what_is_wrong(fit, options, message):
    with pytest.raises(ValueError, match=message):
        fit.predict(X, X0, **options)


def test_intervals_cover_data_from_the_prior():
    rng, new, imputed = np.random.default_rng(0), [], []
    priors = {
        "selection": bsur.Bernoulli(0.3),
        "covariance": bsur.Dense(nu=6, tau=(4, 2)),
        "slab": (3, 2),
        "standardize": False,
    }
    for seed in range(100):
        scale = rng.gamma(4, 1 / 2) * np.eye(3)
        covariance = stats.invwishart.rvs(6, scale, random_state=rng)
        coef = (rng.random((6, 3)) < 0.3) * rng.normal(0, (2 / rng.gamma(3)) ** 0.5, (6, 3))
        x = rng.normal(size=(40, 6))
        y = x @ coef + rng.multivariate_normal(np.zeros(3), covariance, 40)
        hidden = rng.random((25, 3)) < 0.25
        fit = short_fit(x[:25], np.where(hidden, np.nan, y[:25]), seed=seed, **priors)
        for found, truth, cells, hits in (
            (fit.predict(x[25:], interval=0.9), y[25:], ..., new),
            (fit.impute(0.9), y[:25], hidden, imputed),
        ):
            hits += (
                ((found.lower < truth) & (truth < found.upper)).to_numpy()[cells].ravel().tolist()
            )
    assert 0.87 <= np.mean(new) <= 0.93
    assert 0.87 <= np.mean(imputed) <= 0.93


@pytest.mark.filterwarnings("ignore:.*is unreliable")
def test_loo_and_waic_agree_with_refitting_without_each_sample():
    x, y = X.iloc[:30, :4], Y[:30].dropna(how="all")
    x = x.loc[y.index]
    options = {"draws": 1000, "standardize": False, "slab": (3, 10)}
    fit, brute = short_fit(x, y, **options), []
    for name in y.index:
        without = short_fit(x.drop(name), y.drop(name), **options)
        density = without.log_likelihood(x.loc[[name]], y.loc[[name]])
        brute.append(special.logsumexp(density) - np.log(density.size))
    loo, waic = fit.loo(), fit.waic()
    assert np.abs(loo.pointwise["elpd"] - brute)[loo.pointwise["reliable"]].max() < 0.25
    assert loo.elpd == pytest.approx(sum(brute), abs=1)
    assert waic.elpd == pytest.approx(sum(brute), abs=1.5)
    assert loo.parameters > 5  # So the fit's own density would have been far off.


@pytest.mark.parametrize("shape", [-0.3, 0.2, 0.9])
def test_the_pareto_shape_is_recovered(shape):
    ratios = stats.genpareto.rvs(shape, size=(50, 4000), random_state=0)
    weights, found = smoothed(np.log(ratios))
    assert found.mean() == pytest.approx(shape, abs=0.06)
    assert (np.argsort(weights)[:, :3900] == np.argsort(ratios)[:, :3900]).all()


def test_an_influential_sample_is_named():
    outlying = FULL.copy()
    outlying.loc["m3", "bmi"] = 60
    with pytest.warns(UserWarning, match="loo.. is unreliable.*'m3'"):
        assert short_fit(X, outlying, draws=300).loo().pointwise.loc["m3", "pareto_k"] > 0.7


@pytest.mark.filterwarnings("ignore:.*is unreliable")
def test_compare_prefers_the_model_with_the_effects():
    bare, full = short_fit(None, FULL[::-1]), short_fit(X, FULL)
    table = bsur.compare({"bare": bare.loo(), "full": full.loo()})
    assert table.index.tolist() == ["full", "bare"]
    gaps = bare.loo().pointwise["elpd"] - full.loo().pointwise["elpd"]
    expected = [gaps.sum(), 50 * gaps.sem()]
    assert table.loc["bare", ["difference", "difference_se"]].tolist() == pytest.approx(expected)
    for other in (short_fit(X[1:], FULL[1:]), short_fit(X, FULL["hdl"])):
        with pytest.raises(ValueError, match="different samples or responses"):
            bsur.compare({"full": full.loo(), "other": other.loo()})
    with pytest.raises(ValueError, match="different methods"):
        bsur.compare({"loo": full.loo(), "waic": full.waic()})
