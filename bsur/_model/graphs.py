"""Reads the graphs that priors take, in any of their forms, as lists of distinct edges."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arguments import number, wrong_type
from bsur._arrays import Positions
from bsur._tables.conversion import as_table
from bsur._tables.foreign import as_pandas
from bsur._tables.labels import Labels, locate, match_square
from bsur._wording import shown, some

EDGE_COLUMNS = ("predictor1", "response1", "predictor2", "response2")


class Edges(NamedTuple):
    first: Positions
    second: Positions
    weight: NDArray[np.float64]


def cell_edges(source: Any, labels: Labels) -> Edges:
    """The edges of a Markov random field, between cells predictor + predictors * response."""
    argument, size = "MRF edges", len(labels.predictors)

    def cells(predictors: list[Any], responses: list[Any]) -> Positions:
        rows = locate(predictors, labels.predictors, argument, "predictor")
        return rows + size * locate(responses, labels.responses, argument, "response")

    def nodes(listed: list[Any]) -> Positions:
        pairs = [_as_cell(node, labels.responses) for node in listed]
        return cells([pair[0] for pair in pairs], [pair[1] for pair in pairs])

    def describe(cell: int) -> str:
        return f"({shown(labels.predictors[cell % size])}, {shown(labels.responses[cell // size])})"

    source = as_pandas(argument, source)
    if isinstance(source, pd.DataFrame):
        if absent := [name for name in EDGE_COLUMNS if name not in source]:
            raise ValueError(f"the table of {argument} lacks the columns {some(absent, 4)}")
        ends = [source[name].tolist() for name in EDGE_COLUMNS]
        weight = source["weight"] if "weight" in source else np.ones(len(source))
        weights = as_table(argument, weight).to_numpy()[:, 0]
        edges = Edges(cells(*ends[:2]), cells(*ends[2:]), weights)
    elif _is_matrix(source):
        edges = _matrix_edges(argument, source, size * len(labels.responses))
    else:
        edges = _listed_edges(argument, source, nodes)
    return _distinct(argument, edges, describe)


def response_edges(source: Any, responses: pd.Index) -> list[tuple[int, int]]:
    """The edges of a fixed graph on the responses."""
    argument = "Sparse graph"
    source = as_pandas(argument, source)
    if isinstance(source, pd.DataFrame):
        source = as_table(
            argument, match_square(source, responses, argument, "response")
        ).to_numpy()
    if _is_matrix(source):
        edges = _matrix_edges(argument, source, len(responses))
        if (odd := edges.weight[edges.weight != 1]).size:
            raise ValueError(f"{argument} must hold only 0 and 1, not {odd[0]}")
    else:
        listed = list(source.edges()) if is_networkx(source) else source
        edges = _listed_edges(
            argument, listed, lambda nodes: locate(nodes, responses, argument, "response")
        )
        if (edges.weight != 1).any():
            raise ValueError(f"{argument} takes pairs of responses, or a matrix as an array")
    edges = _distinct(argument, edges, lambda node: shown(responses[node]))
    return list(zip(edges.first.tolist(), edges.second.tolist(), strict=True))


def is_networkx(source: object) -> bool:
    return hasattr(source, "edges") and hasattr(source, "nodes")


def _is_matrix(source: object) -> bool:
    if isinstance(source, np.ndarray):
        return source.ndim == 2 and source.shape[0] == source.shape[1]
    return hasattr(source, "tocoo")


def _is_sequence(value: object) -> bool:
    return isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _as_cell(node: Any, responses: pd.Index) -> Any:
    if _is_sequence(node) and len(node) == 2:
        return node
    if len(responses) == 1:
        return node, responses[0]
    raise wrong_type("each end of the MRF edges", "a pair (predictor, response)", node)


def _matrix_edges(argument: str, matrix: Any, nodes: int) -> Edges:
    """The nonzero entries off the diagonal."""
    if matrix.shape != (nodes, nodes):
        raise ValueError(f"{argument} must have the shape {(nodes, nodes)}, not {matrix.shape}")
    if isinstance(matrix, np.ndarray):
        dense = as_table(argument, matrix).to_numpy()
        rows, columns = np.nonzero(dense)
        weight = dense[rows, columns]
    else:
        entries = matrix.tocoo()
        rows, columns = entries.row.astype(np.intp), entries.col.astype(np.intp)
        weight = as_table(argument, entries.data).to_numpy()[:, 0]
    keep = (rows != columns) & (weight != 0)
    return Edges(rows[keep], columns[keep], weight[keep])


def _listed_edges(argument: str, source: Any, nodes: Callable[[list[Any]], Positions]) -> Edges:
    if is_networkx(source):
        source = source.edges(data="weight", default=1.0)
    if not isinstance(source, Iterable) or isinstance(source, str | bytes | Mapping):
        raise wrong_type(argument, "a list of edges, a networkx graph or a matrix", source)
    edges = list(source)
    for edge in edges:
        if not _is_sequence(edge) or len(edge) not in (2, 3):
            raise wrong_type(f"each edge in {argument}", "a pair of nodes", edge)
    weights = [number(f"a weight in {argument}", e[2]) if len(e) == 3 else 1.0 for e in edges]
    return Edges(nodes([e[0] for e in edges]), nodes([e[1] for e in edges]), np.array(weights))


def _distinct(argument: str, edges: Edges, describe: Callable[[int], str]) -> Edges:
    """Each edge once, in a fixed order, so that the draws do not depend on how it was listed."""
    low, high = np.minimum(edges.first, edges.second), np.maximum(edges.first, edges.second)
    if (loops := low[low == high]).size:
        raise ValueError(f"an edge in {argument} joins {describe(loops[0])} to itself")
    order = np.lexsort((high, low))
    low, high, weight = low[order], high[order], edges.weight[order]
    again = np.flatnonzero((low[1:] == low[:-1]) & (high[1:] == high[:-1])) + 1
    differs = ~np.isclose(weight[again], weight[again - 1], rtol=1e-9, atol=0, equal_nan=True)
    if differs.any():
        at = again[differs][0]
        raise ValueError(
            f"the edge between {describe(low[at])} and {describe(high[at])} is in {argument} "
            f"with two weights, {weight[at - 1]} and {weight[at]}"
        )
    return Edges(np.delete(low, again), np.delete(high, again), np.delete(weight, again))
