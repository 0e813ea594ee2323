"""Block L0's search and pilot sample, against the scores of all models."""

from itertools import combinations
from math import comb, log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bsur
from bsur._native import core

pytestmark = pytest.mark.filterwarnings("ignore::bsur.SizeCapWarning")

PERFECT_SHARE = 1e-10


def native(X, y, blocks, penalty, seed=1, max_size=None, **effort):
    """The core's result, with the overrides that take small problems down the paths of large."""
    if isinstance(penalty, str):
        penalty = getattr(core.PenaltyRule, penalty)
    tables = core.Table([X], [], None), core.Table([y[:, None]], [], None)
    return core.block_l0(*tables, [], blocks, penalty, max_size, seed, core.L0Effort(**effort))


def fit_terms(X, y, models):
    """(n / 2) log(RSS / n) for models of one size; infinite where columns are dependent."""
    X, y = X - X.mean(axis=0), y - y.mean()
    X = X / np.maximum(np.linalg.norm(X, axis=0), 1e-6)
    basis, triangle = np.linalg.qr(X[:, models].transpose(1, 0, 2))
    residuals = y - np.einsum("mik,mk->mi", basis, y @ basis)
    rss = np.maximum((residuals**2).sum(axis=1), PERFECT_SHARE * y @ y)
    independent = (np.abs(np.diagonal(triangle, axis1=1, axis2=2)) > 1e-6).all(axis=1)
    return np.where(independent, len(y) / 2 * np.log(rss / len(y)), np.inf)


def all_scores(X, y, penalties, cap, extended=False):
    """Every model up to the cap, as a row of booleans, and its score."""
    p, members, scores = X.shape[1], [], []
    for size in range(min(cap, p) + 1):
        models = np.array(list(combinations(range(p), size)), int)
        members.append(np.eye(p, dtype=bool)[models].any(axis=1))
        scores.append(fit_terms(X, y, models) + extended * log(comb(p, size)))
    members = np.concatenate(members)
    return members, np.concatenate(scores) + members @ penalties


