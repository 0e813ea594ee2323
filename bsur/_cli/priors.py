"""The priors of a fit, from the options and the files that they name."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

import bsur
from bsur._cli.header import open_records
from bsur._cli.inputs import Inputs
from bsur._cli.numerals import parse_number
from bsur._cli.options import value_of
from bsur._cli.reading import BINARY_SUFFIXES, edges_of, read_edges
from bsur._cli.source import Source, naming
from bsur._cli.status import note
from bsur._model.graphs import EDGE_COLUMNS
from bsur._model.priors import CovariancePrior, SelectionPrior
from bsur._model.translation import COVARIANCES
from bsur._tables.labels import require_unique
from bsur._wording import counted, some

# Each option's prior, and whether that prior needs it.
_OPTIONS = {
    "prob": ("bernoulli", True),
    "mrf": ("mrf", True),
    "meta-covariates": ("meta", True),
    "shared": ("beta-bernoulli", False),
    "mrf-d": ("mrf", False),
    "mrf-e": ("mrf", False),
    "meta-method": ("meta", False),
    "theta-sd": ("meta", False),
    "meta-hotspots": ("meta", False),
    "response-intercepts": ("meta", False),
}
_ENDS = ("response1", "response2")
# What --prior can set, by the name of the prior. All but a, b and nu take several numbers.
_HYPERPARAMETERS = {
    "hotspot": ("o", "pi"),
    "beta-bernoulli": ("a", "b"),
    "meta": ("theta", "pi"),
    "sparse": ("nu", "tau", "eta"),
    "dense": ("nu", "tau"),
    "diagonal": ("nu", "tau"),
    "network": ("probability", "mean", "scale"),
}


def prior_names(arguments: Namespace) -> tuple[str, str]:
    """Of the priors on selection and on the covariance, once their options prove consistent."""
    given = [option for option in _OPTIONS if value_of(arguments, option) is not None]
    implied = (_OPTIONS[option][0] for option in given if _OPTIONS[option][1])
    name = arguments.selection or next(implied, "hotspot")
    for option, (prior, required) in _OPTIONS.items():
        if option in given and name != prior:
            raise ValueError(f"--{option} belongs to the {prior} prior, not the {name} prior")
        if option not in given and name == prior and required:
            raise ValueError(f"--selection {prior} needs --{option}")
    covariance = arguments.covariance or ("network" if arguments.network else "sparse")
    for option, prior in (("network", "network"), ("graph", "sparse")):
        if getattr(arguments, option) and covariance != prior:
            raise ValueError(f"--{option} belongs to --covariance {prior}, not {covariance}")
    settable = [*_HYPERPARAMETERS.get(name, ()), *_HYPERPARAMETERS[covariance], "slab"]
    if unknown := [key for key, _ in arguments.prior if key not in settable]:
        raise ValueError(
            f"--prior cannot set {some(unknown)} of the {name} and {covariance} priors, only "
            + ", ".join(settable)
        )
    return name, covariance


def priors(
    arguments: Namespace, inputs: Inputs, predictors: pd.Index, responses: pd.Index
) -> dict[str, Any]:
    """The arguments of `bsur.fit` that choose the priors."""
    selection, covariance = prior_names(arguments)
    given = {
        key: values[0] if key in ("a", "b", "nu") and len(values) == 1 else values
        for key, values in arguments.prior
    }

    def adjusted(name: str, prior: Any) -> Any:
        keys = given.keys() & _HYPERPARAMETERS.get(name, ())
        return replace(prior, **{key: given[key] for key in keys})

    return {
        "selection": adjusted(selection, _selection(selection, arguments, inputs, predictors)),
        "covariance": adjusted(covariance, _covariance(covariance, arguments, inputs, responses)),
        "slab": given.get("slab"),
        "standardize": not arguments.no_standardize,
    }


def _selection(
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
        if len(arguments.prob) == 1 and (prob := parse_number(arguments.prob[0])) is not None:
            return bsur.Bernoulli(prob)
        table = inputs.by_predictor("prob", "matrix", predictors)
        return bsur.Bernoulli(table.iloc[:, 0] if table.shape[1] == 1 else table)
    return (
        bsur.Hotspot() if name == "hotspot" else bsur.BetaBernoulli(shared=bool(arguments.shared))
    )


def _covariance(
    name: str, arguments: Namespace, inputs: Inputs, responses: pd.Index
) -> CovariancePrior:
    def read(option: str, path: Path) -> pd.DataFrame:
        details = {
            "path": path,
            "columns": (),
            "skipped": (),
            "unit": "response",
            "known": set(responses),
        }
        return _network(inputs.source(option, "matrix", **details), inputs, responses)

    if arguments.graph:
        return bsur.Sparse(graph=read("graph", Path(arguments.graph[0])))
    if name != "network":
        return cast(CovariancePrior, COVARIANCES[name])
    paths = [Path(path) for path in arguments.network or ()]
    names = pd.Index([Path(path.name.removesuffix(".gz")).stem for path in paths])
    require_unique(names, "the names of the --network files")
    return bsur.Network({n: read("network", path) for n, path in zip(names, paths, strict=True)})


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
