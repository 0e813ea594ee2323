"""Aligns and codes all that is known about each row, for a fit and for new samples alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from bsur._arguments import choice, wrong_type
from bsur._arrays import Doubles, Positions, spans
from bsur._data import predictors
from bsur._data.equations import Block, Equations, Source, sources_by_response
from bsur._data.groups import Groups, Loading
from bsur._data.kinship import Kinship
from bsur._tables.alignment import align_rows
from bsur._tables.conversion import as_frame, as_table
from bsur._tables.foreign import as_pandas
from bsur._tables.ids import refuse_id_columns
from bsur._tables.labels import Labels, are_positions, match
from bsur._tables.table import Table, require_finite
from bsur._wording import shown, some


class Inputs(NamedTuple):
    """The arguments that describe rows, as the user gave them."""

    X: object
    Y: object
    covariates: object
    weights: object
    groups: object
    kinship: object


class Condensed(NamedTuple):
    """Responses whose rows stand for another number of samples."""

    rows: pd.DataFrame
    samples: int


@dataclass(frozen=True)
class Samples:
    """Rows in one order. X and Y are views of the user's data."""

    index: pd.Index
    used: Positions  # The rows that inform the fit.
    x: Table
    y: Table
    covariates: list[Block]
    weights: Doubles
    loadings: list[Loading]  # One per random effect.


@dataclass(frozen=True)
class Coding:
    """What the fitted rows have settled about how to read any row."""

    labels: Labels
    equations: Equations
    predictor_means: Doubles | None  # None if gaps are refused.
    groups: Groups
    kinship: Kinship | None

    @property
    def effects(self) -> dict[str, int]:
        """The number of levels or columns of each random effect."""
        sizes = dict(zip(self.groups.names, map(len, self.groups.levels), strict=True))
        return sizes | ({"kinship": self.kinship.design.shape[1]} if self.kinship else {})


def fitted_samples(
    inputs: Inputs,
    formula: object,
    missing_predictors: object,
    align: object,
    memory_limit: float | None,
) -> tuple[Samples, Coding]:
    impute = choice("missing_predictors", missing_predictors, ("error", "mean")) == "mean"
    if inputs.Y is None:
        raise wrong_type("Y", "an array or a data frame", inputs.Y)
    x, y = as_table("X", inputs.X, memory_limit), as_table("Y", inputs.Y)
    if not len(y.columns):
        raise ValueError("Y has no columns")
    refuse_id_columns(x, y)
    sources = sources_by_response(inputs.covariates, y.columns)
    outlines = _kinship_outline(inputs.kinship, align)
    tables, index, weights, frame = _aligned(inputs, [x, y], sources, outlines, align)
    x, y = tables["X"], tables["Y"]
    used = _informative_rows(y, weights, index)

    means = predictors.observed_means(x.subset(used)) if impute else None
    if means is not None or inputs.kinship is not None:  # Otherwise the core looks for gaps.
        x = _completed(x, means, used, index)
    equations, blocks = Equations.learn(sources, formula, y.columns, tables, index, used)
    groups = Groups.learn(pd.DataFrame() if frame is None else frame.iloc[used])
    loadings, kinship = groups.loadings(frame, tables.get("groups"), len(index)), None
    if inputs.kinship is not None:
        if "kinship" in groups.names:
            raise ValueError("a column of groups is named 'kinship', as that effect is: rename it")
        kinship, loading = Kinship.learn(inputs.kinship, x, index, used, weights, memory_limit)
        loadings.append(loading)
    coding = Coding(
        Labels(x.columns, y.columns, equations.names), equations, means, groups, kinship
    )
    # A row of weight 0 is held out, and is predicted as an ordinary one.
    return Samples(index, used, x, y, blocks, np.where(weights > 0, weights, 1), loadings), coding


def new_samples(inputs: Inputs, coding: Coding, responses_argument: str) -> Samples:
    """Columns are matched by name. Responses that `inputs.Y` lacks are missing."""
    labels = coding.labels
    x = as_fitted(inputs.X, labels.predictors)
    y = _some_responses(responses_argument, inputs.Y, labels.responses)
    sources = sources_by_response(inputs.covariates, labels.responses)
    tables, index, weights, frame = _aligned(inputs, [x, y], sources, [], "exact")
    if not weights.all():
        raise ValueError(f"weights must be above 0, but row {shown(index[weights == 0][0])} has 0")
    rows = np.arange(len(index))
    x = _completed(tables["X"], coding.predictor_means, rows, index)
    y = tables[responses_argument]
    _observed_rows(y, rows, index)
    loadings = coding.groups.loadings(frame, tables.get("groups"), len(index))
    if coding.kinship is not None:
        loadings.append(coding.kinship.loading(inputs.kinship, x, index))
    elif inputs.kinship is not None:
        raise ValueError("kinship was given, but the fit has none")
    blocks = coding.equations.code(sources, tables, index)
    return Samples(index, rows[:0], x, y, blocks, weights, loadings)