def problem(seed, n, p, noise=1.0, flaws=()):
    """Predictors with strong correlations of both signs, about half of them active."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3)) @ rng.normal(size=(3, p)) + 0.5 * rng.normal(size=(n, p))
    if "duplicate" in flaws and p > 1:
        X[:, -1] = 3 - 2 * X[:, 0]
    if "constant" in flaws and p > 2:
        X[:, 1] = 7
    if "sum" in flaws and p > 4:
        X[:, 3] = X[:, 0] + X[:, 2]
    y = X @ (rng.normal(size=p) * (rng.random(p) < 0.5)) + noise * rng.normal(size=n)
    return X, y, rng.permutation(np.arange(p) % 3)


def assert_is_minimum(found, X, y, blocks, penalty):
    penalties = np.array([block["penalty"] for block in found["blocks"]])[blocks]
    members, scores = all_scores(X, y, penalties, len(y) // 2, penalty == "ebic")
    chosen = (members == np.isin(np.arange(X.shape[1]), found["support"])).all(axis=1)
    assert scores[chosen].item() == pytest.approx(scores.min(), abs=1e-5)
    assert found["score"] == pytest.approx(scores.min(), abs=1e-5)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32),
    n=st.integers(4, 40),
    p=st.integers(1, 11),
    noise=st.sampled_from([0.01, 1, 10]),
    flaws=st.sets(st.sampled_from(["duplicate", "constant", "sum"])),
    penalty=st.sampled_from(["adaptive", "eb", "bic", "ebic"])
    | st.lists(st.floats(0, 10), min_size=3, max_size=3),
    enumerated=st.sampled_from([0, 15]),
)
def test_both_searches_find_the_minimum(seed, n, p, noise, flaws, penalty, enumerated):
    X, y, blocks = problem(seed, n, p, noise, flaws)
    penalty = penalty if isinstance(penalty, str) else penalty[:p]
    found = native(X, y, blocks, penalty, seed, enumerated=enumerated, sweeps=50)
    assert_is_minimum(found, X, y, blocks, penalty)


@pytest.mark.parametrize(
    ("seed", "n", "penalty"), [(0, 12, "bic"), (1, 20, "ebic"), (2, 30, "eb"), (3, 40, "adaptive")]
)
def test_fifteen_predictors_match_enumeration(seed, n, penalty):
    X, y, blocks = problem(seed, n, 15)
    best = bsur.block_l0(X, y, blocks, penalty, seed)
    members, scores = all_scores(X, y, best.penalties[blocks].to_numpy(), n // 2, penalty == "ebic")
    np.testing.assert_array_equal(best.support, members[scores.argmin()])
    assert best.score == pytest.approx(scores.min())


@pytest.mark.parametrize("seed", range(25))
def test_local_search_matches_the_enumeration_of_fifteen(seed):
    X, y, blocks = problem(seed, 16 + 2 * seed, 15)
    exact, local = (native(X, y, blocks, [2, 3, 5], seed, enumerated=most) for most in (15, 0))
    np.testing.assert_array_equal(local["support"], exact["support"])


@pytest.mark.parametrize("seed", range(5))
def test_no_single_move_improves_a_search_through_small_windows(seed):
    X, y, blocks = problem(seed, 60, 40, noise=3, flaws=["duplicate", "constant"])
    penalties = np.array([4.0, 5.0, 7.0])
    found = native(X, y, blocks, penalties.tolist(), seed, window=4)
    inside = set(found["support"].tolist())
    neighbours = [
        np.array(sorted((inside - {leaving} | {entering}) - {None}), int)
        for leaving in [None, *inside]
        for entering in [None, *range(40)]
    ]
    scores = [fit_terms(X, y, m[None]).item() + penalties[blocks[m]].sum() for m in neighbours]
    assert found["score"] == pytest.approx(min(scores), abs=1e-6)


@pytest.mark.parametrize("window", [None, 3])
@pytest.mark.parametrize(
    ("seed", "flaws", "cap"),
    [(0, (), 9), (1, (), 9), (2, ("duplicate", "constant", "sum"), 9), (3, (), 2)],
)
def test_the_pilot_samples_from_the_exponentiated_score(seed, flaws, cap, window):
    X, y, blocks = problem(seed, 30, 9, noise=1.5, flaws=flaws)
    members, scores = all_scores(X, y, np.full(9, log(9) + log(30) / 2), cap)
    weights = np.exp(scores.min() - scores)
    exact = weights @ members / weights.sum()
    assert ((exact > 0.1) & (exact < 0.9)).sum() >= 2
    sweeps = 50_000 if window is None else 200_000
    found = native(X, y, blocks, "eb", seed, cap, window=window, sweeps=sweeps)
    np.testing.assert_allclose(found["pilot_pip"], exact, atol=0.015)


def test_a_pair_that_matters_only_together_is_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 900))
    X[:, 700] = X[:, 20] + 0.05 * rng.normal(size=100)
    y = 20 * (X[:, 700] - X[:, 20]) + 0.5 * rng.normal(size=100)
    assert np.flatnonzero(bsur.block_l0(X, y, seed=1).support).tolist() == [20, 700]


def test_many_equal_effects_do_not_mask_each_other():
    rng = np.random.default_rng(0)
    X = np.linalg.qr(rng.normal(size=(200, 100)))[0]
    y = X[:, :40].sum(axis=1) + 0.01 * rng.normal(size=200)
    assert np.flatnonzero(bsur.block_l0(X, y, seed=1).support).tolist() == list(range(40))


@pytest.mark.parametrize("dtype", [np.float64, np.int8])
def test_far_more_predictors_than_samples(dtype):
    rng = np.random.default_rng(0)
    X = (3 * rng.random((60, 10_000))).astype(dtype)
    y = X[:, [5, 4000, 9999]] @ [2, -2, 2] + 0.5 * rng.normal(size=60)
    best = bsur.block_l0(X, y, np.arange(10_000) < 100, seed=1)
    assert np.flatnonzero(best.support).tolist() == [5, 4000, 9999]


@pytest.mark.parametrize("p", [10, 200])
@pytest.mark.parametrize("penalty", ["adaptive", "eb", "bic", "ebic"])
def test_a_perfect_fit_takes_no_more_predictors_than_it_needs(p, penalty):
    X = np.random.default_rng(p).normal(size=(40, p))
    best = bsur.block_l0(X, 1 + X[:, [0, 4, 7]] @ [1, -2, 3], penalty=penalty, seed=1)
    assert best.coef[best.support].to_dict() == pytest.approx({0: 1, 4: -2, 7: 3})
    assert best.perfect_fit
    assert np.isfinite(best.score)


@pytest.mark.parametrize("p", [6, 60])
def test_of_two_duplicates_the_cheaper_is_selected(p):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, p))
    X[:, 1], X[:, 2] = X[:, 0], 4
    y = 2 * X[:, 0] + rng.normal(size=50)
    for penalties, cheaper in (([8, 9], 0), ([9, 8], 1)):
        best = bsur.block_l0(X, y, np.arange(p) % 2, penalties, seed=1)
        assert np.flatnonzero(best.support).tolist() == [cheaper]


@pytest.mark.parametrize("p", [1, 30])
def test_constant_predictors_leave_the_intercept(p):
    best = bsur.block_l0(np.ones((4, p)), [1, 2, 3, 6], seed=1)
    assert not best.support.any()
    assert best.intercept == pytest.approx(3)


@pytest.mark.parametrize(
    ("blocks", "effort", "cause"),
    [
        ([0, 0], {}, "blocks has 2 entries for 3 predictors"),
        ([0, -1, 1], {}, "numbered from 0"),
        ([0, 2, 2], {}, "block 1 is empty"),
        ([0, 0, 0], {"window": 0}, "window"),
        ([0, 0, 0], {"sweeps": 0}, "sweep"),
        ([0, 0, 0], {"enumerated": 40}, "at most 20"),
    ],
)
def test_the_core_checks_its_own_arguments(blocks, effort, cause):
    X, y, _ = problem(0, 10, 3)
    with pytest.raises(ValueError, match=cause):
        native(X, y, blocks, "eb", **effort)
