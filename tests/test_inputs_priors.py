"""The forms that priors may take, how they refer to names, and the errors for bad ones."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from wrapper_cases import assert_same_fit, short_fit, study

import bsur
from bsur._model.graphs import cell_edges
from bsur._tables.labels import Labels

X, Y, _ = study()
LABELS = Labels(X.columns, Y.columns, pd.RangeIndex(0))
A, B, C = ("snp1", "hdl"), ("snp2", "ldl"), ("snp7", "bmi")
EDGES = [(A, B, 2.0), (B, C)]
UPPER = sparse.coo_matrix(([2.0, 1.0], ([1, 10], [10, 23])), (24, 24))

EDGE_FORMS = {
    "names": EDGES,
    "positions": [((1, 0), (2, 1), 2), ([2, 1], [7, 2])],
    "both directions": [*EDGES, (B, A, 2), (C, B)],
    "listed twice": EDGES * 2,
    "networkx": nx.Graph([(A, B, {"weight": 2}), (B, C)]),
    "directed networkx": nx.Graph([(A, B, {"weight": 2}), (B, C)]).to_directed(),
    "triangular matrix": UPPER,
    "symmetric matrix": sparse.csr_array(UPPER + UPPER.T + sparse.eye(24)),
    "dense matrix": UPPER.toarray(),
    "data frame": pd.DataFrame(
        [(*A, *B, 2), (*C, *B, 1)],
        columns=["predictor1", "response1", "predictor2", "response2", "weight"],
    ),
}


@pytest.mark.parametrize("form", EDGE_FORMS)
def test_every_form_of_edges_gives_each_edge_once(form):
    edges = cell_edges(EDGE_FORMS[form], LABELS)
    assert [part.tolist() for part in edges] == [[1, 10], [10, 23], [2, 1]]


def test_integer_names_win_over_positions():
    labels = Labels(pd.Index([5, 0, 1]), pd.Index(["y"]), pd.RangeIndex(0))
    edges = cell_edges([(0, 1)], labels)
    assert (edges.first.tolist(), edges.second.tolist()) == ([1], [2])


def test_an_edge_pulls_in_the_cell_that_it_names():
    prior = bsur.MRF(iter([(A, C)]), d=-6, e=16)
    for _ in range(2):  # The iterator serves a second fit too.
        pip = short_fit(X, Y, selection=prior).pip
        assert pip.loc[C] > 0.9 > pip.loc["snp7", "ldl"]


def test_a_field_without_edges_is_allowed():
    assert short_fit(X, Y, selection=bsur.MRF([])).pip.loc[A] > 0.9


def test_probabilities_per_cell_are_matched_by_name():
    prob = pd.DataFrame(0.1, [*X.columns, "unused"], Y.columns)
    prob.loc[A], prob.loc[C] = 0, 1
    fit = short_fit(X, Y, selection=bsur.Bernoulli(prob.iloc[::-1, ::-1]))
    assert (fit.pip.loc[A], fit.pip.loc[C]) == (0, 1)
    assert_same_fit(short_fit(X, Y, selection=bsur.Bernoulli(prob.to_numpy()[:8])), fit)


def test_probabilities_per_predictor_are_matched_by_name():
    prob = pd.Series([0.1, 0, 1, *[0.1] * 5], X.columns)
    fit = short_fit(X, Y, selection=bsur.Bernoulli(prob[::-1]))
    assert fit.pip.loc[["snp1", "snp2"]].to_numpy().tolist() == [[0] * 3, [1] * 3]
    assert_same_fit(short_fit(X, Y, selection=bsur.Bernoulli(prob.tolist())), fit)


ADJACENCY = np.array([[0, 0, 1], [0, 0, 0], [1, 0, 0]])


@pytest.mark.parametrize(
    "graph",
    [
        [("hdl", "bmi")],
        [(0, 2), (2, 0)],
        np.array([[0, 2]]),
        nx.Graph([("bmi", "hdl", {"weight": 0.3})]),
        ADJACENCY.astype(bool),
        ADJACENCY + np.eye(3),
        sparse.csr_matrix(ADJACENCY),
        pd.DataFrame(ADJACENCY, Y.columns, Y.columns).iloc[[1, 0, 2], [2, 1, 0]],
    ],
)
def test_every_form_of_graph_fixes_it(graph):
    fit = short_fit(X, Y, covariance=bsur.Sparse(graph=graph))
    np.testing.assert_array_equal(fit.edge_prob, ADJACENCY)


@pytest.mark.parametrize(
    ("covariance", "edges"),
    [("dense", 6), (bsur.Dense(), 6), ("diagonal", 0), (bsur.Sparse(graph=[]), 0)],
)
def test_complete_and_empty_graphs(covariance, edges):
    assert short_fit(X, Y, covariance=covariance).edge_prob.to_numpy().sum() == edges


def test_a_cycle_without_a_chord_is_refused():
    responses = np.random.default_rng(0).normal(size=(30, 4))
    with pytest.raises(ValueError, match="decomposable"):
        short_fit(None, responses, covariance=bsur.Sparse(graph=nx.cycle_graph(4)))


@pytest.mark.parametrize(
    ("prior", "error", "message"),
    [
        (bsur.Hotspot(o=0.1), TypeError, "Hotspot o must be a pair"),
        (bsur.Hotspot(pi=(1, -1)), ValueError, "pi"),
        (bsur.BetaBernoulli(a="1"), TypeError, "BetaBernoulli a must be a number"),
        (bsur.BetaBernoulli(shared=1), TypeError, "shared must be True or False"),
        (bsur.Bernoulli(None), TypeError, "Bernoulli prob must be a number"),
        (bsur.Bernoulli(1.5), ValueError, "prob"),
        (bsur.Bernoulli([0.1] * 24), ValueError, "24 predictors where the model has 8"),
        (bsur.Bernoulli(np.full((3, 8), 0.1)), ValueError, "3 predictors"),
        (bsur.Bernoulli(pd.Series(0.1, X.columns[1:])), ValueError, "lacks the predictor 'snp0'"),
        (bsur.Bernoulli(pd.DataFrame({"hdl": 0.1}, X.columns)), ValueError, "response 'ldl'"),
        (bsur.Bernoulli(pd.Series(0.1, [*X, "snp0"])), ValueError, "repeat: 'snp0'"),
        (bsur.MRF("edges.csv"), TypeError, "MRF edges must be a list of edges"),
        (bsur.MRF([A]), TypeError, r"a pair \(predictor, response\), not 'snp1'"),
        (bsur.MRF([(*A, *B)]), TypeError, "each edge in MRF edges"),
        (bsur.MRF([(A, B, "1")]), TypeError, "a weight in MRF edges"),
        (bsur.MRF([(A, B, np.nan)]), ValueError, "weight"),
        (bsur.MRF([(A, ("snp9", "hdl"))]), ValueError, "unknown predictor, 'snp9'"),
        (bsur.MRF([(A, (0, -1))]), ValueError, "unknown response, -1"),
        (bsur.MRF([(A, A)]), ValueError, r"joins \('snp1', 'hdl'\) to itself"),
        (bsur.MRF([(A, B, 1), (B, A, 2)]), ValueError, "two weights"),
        (bsur.MRF(sparse.eye(8)), ValueError, r"shape \(24, 24\)"),
        (bsur.MRF(pd.DataFrame({"predictor1": []})), ValueError, "lacks.*'response1'"),
    ],
)
def test_a_bad_selection_prior_is_named(prior, error, message):
    with pytest.raises(error, match=message):
        short_fit(X, Y, selection=prior)


@pytest.mark.parametrize(
    ("prior", "error", "message"),
    [
        (bsur.Dense(nu="3"), TypeError, "Dense nu must be a number"),
        (bsur.Dense(nu=-1), ValueError, "nu"),
        (bsur.Diagonal(tau=1), TypeError, "Diagonal tau must be a pair"),
        (bsur.Sparse(eta=(1, np.inf)), ValueError, "eta"),
        (bsur.Sparse(eta=(1, 1), graph=[]), ValueError, "not both"),
        (bsur.Sparse(graph=[("hdl", "tg")]), ValueError, "unknown response, 'tg'"),
        (bsur.Sparse(graph=ADJACENCY / 2), ValueError, "only 0 and 1, not 0.5"),
        (bsur.Sparse(graph=ADJACENCY.tolist()), ValueError, "a matrix as an array"),
    ],
)
def test_a_bad_covariance_prior_is_named(prior, error, message):
    with pytest.raises(error, match=message):
        short_fit(X, Y, covariance=prior)
