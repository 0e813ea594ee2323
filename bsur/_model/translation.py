"""Translates the priors for the core, with names resolved to positions."""

from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arguments import choice, flag, number, optional, pair, wrong_type
from bsur._model.graphs import cell_edges, response_edges
from bsur._model.meta import MetaDesign
from bsur._model.network import NetworkDesign
from bsur._model.priors import MRF, Bernoulli, BetaBernoulli, Dense, Diagonal, Hotspot, Sparse
from bsur._native import core
from bsur._tables.conversion import as_table
from bsur._tables.foreign import as_pandas
from bsur._tables.labels import Labels, match

COVARIANCES = {"sparse": Sparse(), "dense": Dense(), "diagonal": Diagonal()}


def native_model(
    selection: object, covariance: object, slab: object, standardize: object, labels: Labels
) -> "core.Model":
    return core.Model(
        _selection(selection, labels),
        _covariance(covariance, labels.responses),
        optional(pair, "slab", slab),
        flag("standardize", standardize),
    )


def _selection(
    prior: object, labels: Labels
) -> "core.Hotspot | core.BetaBernoulli | core.Bernoulli | core.Mrf | core.MetaCovariates":
    match prior:
        case Hotspot(o, pi):
            return core.Hotspot(optional(pair, "Hotspot o", o), optional(pair, "Hotspot pi", pi))
        case BetaBernoulli(a, b, shared):
            return core.BetaBernoulli(
                optional(number, "BetaBernoulli a", a),
                optional(number, "BetaBernoulli b", b),
                flag("BetaBernoulli shared", shared),
            )
        case Bernoulli(prob):
            return core.Bernoulli(_probabilities(prob, labels))
        case MRF(edges, d, e):
            strengths = optional(number, "MRF d", d), optional(number, "MRF e", e)
            return core.Mrf(*cell_edges(edges, labels), *strengths)
        case MetaDesign():
            return prior.native()
    expected = "Hotspot(), BetaBernoulli(), Bernoulli(...), MRF(...) or MetaCovariates(...)"
    raise wrong_type("selection", expected, prior)


def _probabilities(prob: object, labels: Labels) -> NDArray[np.float64]:
    argument = "Bernoulli prob"
    if prob is None or isinstance(prob, Real | str):
        return np.array([number(argument, prob)])
    prob = as_pandas(argument, prob)
    table = as_table(argument, prob)
    values = table.to_numpy()[match(table.row_axis, labels.predictors, argument, "predictor")]
    if len(table.columns) == 1 and not isinstance(prob, pd.DataFrame):
        return values
    return values[:, match(table.column_axis, labels.responses, argument, "response")]


def _covariance(prior: object, responses: pd.Index) -> "core.Covariance":
    if isinstance(prior, NetworkDesign):
        return prior.native()
    if isinstance(prior, str):
        prior = COVARIANCES[choice("covariance", prior, COVARIANCES)]
    if not isinstance(prior, Sparse | Dense | Diagonal):
        raise wrong_type("covariance", "Sparse(), Dense(), Diagonal(), Network() or a name", prior)
    name, edges, eta = type(prior).__name__, [], None
    if not isinstance(prior, Sparse):
        kind = core.GraphKind.complete if isinstance(prior, Dense) else core.GraphKind.empty
    elif prior.graph is None:
        kind, eta = core.GraphKind.learned, optional(pair, "Sparse eta", prior.eta)
    elif prior.eta is None:
        kind, edges = core.GraphKind.fixed, response_edges(prior.graph, responses)
    else:
        raise ValueError("Sparse takes eta, to learn the graph, or a fixed graph, but not both")
    nu, tau = optional(number, f"{name} nu", prior.nu), optional(pair, f"{name} tau", prior.tau)
    return core.Covariance(kind, edges, nu, tau, eta)
