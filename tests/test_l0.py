"""Block L0 as a user sees it: its results, the forms of input it takes, and what it refuses."""

import signal

import numpy as np
import pandas as pd
import pytest

import bsur

rng = np.random.default_rng(0)
N, P = 80, 30
X = pd.DataFrame(rng.normal(size=(N, P)), [f"m{i}" for i in range(N)]).add_prefix("g")
Y = 5 + 2 * X["g0"] - X["g1"] + X["g20"] + 0.5 * rng.normal(size=N)
BLOCKS = pd.Series(["listed"] * 5 + ["other"] * 25, X.columns)
ACTIVE = ["g0", "g1", "g20"]


def run(**changes):
    return bsur.block_l0(**{"X": X, "y": Y, "blocks": BLOCKS, "seed": 1} | changes)


def test_coefficients_are_least_squares_in_the_units_of_the_data():
    scaled = X * np.geomspace(1e-3, 1e3, P) + 10
    best = run(X=scaled, y=100 * Y)
    assert X.columns[best.support].tolist() == ACTIVE
    solution, (rss,), *_ = np.linalg.lstsq(np.c_[np.ones(N), scaled[ACTIVE]], 100 * Y, rcond=None)
    np.testing.assert_allclose([best.intercept, *best.coef[ACTIVE]], solution, rtol=1e-7)
    assert (best.coef.drop(ACTIVE) == 0).all()
    assert best.noise_sd == pytest.approx(np.sqrt(rss / (N - 4)))
    penalty = best.penalties[BLOCKS[ACTIVE]].sum()
    assert best.score == pytest.approx(N / 2 * np.log(rss / N) + penalty)
    assert not best.at_cap
    assert not best.perfect_fit
    assert "3 of 30 predictors" in repr(best)


@pytest.mark.parametrize("unit", [1e-140, 1e140])
def test_extreme_units_change_nothing_else(unit):
    np.testing.assert_allclose(run(X=X / unit, y=Y * unit).coef / unit**2, run().coef)


@pytest.mark.parametrize("rule", ["adaptive", "eb"])
def test_estimated_penalties_follow_from_the_pilot(rule):
    best = run(penalty=rule)
    expected, size = best.pilot_pip.groupby(BLOCKS).sum(), BLOCKS.groupby(BLOCKS).size()
    odds = size - expected if rule == "adaptive" else size / expected - 1
    np.testing.assert_allclose(best.blocks["expected"], expected)
    np.testing.assert_allclose(best.penalties, np.log(odds) + np.log(N) / 2)


@pytest.mark.parametrize("rule", ["adaptive", "eb"])
def test_full_and_empty_blocks_get_finite_penalties(rule):
    best = run(blocks=X.columns, penalty=rule)
    assert best.blocks["expected"].agg(["min", "max"]).tolist() == [0.01, 0.5]
    assert np.isfinite(best.blocks).all(axis=None)
    assert best.support[ACTIVE].all()


@pytest.mark.parametrize("rule", ["bic", "ebic"])
def test_standard_penalties_ignore_the_blocks(rule):
    best = run(penalty=rule)
    np.testing.assert_allclose(best.penalties, np.log(N) / 2)
    assert best.score == pytest.approx(run(penalty=rule, blocks=None).score)
    assert best.pilot_pip is None


def test_smallest_signals():
    peak = np.sqrt(2 * np.log([3, 2, 24]) / N)
    assert run().blocks["selected"].to_dict() == {"listed": 2, "other": 1}
    np.testing.assert_allclose(run().smallest_signal, [peak[0] + peak[1], peak[2]])


def test_blocks_find_a_weak_effect_that_one_penalty_misses():
    rng = np.random.default_rng(1)
    wide = rng.normal(size=(100, 400))
    basis = np.linalg.qr(np.c_[np.ones(100), wide[:, :3], rng.normal(size=100)])[0]
    y = 2 * wide[:, :2].sum(axis=1) + 10 * (0.36 * basis[:, 3] + basis[:, 4])
    assert np.flatnonzero(bsur.block_l0(wide, y, seed=1).support).tolist() == [0, 1]
    guided = bsur.block_l0(wide, y, np.arange(400) < 8, seed=1)
    assert np.flatnonzero(guided.support).tolist() == [0, 1, 2]


def test_the_size_cap_is_reported():
    with pytest.warns(bsur.SizeCapWarning, match="cap of 2 predictors"):
        best = run(max_size=2)
    assert best.at_cap
    assert best.support.sum() == 2
    assert "size cap" in repr(best)


@pytest.mark.parametrize(("p", "cap"), [(50, 10), (1000, 5)])
def test_bic_runs_to_the_default_cap_on_wide_noise(p, cap):
    noise = np.random.default_rng(0).normal(size=(20, p + 1))
    with pytest.warns(bsur.SizeCapWarning):
        best = bsur.block_l0(noise[:, 1:], noise[:, 0], penalty="bic", seed=1)
    assert best.support.sum() == best.max_size == cap


