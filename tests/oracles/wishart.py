"""The hyper-inverse Wishart prior, with every decomposable graph listed.

A graph's code has a bit for each of `pairs`. Arrays have a leading axis of independent cases.
"""

from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np
from scipy.special import betaln, logsumexp, multigammaln, softmax

import bsur
from oracles.defaults import TAU_PER_RESPONSE


def pairs(nodes):
    return [(a, b) for b in range(nodes) for a in range(b)]


def graph_of(nodes, edges):
    graph = nx.empty_graph(nodes)
    graph.add_edges_from(edges)
    return graph


@cache
def all_graphs(nodes):
    """In the order of their codes."""
    possible = pairs(nodes)
    return [
        graph_of(nodes, [pair for bit, pair in enumerate(possible) if code >> bit & 1])
        for code in range(2 ** len(possible))
    ]


def families(graph):
    """Each node and its parents, found by removing a node whose neighbours are all joined."""
    left = graph.copy()
    while left:
        node = next(v for v in left if all(left.has_edge(*e) for e in combinations(left[v], 2)))
        yield node, sorted(left[node])
        left.remove_node(node)


def choose(probabilities, rng):
    """An index for each row."""
    return (probabilities.cumsum(axis=1)[:, :-1] < rng.random((len(probabilities), 1))).sum(axis=1)


class Wishart:
    def __init__(self, prior, responses):
        self.size = responses
        self.delta = prior.nu - responses + 1
        self.tau_prior = prior.tau or TAU_PER_RESPONSE
        self.tau_count = 1 if prior.tau else responses
        self.eta = getattr(prior, "eta", None)
        if self.eta:
            self.graphs = [graph for graph in all_graphs(responses) if nx.is_chordal(graph)]
        elif isinstance(prior, bsur.Sparse):
            self.graphs = [graph_of(responses, prior.graph)]
        else:
            self.graphs = [graph_of(responses, pairs(responses) * isinstance(prior, bsur.Dense))]
        self.adjacency = np.array([nx.to_numpy_array(graph) for graph in self.graphs])
        self.edges = self.adjacency.sum(axis=(1, 2)) / 2
        weights = betaln(*self.eta_given(self.edges)) if self.eta else np.zeros(1)
        self.log_prior = weights - logsumexp(weights)

        # A density on a graph is a product of densities on complete sets, to these powers.
        self._families = [list(families(graph)) for graph in self.graphs]
        self._powers = {}
        for index, members in enumerate(self._families):
            for node, parents in members:
                for nodes, power in ((sorted([node, *parents]), 1), (parents, -1)):
                    powers = self._powers.setdefault(tuple(nodes), np.zeros(len(self.graphs)))
                    powers[index] += power
        del self._powers[()]

    def eta_given(self, edges):
        """The parameters of eta's beta distribution."""
        return self.eta[0] + edges, self.eta[1] + len(pairs(self.size)) - edges

    def log_joint(self, products, tau, samples):
        """log p(G) p(U | G, tau) for each graph, up to a constant. `products` is U'U."""
        terms = []
        for nodes, block in self._blocks(products, tau):
            prior = (self.delta + len(nodes) - 1) / 2
            posterior = prior + samples / 2
            terms.append(
                prior * np.log(self._each(tau)[:, nodes]).sum(axis=1)
                - posterior * np.linalg.slogdet(block)[1]
                + multigammaln(posterior, len(nodes))
                - multigammaln(prior, len(nodes))
            )
        return self.log_prior + np.column_stack(terms) @ np.array(list(self._powers.values()))

    def mean_precision(self, products, tau, samples):
        probabilities = softmax(self.log_joint(products, tau, samples), axis=1)
        mean = np.zeros_like(products)
        for nodes, block in self._blocks(products, tau):
            weight = (probabilities @ self._powers[nodes]) * (self.delta + samples + len(nodes) - 1)
            mean[:, *np.ix_(nodes, nodes)] += weight[:, None, None] * np.linalg.inv(block)
        return mean

    def draw_precision(self, graphs, products, tau, samples, rng):
        """Regresses each response on its parents. `graphs` holds places in `self.graphs`."""
        scatter = self._scatter(products, tau)
        precision = np.zeros_like(scatter)
        for index in np.unique(graphs):
            here = scatter[graphs == index]
            rows = np.zeros_like(here)
            for node, parents in self._families[index]:
                spread = np.linalg.inv(here[:, parents][:, :, parents])
                slope = np.einsum("nij,nj->ni", spread, here[:, parents, node])
                left = here[:, node, node] - (slope * here[:, parents, node]).sum(axis=1)
                sd = np.sqrt(left / rng.chisquare(self.delta + len(parents) + samples, len(here)))
                noise = rng.normal(size=slope.shape)
                rows[:, node, node] = 1 / sd
                rows[:, node, parents] = -slope / sd[:, None] + np.einsum(
                    "nij,nj->ni", np.linalg.cholesky(spread), noise
                )
            precision[graphs == index] = rows.swapaxes(1, 2) @ rows
        return precision

    def _each(self, tau):
        return tau * np.ones(self.size)

    def _scatter(self, products, tau):
        return products + self._each(tau)[:, None, :] * np.eye(self.size)

    def _blocks(self, products, tau):
        scatter = self._scatter(products, tau)
        return [(nodes, scatter[:, *np.ix_(nodes, nodes)]) for nodes in self._powers]


def partial_correlations(precision):
    root = np.sqrt(np.einsum("...ii->...i", precision))
    return 2 * np.eye(root.shape[-1]) - precision / root[..., None] / root[..., None, :]
