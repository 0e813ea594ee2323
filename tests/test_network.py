"""What a user of the network prior sees: findings, the forms of input, errors and the plot."""

import pickle
import sys

import matplotlib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special, stats

import bsur

NAMES = list("abcde")
TIES = np.array(
    [[0, 2, 0, 0, 1], [2, 0, 1, 0, 0], [0, 1, 0, 3, 0], [0, 0, 3, 0, 0], [1, 0, 0, 0, 0]], float
)
SMALL = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5)), columns=NAMES)


def fit(Y, prior=None, X=None, **options):
    return bsur.fit(X, Y, covariance=prior or bsur.Network(), **{"seed": 1, "cores": 1} | options)


def short(prior, Y=SMALL, **options):
    return fit(Y, prior, chains=2, tune=40, draws=40, **options)


def sample(partial, n, rng):
    covariance = np.linalg.inv(np.eye(len(partial)) - partial)
    return rng.multivariate_normal(np.zeros(len(partial)), covariance, n)


def changed(row, column, value):
    network = TIES.copy()
    network[row, column] = value
    return network


@pytest.fixture(scope="module")
def guided():
    """Edges are likelier between near responses; a second network is unrelated."""
    rng, s = np.random.default_rng(2), 40
    near, other = (-np.linalg.norm(z - z[:, None], axis=2) for z in rng.random((2, s, 2)))
    pairs = np.triu_indices(s, 1)
    joined = np.zeros((s, s))
    joined[pairs] = rng.random(len(pairs[0])) < special.expit(-4 + 2 * stats.zscore(near[pairs]))
    joined += joined.T
    Y = sample(0.9 * joined / np.linalg.eigvalsh(joined)[-1], 400, rng)
    return fit(Y, bsur.Network({"near": near, "other": other}))


def test_a_four_cycle_is_recovered_without_a_chord():
    cycle = nx.cycle_graph(4)
    result = fit(sample(0.35 * nx.to_numpy_array(cycle), 2000, np.random.default_rng(1)))
    assert result.converged
    assert nx.utils.edges_equal(result.graph().edges, cycle.edges)
    np.testing.assert_allclose(
        result.partial_corr - np.eye(4), 0.35 * nx.to_numpy_array(cycle), atol=0.07
    )


def test_the_coefficients_tell_a_useful_network_from_a_useless_one(guided):
    table = guided.network_coef
    assert guided.converged
    assert table.loc[("probability", "near"), "lower"] > 0.7
    assert abs(table.loc[("probability", "other"), "estimate"]) < 0.6
    assert table.loc[("mean", "intercept"), "lower"] > 0  # The sign of the partial correlations.
    assert "network_scale[near]" in guided.diagnostics.traces.index


def test_every_draw_is_positive_definite_with_far_more_responses_than_samples():
    rng = np.random.default_rng(3)
    Y = 3 * rng.normal(size=(6, 1)) + rng.normal(size=(6, 70))
    draws = fit(Y, chains=1, tune=100, draws=100)._posterior.draws
    precisions = draws.precisions(draws.spaced())
    assert (precisions != 0).sum(axis=(1, 2)).min() > 70 + 2 * 20
    assert np.linalg.eigvalsh(precisions).min() > 0


