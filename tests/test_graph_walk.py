"""The moves between graphs against a list of all 822 decomposable graphs on five nodes."""

import networkx as nx
import numpy as np
import pytest
from oracles.wishart import Wishart, pairs
from sampler_cases import correlated
from scipy import stats
from scipy.special import softmax

import bsur

NODES, STEPS = 5, 30_000
ETA = (3, 2)
TAU = np.array([0.5, 1, 2, 1, 3])
PRIOR = bsur.Sparse(nu=7, tau=(1e9, 1e9), eta=ETA)
RESIDUALS = correlated(12, NODES, 0.6, np.random.default_rng(0))


@pytest.fixture(scope="module")
def wishart():
    return Wishart(PRIOR, NODES)


@pytest.fixture(scope="module")
def codes(wishart):
    bits = wishart.adjacency[:, *np.transpose(pairs(NODES))]
    return (bits @ 2 ** np.arange(bits.shape[1])).astype(int)


@pytest.fixture(params=[0, len(RESIDUALS)], ids=["flat", "data"])
def residuals(request):
    return RESIDUALS[: request.param]


@pytest.fixture
def exact(wishart, residuals):
    return softmax(wishart.log_joint((residuals.T @ residuals)[None], TAU[None], len(residuals))[0])


@pytest.fixture
def walk(probe, wishart, codes, residuals):
    def ends(starts, sweeps=0, exchanges=0, doubles=0, regrowths=0):
        target = NODES, wishart.delta, len(residuals), ETA, TAU, residuals.T @ residuals
        found = probe("walk", *target, sweeps, exchanges, doubles, regrowths, starts)[0].astype(int)
        assert np.isin(found, codes).all()
        return found

    return ends


def counts_of(found, codes):
    return np.bincount(found, minlength=codes.max() + 1)[codes]


def test_the_list_is_whole(wishart):
    assert len(wishart.graphs) == 822
    assert sum(map(nx.is_tree, wishart.graphs)) == NODES ** (NODES - 2)


@pytest.mark.parametrize(
    "moves",
    [
        {"sweeps": 2},
        {"exchanges": 60},
        {"doubles": 30},
        {"regrowths": 10},
        {"sweeps": 1, "exchanges": 10, "doubles": 5, "regrowths": 2},
    ],
    ids="-".join,
)
def test_moves_keep_exact_draws_exact(walk, codes, exact, moves):
    """The starts are independent, so the ends are too, and the chi-squared test is valid."""
    starts = np.random.default_rng(1).choice(codes, STEPS, p=exact)
    ends = walk(starts, **moves)
    assert np.mean(ends != starts) > 0.4
    bins = np.where(STEPS * exact < 5, 0, 1 + np.arange(len(codes)))  # Rare graphs share a bin.
    observed, expected = np.bincount(bins, counts_of(ends, codes)), np.bincount(bins, STEPS * exact)
    assert stats.chisquare(observed[expected > 0], expected[expected > 0]).pvalue > 1e-6


@pytest.mark.parametrize("exchanges", [0, 5])
def test_one_chain_reaches_every_graph_in_proportion(walk, wishart, codes, exact, exchanges):
    shares = counts_of(walk(np.full(STEPS, -1), 1, exchanges), codes) / STEPS
    assert (shares[STEPS * exact > 20] > 0).all()
    assert np.abs(shares - exact).sum() < 1.3 * np.sqrt(exact / STEPS).sum()
    np.testing.assert_allclose(np.tensordot(shares - exact, wishart.adjacency, 1), 0, atol=0.025)


def test_a_fit_averages_over_the_graphs(wishart):
    centred = RESIDUALS - RESIDUALS.mean(axis=0)
    joint = wishart.log_joint((centred.T @ centred)[None], np.ones((1, 1)), len(centred) - 1)
    fit = bsur.fit(None, RESIDUALS, covariance=PRIOR, standardize=False, draws=20_000, seed=1)
    expected = np.tensordot(softmax(joint[0]), wishart.adjacency, 1)
    np.testing.assert_allclose(fit.edge_prob, expected, atol=0.015)
