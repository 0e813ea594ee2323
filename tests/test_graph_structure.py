"""The test for decomposability and the junction tree against networkx, under random moves."""

from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from oracles.wishart import all_graphs

SIZES = [2, 10, 20, 64, 65, 135]  # A word of the core's bit sets holds 64 nodes.


def encoded(graph):
    return [len(graph), graph.number_of_edges(), *(node for edge in graph.edges for node in edge)]


def toggle(graph, a, b):
    (graph.remove_edge if graph.has_edge(a, b) else graph.add_edge)(a, b)


def random_decomposable(nodes, rng):
    """Each node joins part of an earlier clique."""
    graph, cliques = nx.empty_graph(nodes), [[]]
    for node in rng.permutation(nodes).tolist():
        parents = [other for other in cliques[rng.integers(len(cliques))] if rng.random() < 0.75]
        graph.add_edges_from((node, parent) for parent in parents)
        cliques.append([*parents, node])
    return graph


@cache
def random_moves(nodes):
    """The pairs that were tried, whether each was allowed, and graphs from along the way."""
    rng = np.random.default_rng(nodes)
    graph = random_decomposable(nodes, rng)
    tried, allowed, graphs = [], [], []
    for step in range(240):
        if step % 40 == 0:
            graphs.append(graph.copy())
        # Most distant pairs are refused for the same dull reason, so near ones get more turns.
        a = int(rng.integers(nodes))
        near = nx.single_source_shortest_path_length(graph, a, rng.integers(1, 3)).keys() - {a}
        b = int(rng.choice(sorted(near if near and step % 4 else set(graph) - {a})))
        toggle(graph, a, b)
        parts = [part for part in nx.biconnected_components(graph) if {a, b} <= part]
        tried.append((a, b))
        allowed.append(all(nx.is_chordal(nx.Graph(graph.subgraph(part))) for part in parts))
        if not allowed[-1]:
            toggle(graph, a, b)
    return tried, allowed, graphs


def junction_trees(probe, graphs):
    """For each graph the chordless node, and the cliques as (parent, separator, members)."""
    lines = (line.astype(int).tolist() for line in probe("trees", *map(encoded, graphs)))
    for _ in graphs:
        chordless, count = next(lines)
        cliques = [next(lines) for _ in range(count)]
        yield chordless, [(parent, set(rest[:size]), rest) for parent, size, *rest in cliques]


def assert_junction_tree(graph, cliques):
    assert sorted(sorted(c[2]) for c in cliques) == sorted(map(sorted, nx.find_cliques(graph)))
    seen = set()
    for place, (parent, separator, members) in enumerate(cliques):
        assert separator == seen & set(members)
        if separator:
            assert 0 <= parent < place
            assert separator <= set(cliques[parent][2])
        else:
            assert parent == -1
        seen.update(members)


def on_chordless_cycle(graph, node):
    """Whether two neighbours that are not joined are linked by a path around all the others."""
    far = set(graph) - {node, *graph[node]}
    return any(
        not graph.has_edge(a, b) and nx.has_path(graph.subgraph(far | {a, b}), a, b)
        for a, b in combinations(graph[node], 2)
    )


@pytest.mark.parametrize("nodes", SIZES)
def test_an_edge_can_be_toggled_if_the_graph_stays_decomposable(probe, nodes):
    tried, allowed, graphs = random_moves(nodes)
    assert nodes == 2 or set(allowed) == {True, False}
    assert probe("toggle", encoded(graphs[0]), tried)[0].tolist() == allowed


def test_one_tree_is_rebuilt_for_graphs_of_many_sizes(probe):
    graphs = [graph for nodes in SIZES for graph in random_moves(nodes)[2]]
    graphs += [nx.complete_graph(70), nx.empty_graph(1), nx.empty_graph(66)]
    for graph, (chordless, cliques) in zip(graphs, junction_trees(probe, graphs), strict=True):
        assert chordless == -1
        assert_junction_tree(graph, cliques)


def test_a_graph_gets_a_tree_or_the_blame_falls_on_a_chordless_cycle(probe):
    graphs = all_graphs(5) + [nx.gnp_random_graph(9, 0.4, seed) for seed in range(300)]
    for graph, (chordless, cliques) in zip(graphs, junction_trees(probe, graphs), strict=True):
        if chordless == -1:
            assert nx.is_chordal(graph)
            assert_junction_tree(graph, cliques)
        else:
            assert on_chordless_cycle(graph, chordless)
