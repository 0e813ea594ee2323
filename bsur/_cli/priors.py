"""The priors of `bsur fit`, from its options and the files that they name."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bsur
from bsur._cli.header import open_records
from bsur._cli.inputs import Inputs
from bsur._cli.reading import BINARY_SUFFIXES, edges_of, read_edges
from bsur._cli.source import Source, naming
from bsur._cli.status import note
from bsur._graphs import EDGE_COLUMNS
from bsur._labels import require_unique
from bsur._priors import SelectionPrior
from bsur._wording import counted, some

# Each option's prior, and whether that prior needs it.
_OPTIONS = {
    "prob": ("bernoulli", True),
    "mrf": ("mrf", True),
    "meta-covariates": ("meta", True),
    "mrf-d": ("mrf", False),
    "mrf-e": ("mrf", False),
    "meta-method": ("meta", False),
    "theta-sd": ("meta", False),
    "meta-hotspots": ("meta", False),
    "response-intercepts": ("meta", False),
}
_ENDS = ("response1", "response2")


def prior_names(arguments: Namespace) -> tuple[str, str]:
    """Of the priors on selection and on the covariance, once their options prove consistent."""
    given = [o for o in _OPTIONS if getattr(arguments, o.replace("-", "_")) is not None]
    implied = (_OPTIONS[option][0] for option in given if _OPTIONS[option][1])
    name = arguments.selection or next(implied, "hotspot")
    for option, (prior, required) in _OPTIONS.items():
        if option in given and name != prior:
            raise ValueError(f"--{option} belongs to the {prior} prior, not the {name} prior")
        if option not in given and name == prior and required:
            raise ValueError(f"--selection {prior} needs --{option}")
    if name == "meta" and not arguments.x:
        raise ValueError("--meta-covariates describes the columns of --x, which is not given")
    covariance = arguments.covariance or ("network" if arguments.network else "sparse")
    if arguments.network and covariance != "network":
        raise ValueError(f"--network belongs to --covariance network, not {covariance}")
    return name, covariance


def selection_prior(
    name: str, arguments: Namespace, inputs: Inputs, predictors: pd.Index
) -> SelectionPrior:
    if name == "mrf":
        edges = read_edges(inputs.source("mrf", "numbers"), EDGE_COLUMNS)
        return bsur.MRF(edges, arguments.mrf_d, arguments.mrf_e)
    if name == "meta":
        return bsur.MetaCovariates(
            inputs.by_predictor("meta-covariates", "both", predictors),
            arguments.meta_method,
            arguments.theta_sd,
            response_intercepts=bool(arguments.response_intercepts),
            hotspots=bool(arguments.meta_hotspots),
        )
    if name == "bernoulli":
        return bsur.Bernoulli(arguments.prob)
    return bsur.Hotspot() if name == "hotspot" else bsur.BetaBernoulli()


def covariance_prior(name: str, arguments: Namespace, inputs: Inputs, responses: pd.Index) -> Any:
    if name != "network":
        return name
    paths = [Path(path) for path in arguments.network or ()]
    names = pd.Index([Path(path.name.removesuffix(".gz")).stem for path in paths])
    require_unique(names, "the names of the --network files")
    sources = (
        inputs.source("network", "matrix", path=path, columns=(), unit="response") for path in paths
    )
    networks = (_network(source, inputs, responses) for source in sources)
    return bsur.Network(dict(zip(names, networks, strict=True)))


def _network(source: Source, inputs: Inputs, responses: pd.Index) -> pd.DataFrame:
    """From a square table, or from a list of edges in which absent pairs have 0."""
    if source.suffix not in BINARY_SUFFIXES:
        with naming(source.path), open_records(replace(source, layout=["header"])) as records:
            if set(_ENDS) & {name.lower() for name in records.names}:
                return _from_edges(edges_of(records, source, _ENDS), responses, source.path)
    return inputs.read(source)


def _from_edges(edges: pd.DataFrame, responses: pd.Index, path: Path) -> pd.DataFrame:
    ends = np.array([responses.get_indexer(pd.Index(edges[name])) for name in _ENDS])
    inside = (ends >= 0).all(axis=0)
    unknown = sorted({*edges[_ENDS[0]], *edges[_ENDS[1]]} - {*responses})
    note(
        f"read {path}: {counted(int(inside.sum()), 'edge')}"
        + f"; left out those of {some(unknown)}, which --y lacks" * bool(unknown)
    )
    (first, second), weights = np.sort(ends[:, inside], axis=0), edges["weight"].to_numpy()[inside]
    matrix = np.zeros((len(responses), len(responses)))
    matrix[first, second] = weights
    if len(wrong := np.flatnonzero(matrix[first, second] != weights)):
        pair = responses[[first[wrong[0]], second[wrong[0]]]].tolist()
        raise ValueError(f"the edge between {some(pair)} has two weights, or a missing one")
    return pd.DataFrame(matrix + matrix.T, responses, responses)