def test_the_covariance_is_the_mean_inverse_of_the_draws():
    Y = sample(0.15 * TIES, 40, np.random.default_rng(4)) * [1, 10, 0.1, 1, 5]
    result = fit(Y, chains=1, draws=400)
    draws = result._posterior.draws
    inverses = np.linalg.inv(draws.precisions(np.arange(0, 400, 4)))
    np.testing.assert_allclose(result.covariance, inverses.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("gap", [0.1, 1e-3])
def test_nearly_collinear_responses_converge(gap):
    rng = np.random.default_rng(5)
    Y = rng.normal(size=(300, 6))
    Y[:, 1:3] = Y[:, :1] + gap * Y[:, 1:3]
    result = fit(Y)
    assert result.converged
    difference = np.array([1, -1, 0, 0, 0, 0])
    ratio = difference @ result.covariance @ difference / (Y @ difference).var()
    assert 0.8 < ratio < 1.25


@pytest.mark.parametrize("effect", [30, 1e4])
def test_a_response_explained_almost_perfectly_keeps_its_residual_variance(effect):
    rng = np.random.default_rng(6)
    X, noise = rng.normal(size=(100, 5)), rng.normal(size=(100, 8))
    result = fit(noise + effect * X[:, :1] * np.eye(8)[0], X=X)
    assert 0.8 < np.sqrt(result.covariance.iloc[0, 0]) / noise[:, 0].std() < 1.25


def test_one_response_is_as_under_the_diagonal_prior():
    results = [fit(SMALL["a"], prior, draws=4000) for prior in (bsur.Network(), bsur.Diagonal())]
    np.testing.assert_allclose(results[0].covariance, results[1].covariance, rtol=0.03)
    assert results[0].network_coef.empty


@pytest.mark.parametrize(
    "selection",
    [bsur.Hotspot(), bsur.BetaBernoulli(), bsur.Bernoulli(0.05), bsur.MRF([((0, 0), (0, 1))])],
)
def test_one_call_selects_predictors_and_learns_the_graph(selection):
    rng = np.random.default_rng(7)
    X, age = rng.normal(size=(400, 20)), rng.normal(size=(400, 1))
    Y = sample(0.4 * (TIES > 0), 400, rng) + 2 * age
    Y[:, [0, 3]] += X[:, [0]]
    Y[rng.random(Y.shape) < 0.1] = np.nan
    result = fit(Y, bsur.Network({"ties": TIES}), X, covariates=age, selection=selection)
    assert result.pip.iloc[0, [0, 3]].min() > 0.95
    assert result.edge_prob.to_numpy()[TIES > 0].min() > 0.95
    assert abs(result.partial_corr.iloc[0, 3]) < 0.1  # The shared predictor makes no edge.


def test_all_forms_of_a_network_give_the_same_draws():
    table = pd.DataFrame(TIES, NAMES, NAMES)
    order = list("cebad")
    graph = nx.from_pandas_adjacency(table.loc[order, order])
    graph.add_edges_from([("a", "a"), ("a", "stranger")])
    forms = [
        table.loc[order, order[::-1]],
        table.loc[order, order].reset_index(drop=True),
        table.assign(extra="text"),
        sparse.csr_array(TIES),
        TIES.astype(int).tolist(),
        TIES + np.diag([np.nan, np.inf, 1, 2, 3]),
        graph,
        graph.to_directed(),
        nx.from_numpy_array(TIES),
    ]
    expected = short(bsur.Network({"ties": TIES})).network_coef
    for form in forms:
        pd.testing.assert_frame_equal(short(bsur.Network({"ties": form})).network_coef, expected)


def test_units_and_rounding_do_not_matter():
    expected = short(bsur.Network({"ties": TIES})).edge_prob
    for network in (1e200 * (TIES + 7), changed(0, 1, 2 + 1e-12)):
        np.testing.assert_allclose(short(bsur.Network({"ties": network})).edge_prob, expected, 1e-4)


def test_fixed_coefficients_are_used_and_reported():
    mean = pd.Series({"ties": 0.01, "intercept": 0.1})
    result = short(bsur.Network({"ties": TIES > 0}, probability=[0, 30], mean=mean))
    np.testing.assert_allclose(result.edge_prob, TIES > 0, atol=0.01)
    assert result.network_coef.loc["mean", "estimate"].tolist() == [0.1, 0.01]
    assert (result.network_coef["sd"] > 0).tolist() == [False] * 4 + [True] * 2


def test_cores_and_pickling_change_nothing():
    prior = bsur.Network({"ties": TIES})
    copy = pickle.loads(pickle.dumps(short(prior, cores=2)))
    pd.testing.assert_frame_equal(copy.network_coef, short(prior).network_coef, check_exact=True)


@pytest.mark.parametrize(
    ("network", "error", "text"),
    [
        (changed(0, 2, 0.5), ValueError, "'ties' is not symmetric.*'a' and.*'c'"),
        (nx.DiGraph(zip("abcd", "bcde", strict=True)), ValueError, "'ties' is not symmetric"),
        (np.ones((5, 5)) + np.eye(5), ValueError, "'ties' is constant"),
        (nx.empty_graph(NAMES), ValueError, "'ties' is constant"),
        (changed(1, 3, np.nan), ValueError, "'ties' has a missing or infinite.*'b' and.*'d'"),
        (changed(1, 3, -np.inf), ValueError, "'ties' has a missing or infinite"),
        (TIES[:4, :4], ValueError, r"'ties' must have.*\(5, 5\), not \(4, 4\)"),
        (sparse.csr_array(TIES[:4]), ValueError, r"not \(4, 5\)"),
        (None, ValueError, "'ties' must have a row and a column"),
        (pd.DataFrame(TIES, list("abcdx"), NAMES), ValueError, "'ties' lacks the response 'e'"),
        (nx.path_graph("abcd"), ValueError, "'ties' lacks the response 'e'"),
        ("ties.csv", TypeError, "'ties'"),
    ],
)
def test_a_bad_network_is_refused(network, error, text):
    with pytest.raises(error, match=text):
        short(bsur.Network({"ties": network}))


@pytest.mark.parametrize(
    ("prior", "error", "text"),
    [
        (bsur.Network(TIES), TypeError, "a dict from name to network"),
        (bsur.Network({1: TIES}), TypeError, "the name of a network"),
        (bsur.Network({"intercept": TIES}), ValueError, "'intercept' is taken"),
        (bsur.Network({"ties": TIES}, mean=[0]), ValueError, "Network mean needs.*2 in all, not 1"),
        (bsur.Network(probability=0.1), TypeError, "Network probability must be a list"),
        (bsur.Network(scale=[np.nan]), ValueError, "Network scale must be finite"),
        (bsur.Network(scale=[-400]), ValueError, "Network scale must lie from -10 to 5"),
    ],
)
def test_a_bad_prior_is_refused(prior, error, text):
    with pytest.raises(error, match=text):
        short(prior)


def test_networks_need_three_responses():
    with pytest.raises(ValueError, match="at least 3 responses, not 2"):
        short(bsur.Network({"ties": TIES[:2, :2]}), SMALL[["a", "b"]])


def test_the_plot_shows_each_network(guided):
    matplotlib.use("agg")
    figure = guided.plot.networks()
    top, _, bottom, unrelated = figure.axes
    assert [bottom.get_xlabel(), unrelated.get_xlabel()] == ["near", "other"]
    partial = guided.partial_corr.to_numpy()[np.triu_indices(40, 1)]
    np.testing.assert_array_equal(top.collections[0].get_offsets()[:, 1], partial)
    fitted = bottom.lines[0].get_ydata()
    assert fitted[0] < 0.02 < 0.2 < fitted[-1]
    matplotlib.pyplot.close(figure)


def test_results_say_what_they_lack(guided, monkeypatch):
    with pytest.raises(RuntimeError, match=r"covariance=bsur\.Network"):
        _ = short(bsur.Sparse()).network_coef
    with pytest.raises(ValueError, match="has no networks"):
        short(bsur.Network()).plot.networks()
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="extra 'plot'"):
        guided.plot.networks()
