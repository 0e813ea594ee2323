"""Coefficient tables, credible sets, signals and hotspots, against the draws and the truth."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sampler_cases import kept_draws
from wrapper_cases import short_fit, study

import bsur
from bsur import _arrays
from bsur._findings.loci import _Pool

X, Y, X0 = study(80)
Y["bmi"] += 0.3 * X["snp4"]  # An effect that is in doubt.


@pytest.fixture(scope="module")
def fit():
    return short_fit(X, Y, X0, draws=1000, selection=bsur.Bernoulli(0.3))


def linked_markers(rng, samples, blocks, width, linkage):
    latent = rng.normal(size=(2, samples, blocks, width))
    for j in range(1, width):
        latent[..., j] = linkage * latent[..., j - 1] + (1 - linkage**2) ** 0.5 * latent[..., j]
    return (latent < -0.4).sum(axis=0).reshape(samples, -1)


@pytest.mark.parametrize("kind", ["intercept", "covariate", "covariance", "partial_corr"])
def test_intervals_are_the_quantiles_of_the_draws(fit, kind):
    precision = kept_draws(fit)["precision"]
    root = np.sqrt(np.einsum("dkk->dk", precision))
    draws = {
        "intercept": kept_draws(fit)["fixed"][:, 0],
        "covariate": kept_draws(fit)["fixed"][:, 1],
        "covariance": np.linalg.inv(precision)[:, *np.triu_indices(3)],
        "partial_corr": -(precision / root[:, None] / root[..., None])[:, *np.triu_indices(3, 1)],
    }[kind]
    table = fit.coef_table(0.8, kind=kind)
    np.testing.assert_allclose(table[["lower", "upper"]].T, np.quantile(draws, [0.1, 0.9], 0))
    np.testing.assert_allclose(table["sd"], draws.std(axis=0))
    wrong_sign = np.minimum((draws <= 0).mean(axis=0), (draws >= 0).mean(axis=0))
    np.testing.assert_allclose(table["lfsr"], wrong_sign, atol=1e-12)
    assert (np.abs(table["mean"] - draws.mean(axis=0)) < 0.2 * table["sd"]).all()


def test_candidates_are_a_mixture_of_zero_and_their_included_draws(fit):
    table = fit.coef_table(0.9, kind="predictor")
    assert table["pip"].between(0.2, 0.9).any()
    for row, draws in zip(
        table.itertuples(), kept_draws(fit)["coef"].T.reshape(24, -1), strict=True
    ):
        assert row.mean == fit.coef.loc[row.term, row.response]
        assert row.median_model == (fit.pip.loc[row.term, row.response] > 0.5)
        assert max(np.mean(draws < row.lower), np.mean(draws > row.upper)) <= 0.08
        assert min(np.mean(draws <= row.lower), np.mean(draws >= row.upper)) >= 0.02
        assert row.lfsr == pytest.approx(min(np.mean(draws <= 0), np.mean(draws >= 0)), abs=0.05)
        inside = draws[draws != 0]
        expected = [inside.mean(), inside.std(ddof=1), *np.quantile(inside, [0.05, 0.95])]
        assert [row.mean_if_in, row.sd_if_in, row.lower_if_in, row.upper_if_in] == pytest.approx(
            expected
        )


def test_the_table_has_every_term_unless_it_is_narrowed(fit):
    sizes = {"intercept": 3, "covariate": 3, "predictor": 24, "covariance": 6, "partial_corr": 3}
    assert fit.coef_table()["kind"].value_counts().to_dict() == sizes
    likely = fit.coef_table(kind=["predictor"], min_pip=0.5)
    assert len(likely) == (fit.pip >= 0.5).to_numpy().sum()
    assert short_fit(None, Y["hdl"]).coef_table()["kind"].tolist() == ["intercept", "covariance"]


def test_a_barred_cell_is_exactly_zero():
    row = short_fit(X, Y, selection=bsur.Bernoulli(0.0)).coef_table(kind="predictor").iloc[0]
    assert row[["mean", "lower", "upper", "lfsr"]].tolist() == [0, 0, 0, 1]
    assert np.isnan(row["mean_if_in"])


def test_hotspots_give_the_probability_of_several_responses(fit):
    expected = ((kept_draws(fit)["coef"] != 0).sum(axis=2) > 1).mean(axis=0)
    found = fit.hotspots().set_index("predictor").loc[X.columns, "prob_several"]
    np.testing.assert_allclose(found, expected)


def test_a_locus_split_over_identical_markers_is_one_signal():
    copies = pd.DataFrame({f"copy{j}": 2 - X["snp1"] for j in range(24)})
    fit = short_fit(X.join(copies), Y["ldl"], draws=500, slab=(2, 2))
    assert fit.selected().empty
    for table in (fit.signals(), fit.signals(fdr=0.005), fit.credible_sets()):
        assert set(table.loc[0, "members"]) == {"snp1", *copies}
        assert table.loc[0, ["prob", "size", "purity"]].tolist() == pytest.approx([1, 25, 1], 0.01)
    assert "1 signal" in fit.summary()


def test_a_second_effect_nearby_stays_out_of_a_locus():
    first, second = np.random.default_rng(0).choice(3, (2, 2000), p=[0.5, 0.3, 0.2])
    included = np.r_[first == np.c_[:3], second == np.c_[:3]]
    correlation = np.full((6, 6), 0.9, "f") + np.eye(6, dtype="f") / 10
    loci = list(_Pool(0, included.mean(axis=1), included, correlation).loci(None))
    assert sorted(locus.members.tolist() for locus in loci) == [[0, 1, 2], [3, 4, 5]]
    assert loci[0].prob.tolist() == pytest.approx([0.5, 0.8, 1], abs=0.03)


@pytest.mark.parametrize(
    ("rivals", "purity", "expected"),
    [(True, None, [[0, 1]]), (True, 0.5, [[0]]), (False, None, [[0], [1]])],
)
def test_weakly_correlated_predictors_are_joined_only_as_rivals(rivals, purity, expected):
    first, second = np.random.default_rng(0).random((2, 2000))
    included = np.array([first < 0.7, first >= 0.7] if rivals else [first < 0.9, second < 0.8])
    pool = _Pool(0, included.mean(axis=1), included, np.array([[1, 0.3], [0.3, 1]], "f"))
    assert [locus.members.tolist() for locus in pool.loci(purity)] == expected


def test_credible_sets_cover_the_truth_under_linkage():
    rng, covered, sizes, effects = np.random.default_rng(0), [], [], 0
    for seed in range(8):
        markers = linked_markers(rng, 300, 8, 12, 0.995)
        active = rng.random((96, 20)) < 0.02
        scaled = (markers - markers.mean(axis=0)) / markers.std(axis=0)
        traits = scaled @ (active * rng.normal(0, 0.4, active.shape)) + rng.normal(size=(300, 20))
        priors = {"selection": bsur.Bernoulli(0.02), "covariance": "diagonal"}
        fit = short_fit(markers, traits, draws=400, tune=100, seed=seed, **priors)
        sets = fit.credible_sets()
        covered += [active[list(row.members), row.response].any() for row in sets.itertuples()]
        sizes += sets["size"].tolist()
        effects += active.sum()
    assert len(covered) > 0.4 * effects
    assert np.mean(covered) >= 0.93
    assert 2 < np.mean(sizes) < 8


@pytest.mark.parametrize("block_entries", [300, 10**6])
def test_sets_have_their_stated_probability_and_purity(monkeypatch, block_entries):
    monkeypatch.setattr(_arrays, "_BLOCK_ENTRIES", block_entries)
    rng = np.random.default_rng(1)
    markers = linked_markers(rng, 200, 4, 10, 0.99)
    traits = 0.7 * markers[:, [3, 15, 26]] + rng.normal(size=(200, 3))
    fit = short_fit(markers * 1e5 + 1e9, traits, draws=1000)
    included, sets = kept_draws(fit)["coef"] != 0, fit.credible_sets(0.99)
    assert len(sets) == 3
    assert sets["size"].max() > 2
    for row in sets.itertuples():
        members = list(row.members)
        assert row.prob >= 0.99
        assert row.prob == pytest.approx(included[:, members, row.response].any(1).mean(), abs=0.02)
        assert row.purity == pytest.approx(np.abs(np.corrcoef(markers.T[members])).min(), abs=1e-5)
    assert (fit.credible_sets(0.5)["size"] <= sets["size"]).all()
    assert (fit.signals(0.5, purity=0.95)["purity"] >= 0.95).all()


def test_signals_keep_their_false_discovery_rate(fit):
    for fdr in (0.01, 0.3):
        signals = fit.signals(fdr)
        assert 1 - signals["prob"].mean() == pytest.approx(signals["fdr"].iloc[-1])
        assert signals["fdr"].max() <= fdr
    assert short_fit(X, Y["bmi"] - 0.3 * X["snp4"]).signals().empty


def test_a_pickled_fit_keeps_its_sets_but_not_the_data(fit):
    other = pickle.loads(pickle.dumps(fit))
    pd.testing.assert_frame_equal(other.credible_sets(0.9), fit.credible_sets(0.9))
    for needs_data in (lambda: other.signals(purity=0.123), other.impute, other.loo):
        with pytest.raises(RuntimeError, match="needs the data"):
            needs_data()


@pytest.mark.parametrize(
    ("method", "option"),
    [
        ("coef_table", {"level": 95}),
        ("coef_table", {"kind": "slope"}),
        ("credible_sets", {"coverage": 0.2}),
        ("credible_sets", {"purity": 2}),
        ("impute", {"interval": 1}),
        ("loo", {"draws": 0}),
    ],
)
def test_an_option_out_of_range_is_named(fit, method, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        getattr(fit, method)(**option)