def _aligned(
    inputs: Inputs,
    tables: list[Table],
    sources: list[Source | None],
    outlines: list[Table],
    align: object,
) -> tuple[dict[str, Table], pd.Index, Doubles, pd.DataFrame | None]:
    """The tables by argument, the rows' labels, their weights and their groups."""
    labels = inputs.groups
    if isinstance(labels, Mapping):
        raise wrong_type("groups", "a series, a data frame or an array of labels", labels)
    groups = None if labels is None else Source(*as_frame("groups", labels))
    distinct = {source.outline.argument: source.outline for source in (*sources, groups) if source}
    every = [*tables, *distinct.values(), as_table("weights", inputs.weights), *outlines]
    aligned, index = align_rows(every, align)
    frame = None if groups is None else groups.aligned(aligned, index)
    return aligned, index, _weights(aligned["weights"], index), frame


def _kinship_outline(kinship: object, align: object) -> list[Table]:
    """A kinship matrix with ids may cover more samples than the study has."""
    if kinship is None or isinstance(kinship, str):
        return []
    _, outline = as_frame("kinship", kinship)
    return [outline] if outline.ids is None or align == "inner" else []


def _weights(table: Table, index: pd.Index) -> Doubles:
    if table.length is None:
        return np.ones(len(index))
    if len(table.columns) != 1:
        raise ValueError(f"weights must have one column, not {len(table.columns)}")
    weights = table.take(np.arange(len(index)))[:, 0]
    if not (usable := np.isfinite(weights) & (weights >= 0)).all():
        row = int(np.argmin(usable))
        raise ValueError(
            f"weights must be finite and not negative, but row {shown(index[row])} has "
            f"{weights[row]}"
        )
    return weights


def _observed_rows(y: Table, rows: Positions, index: pd.Index) -> tuple[Positions, Positions]:
    """Those of the rows that have a response, and the number of values of each response."""
    informative, counts = np.zeros(len(rows), bool), np.zeros(len(y.columns), np.intp)
    for span in spans(len(rows), len(y.columns)):
        values = y.take(rows[span])
        observed = ~np.isnan(values)
        require_finite(y.argument, np.where(observed, values, 0), y.columns, index[rows[span]])
        informative[span] = observed.any(axis=1)
        counts += observed.sum(axis=0)
    return rows[informative], counts


def _informative_rows(y: Table, weights: Doubles, index: pd.Index) -> Positions:
    used, counts = _observed_rows(y, np.flatnonzero(weights), index)
    if len(used) < 3:
        which = "" if len(used) == len(index) else " with a response and a weight above 0"
        raise ValueError(f"too few samples: Y has {len(used)} rows{which}, and 3 are needed")
    if not counts.all():
        raise ValueError(f"Y has no observed value of {some(y.columns[counts == 0].tolist())}")
    return used


def _completed(x: Table, means: Doubles | None, rows: Positions, index: pd.Index) -> Table:
    x = x if means is None else predictors.filled(x, means)
    predictors.require_complete(x, rows, index)
    return x


def as_fitted(data: object, names: pd.Index) -> Table:
    """The columns of X that the model has, in the model's order."""
    if data is None and len(names):
        raise ValueError(f"X is needed: the model has {len(names)} predictors")
    data = as_pandas("X", data)
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if isinstance(data, pd.DataFrame) and len(names) and not data.columns.equals(names):
        data = data.iloc[:, match(data.columns, names, "X", "predictor")]
    table = as_table("X", data)
    match(len(table.columns), names, "X", "predictor")
    return table


def _some_responses(argument: str, data: object, names: pd.Index) -> Table:
    """A column per response of the model, which is missing throughout if it was not given."""
    table = as_table(argument, data)
    if table.length is None:
        return table
    given = table.columns
    if are_positions(given) and (len(given) == len(names) or not given.isin(names).all()):
        match(len(given), names, argument, "response")
        return table
    if not (known := given.isin(names)).all():
        raise ValueError(f"{argument} has {some(given[~known].tolist())}, which is no response")
    values = np.full((table.length, len(names)), np.nan)
    values[:, names.get_indexer(given)] = table.to_numpy()
    return Table(argument, [values], names, table.index, table.length)