def test_selecting_every_predictor_is_not_the_cap():
    best = run(X=X[ACTIVE])
    assert best.support.all()
    assert not best.at_cap


def test_the_recorded_seed_repeats_a_run():
    first = run(seed=None)
    assert run(seed=first.seed).pilot_pip.equals(first.pilot_pip)
    assert not run(y=Y + 3 * X["g9"] ** 2, seed=2).pilot_pip.equals(
        run(y=Y + 3 * X["g9"] ** 2, seed=3).pilot_pip
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"blocks": BLOCKS[::-1]},
        {"blocks": BLOCKS[::-1].to_dict() | {"absent": "third"}},
        {"blocks": BLOCKS[::-1].to_frame()},
        {"blocks": BLOCKS.tolist()},
        {"blocks": BLOCKS.astype(pd.CategoricalDtype(["listed", "unused", "other"]))},
        {"X": X.to_numpy(), "y": Y.tolist(), "blocks": BLOCKS.to_numpy()},
        {"X": X.to_numpy(), "blocks": dict(reversed(list(enumerate(BLOCKS))))},
        {"y": Y[::-1]},
        {"y": pd.concat([pd.Series({"extra": 1.0}), Y]), "align": "inner"},
    ],
)
def test_forms_of_the_same_input_agree(changes):
    best, reference = run(**changes), run()
    np.testing.assert_allclose(best.coef, reference.coef)
    pd.testing.assert_frame_equal(best.blocks, reference.blocks)


@pytest.mark.parametrize(
    "penalty",
    [
        [6, 500],
        np.array([6, 500]),
        {"other": 500, "listed": 6},
        pd.Series({"other": 500, "listed": 6}),
    ],
)
def test_given_penalties_go_to_their_blocks(penalty):
    best = run(penalty=penalty)
    assert best.penalties.to_dict() == {"listed": 6, "other": 500}
    assert X.columns[best.support].tolist() == ["g0", "g1"]


def test_one_number_serves_all_blocks():
    assert run(penalty=7).penalties.tolist() == [7, 7]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"X": None}, "X must be an array"),
        ({"y": None}, "y must be an array"),
        ({"X": X.iloc[:, :0]}, "X has no columns"),
        ({"X": X.assign(g3=np.inf)}, "'g3' has an infinite value"),
        ({"X": X.assign(g3=Y)}, "also a predictor.*'g3'"),
        ({"X": X * 1e-290, "y": Y * 1e100}, "coefficient of X column 'g0' is too large"),
        ({"y": Y.mask(Y.index == "m4")}, "missing value .* in row 'm4'"),
        ({"y": np.ones(N)}, "is constant"),
        ({"y": np.ones(N - 1)}, "80 rows but y has 79"),
        ({"y": X[ACTIVE]}, "one response, but y has 3 columns"),
        ({"X": X[:2], "y": Y[:2]}, "too few samples"),
        ({"blocks": BLOCKS.drop("g7")}, "blocks lacks the predictor 'g7'"),
        ({"blocks": BLOCKS.mask(BLOCKS.index == "g7")}, "no label for the predictor 'g7'"),
        ({"blocks": [0, 1]}, "blocks has 2 predictors where the model has 30"),
        ({"blocks": "listed"}, "one label per predictor"),
        ({"blocks": np.zeros((P, 2))}, "one label per predictor"),
        ({"blocks": [[0]] * P}, "labels that can be sorted"),
        ({"penalty": "aic"}, "penalty must be one of 'adaptive'"),
        ({"penalty": None}, "penalty must be a number"),
        ({"penalty": [1, 2, 3]}, "one number per block: 2, not 3"),
        ({"penalty": [1, "2"]}, r"penalty\[1\] must be a number"),
        ({"penalty": {"listed": 1}}, "penalty lacks the block 'other'"),
        ({"penalty": [1, -1]}, "penalty must be from 0 to .* not -1"),
        ({"penalty": np.nan}, "penalty must be from 0 to .* not nan"),
        ({"max_size": 0}, "max_size must be from 1 to 78"),
        ({"max_size": N - 1}, "max_size must be from 1 to 78"),
        ({"max_size": 2.5}, "max_size must be a whole number"),
        ({"seed": -1}, "seed must be at least 0"),
    ],
)
def test_unusable_input_is_refused_by_name(changes, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        run(**changes)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="sends a POSIX signal")
def test_ctrl_c_ends_the_search(monkeypatch):
    """The pilot would run for hours, so the signal arrives during it on any machine."""
    core = bsur._native.core
    endless = core.L0Effort(sweeps=2**31 - 1)

    def arm():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        return endless

    monkeypatch.setattr(core, "L0Effort", arm)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
