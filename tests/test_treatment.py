"""Treatment effects on simulated studies: the estimates, and the rest of the result."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bsur


def study(overlap=4, n=200, controls=30, seed=0):
    """Controls 0 to 3 act on the outcome, and `overlap` of them predict the treatment."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, controls))).add_prefix("x")
    d = (X.iloc[:, 4 - overlap : 8 - overlap].sum(axis=1) + rng.normal(size=n)).rename("dose")
    return rng, d, X, X.iloc[:, :4].sum(axis=1)


def estimate(y, d, X, *rest, **options):
    return bsur.treatment_effects(y, d, X, *rest, **{"seed": 1, "cores": 1, **options})


def least_squares(y, *columns):
    return np.linalg.lstsq(np.column_stack([*columns, np.ones(len(y))]), y, rcond=None)[0]


def assert_near(table, truth):
    assert (np.abs(table["estimate"] - truth) < 4 * table["sd"] + 0.01).all()


@pytest.mark.parametrize("overlap", [0, 4])
def test_confounders_are_kept_and_instruments_dropped(overlap):
    rng, d, X, rest = study(overlap)
    y = d + rest + rng.normal(size=200)
    found = estimate(y, d, X)
    row = found.table.loc["dose"]
    assert row["estimate"] == pytest.approx(least_squares(y, d, X.iloc[:, :4])[0], abs=row["sd"])
    assert row["upper"] - row["lower"] == pytest.approx(3.92 * row["sd"], rel=0.2)
    assert row["pip"] > 0.99
    assert set(found.kept(0.9).index) == {"x0", "x1", "x2", "x3"}
    assert found.confounding["dose"] > 0.7 if overlap else found.confounding["dose"] < 0.2
    strongest = found.association["dose"].idxmax()
    assert (found.prior_pip[strongest] > 0.8) == bool(overlap)


def test_the_error_is_near_the_oracles_and_intervals_cover():
    errors, covered = [], []
    for seed in range(90):
        rng, d, X, rest = study(2 * (seed % 3), seed=seed)
        y = d + rest + rng.normal(size=200)
        row = estimate(y, d, X).table.iloc[0]
        errors.append([row["estimate"] - 1, least_squares(y, d, X.iloc[:, :4])[0] - 1])
        covered.append(row["lower"] <= 1 <= row["upper"])
    ours, best = np.sqrt(np.mean(np.square(errors), axis=0))
    assert ours < 1.4 * best
    assert np.mean(covered) > 0.85


def test_a_null_effect_is_not_taken_from_its_confounders():
    rng, d, X, rest = study()
    row = estimate(rest + rng.normal(size=200), d, X).table.iloc[0]
    assert row["pip"] < 0.5
    assert row["lower"] <= 0 <= row["upper"]


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_families_with_an_offset_and_a_forced_control(family):
    rng, d, X, rest = study(n=3000)
    site = pd.Series(rng.choice(["a", "b", "c"], 3000), name="site")
    d += site == "b"
    offset = 0.3 * d + rng.normal(0, 0.2, 3000)
    eta = offset + 0.3 * (rest - d) + 0.8 * (site == "b")
    y = {
        "gaussian": eta + rng.normal(size=3000),
        "binomial": rng.binomial(1, expit(eta)),
        "poisson": rng.poisson(np.exp(eta)),
    }[family]
    found = estimate(y, d, X, site, family, offset=offset)
    assert_near(found.table, -0.3)
    assert found.table["sd"].iloc[0] < 0.06
    assert found.converged


def test_a_treatment_that_varies_little_within_groups_is_not_shrunk():
    rng, d, X, rest = study()
    group = pd.Series(pd.Categorical(np.arange(200) % 5))
    d += 300.0 * group.cat.codes
    assert_near(estimate(d + rest + rng.normal(size=200), d, X, group).table, 1)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_forced_level_without_events(family):
    rng, d, X, _ = study(n=600)
    site = pd.Series(pd.Categorical(np.arange(600) % 6))
    eta = 0.4 * (d + X["x20"])
    y = rng.poisson(np.exp(eta)) if family == "poisson" else rng.binomial(1, expit(eta))
    found = estimate(y * (site != 3), d, X, site, family)
    assert_near(found.table, 0.4)
    assert found.converged


def test_large_counts():
    rng, d, X, rest = study()
    found = estimate(rng.poisson(np.exp(10 + 0.5 * (d + rest))), d, X, family="poisson")
    assert found.table["estimate"].iloc[0] == pytest.approx(0.5, abs=0.002)
    assert found.converged


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_far_more_controls_than_rows(family):
    rng, d, X, rest = study(n=150, controls=1000)
    eta = 1 + 0.4 * (d + rest)
    y = rng.poisson(np.exp(eta)) if family == "poisson" else eta + rng.normal(0, 0.3, 150)
    found = estimate(y, d, X, family=family, draws=300)
    assert_near(found.table, 0.4)
    assert set(found.kept(0.9).index) == {"x0", "x1", "x2", "x3"}


