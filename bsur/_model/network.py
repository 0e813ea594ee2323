"""Lays out the networks of the network prior in the order of the responses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arguments import number, wrong_type
from bsur._model.graphs import is_networkx
from bsur._model.priors import Network
from bsur._native import core
from bsur._tables.conversion import as_table
from bsur._tables.foreign import as_pandas
from bsur._tables.labels import match, match_square
from bsur._wording import shown, some

REGRESSIONS = ("probability", "mean", "scale")


@dataclass(frozen=True)
class NetworkDesign:
    """A network prior with its names resolved. The core checks the values."""

    networks: dict[str, NDArray[np.float64]]  # Responses by responses.
    fixed: dict[str, list[float]]  # The coefficients that were given, by regression.

    @classmethod
    def resolve(cls, prior: Network, responses: pd.Index) -> Self:
        networks = {} if prior.networks is None else prior.networks
        if not isinstance(networks, Mapping):
            raise wrong_type("Network networks", "a dict from name to network", networks)
        for name in networks:
            if not isinstance(name, str) or not name.isprintable():
                raise wrong_type("the name of a network", "printable text", name)
        terms = pd.Index(["intercept", *networks])
        given = {name: getattr(prior, name) for name in REGRESSIONS}
        return cls(
            {n: _matrix(f"the network {shown(n)}", x, responses) for n, x in networks.items()},
            {n: _coefficients(f"Network {n}", x, terms) for n, x in given.items() if x is not None},
        )

    def native(self) -> "core.Covariance":
        probability, mean, scale = map(self.fixed.get, REGRESSIONS)
        return core.network_covariance(list(self.networks.items()), probability, mean, scale)


def _matrix(argument: str, source: Any, responses: pd.Index) -> NDArray[np.float64]:
    if is_networkx(source):
        return _graph_matrix(argument, source, responses)
    source = as_pandas(argument, source)
    if isinstance(source, pd.DataFrame):
        source = match_square(source, responses, argument, "response")
    values = as_table(argument, source).to_numpy()
    if values.shape != (shape := (len(responses), len(responses))):
        raise ValueError(
            f"{argument} must have a row and a column per response, so the shape {shape}, "
            f"not {values.shape}"
        )
    return values


def _graph_matrix(argument: str, graph: Any, responses: pd.Index) -> NDArray[np.float64]:
    """The edges' weights, which default to 1. Nodes are the responses' names or positions."""
    nodes = responses.tolist()
    if absent := [name for name in nodes if name not in graph]:
        nodes = list(range(len(responses)))
        if set(graph) != set(nodes):
            raise ValueError(
                f"{argument} lacks the response {some(absent)}: each must be a node, even one "
                "without edges"
            )
    place = {node: i for i, node in enumerate(nodes)}
    values = np.zeros((len(nodes), len(nodes)))
    for first, second, weight in graph.edges(data="weight", default=1.0):
        if first != second and first in place and second in place:
            values[place[first], place[second]] += number(f"a weight in {argument}", weight)
    return values if graph.is_directed() else values + values.T


def _coefficients(argument: str, given: object, terms: pd.Index) -> list[float]:
    if isinstance(given, pd.Series):
        given = given.to_numpy()[match(given.index, terms, argument, "term")]
    items = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(items, list | tuple):
        raise wrong_type(argument, "a list of the intercept and a coefficient per network", given)
    return [number(f"{argument}[{i}]", item) for i, item in enumerate(items)]