def test_continuous_binary_and_categorical_treatments_together():
    rng, d, X, rest = study(n=600)
    arm = pd.Categorical(rng.choice(["none", "low", "high"], 600), ["none", "low", "high"])
    D = pd.DataFrame({"dose": d, "smokes": rng.random(600) < expit(2 * X["x9"]), "arm": arm})
    y = d - D["smokes"] + (arm == "low") + 2 * (arm == "high") + rest + rng.normal(size=600)
    found = estimate(y, D, X)
    assert found.table.index.tolist() == ["dose", "smokes", "arm[low]", "arm[high]"]
    assert_near(found.table, [1, -1, 1, 2])
    assert found.theta.index.tolist() == ["intercept", *found.table.index]
    assert found.association["smokes"].idxmax() == "x9"
    assert found.confounding["dose"] > 0.7 > found.confounding["smokes"]
    contrast = found.draws["arm[high]"] - found.draws["arm[low]"]
    assert contrast.mean() == pytest.approx(1, abs=4 * contrast.std())
    assert "arm[high]" in repr(found)
    figure = found.plot()
    assert len(figure.axes) == 4
    points = figure.axes[1].collections[0].get_offsets()
    np.testing.assert_allclose(points, np.c_[found.association["smokes"], found.pip])


def test_interactions_leave_the_effect_at_the_modifiers_means():
    rng, d, X, rest = study(n=500)
    modifiers = pd.DataFrame({"age": rng.normal(50, 10, 500), "male": rng.random(500) < 0.5})
    slope = 1 + 0.05 * (modifiers["age"] - 50)
    y = slope * (d + 3) + rest + modifiers["male"] + rng.normal(size=500)
    found = estimate(y, d + 3, X, interactions=modifiers)
    assert found.table.index.tolist() == ["dose", "dose:age", "dose:male"]
    assert_near(found.table, [slope.mean(), 0.05, 0])
    assert found.theta.index.tolist() == ["intercept", "dose"]
    assert "dose:age" in repr(found)


def test_outcomes_are_fitted_jointly():
    """An outcome with few rows borrows from one whose residuals are nearly the same."""
    rng, d, X, rest = study(n=400)
    noise = rng.normal(size=400)
    Y = pd.DataFrame({"a": d + rest + noise, "b": 2 * X["x20"] + noise - d})
    Y["b"] += 0.3 * rng.normal(size=400)
    Y.loc[60:, "b"] = np.nan
    joint, alone = estimate(Y, d, X), estimate(Y["b"], d, X)
    assert joint.table.index.tolist() == [("a", "dose"), ("b", "dose")]
    assert_near(joint.table, [1, -1])
    assert joint.table["sd"].iloc[1] < 0.8 * alone.table["sd"].iloc[0]
    np.testing.assert_allclose(joint.draws.mean(), joint.table["estimate"], atol=0.02)
    assert joint.confounding["a", "dose"] > 0.7 > joint.confounding["b", "dose"]
    assert joint.pip.loc["x20", "b"] > 0.9 > joint.pip.loc["x20", "a"]


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_units_do_not_matter(family):
    rng, d, X, rest = study(n=1000)
    y = rng.binomial(1, expit(0.7 * (d + rest)))
    plain = estimate(y, d, X, family=family).table.iloc[0]
    scaled = estimate(y, -1e9 * d + 5e9, X * np.geomspace(1e-9, 1e9, 30), family=family)
    row = scaled.table.iloc[0]
    assert -1e9 * row["estimate"] == pytest.approx(plain["estimate"], abs=0.4 * plain["sd"])
    assert 1e9 * row["sd"] == pytest.approx(plain["sd"], rel=0.3)


def test_the_priors_can_be_set():
    rng, d, X, rest = study(overlap=0)
    y = d + rest + rng.normal(size=200)
    usual = estimate(y, d, X)
    cautious = estimate(y, d, X, confounder_odds=(10, 0.1))
    assert cautious.prior_pip["x5"] > 0.9 > usual.prior_pip["x5"]
    assert cautious.table["sd"].iloc[0] > 1.2 * usual.table["sd"].iloc[0]
    assert abs(estimate(y, d, X, effect_sd=0.001).table["estimate"].iloc[0]) < 0.01


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_seed_fixes_the_draws_whatever_the_cores_and_the_order_of_rows(family):
    rng, d, X, rest = study()
    y = pd.Series(rng.poisson(np.exp(0.2 * (d + rest))))
    y, d, X = (table.set_axis([f"id{i}" for i in range(200)]) for table in (y, d, X))
    first = estimate(y, d, X, family=family, seed=None, draws=50)
    again = estimate(y, d[::-1], X[::-1], family=family, seed=first.seed, draws=50, cores=2)
    pd.testing.assert_frame_equal(first.draws, again.draws)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_short_run_warns(family):
    _, d, X, rest = study()
    y = (rest + X["x9"] + np.cos(np.arange(200)) > 0).astype(float)
    with pytest.warns(bsur.ConvergenceWarning, match="not converged after 5 draws"):
        found = estimate(y, d, X.iloc[:, 2:], family=family, draws=5)
    assert "not converged" in repr(found)
