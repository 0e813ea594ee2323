"""Matches the values of the meta-covariate prior to a fit's cells."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arguments import choice, flag, number, optional, pair, wrong_type
from bsur._model.priors import MetaCovariates
from bsur._native import core
from bsur._tables.categories import Indicators
from bsur._tables.conversion import as_frame, as_table
from bsur._tables.foreign import as_pandas
from bsur._tables.labels import Labels, are_positions, indexed, match, require_unique
from bsur._tables.table import Table
from bsur._wording import shown

# By name, a row per predictor with one column or a column per response.
Columns: TypeAlias = list[tuple[Hashable, NDArray[np.float64]]]

_VALUES = "MetaCovariates values"
_LARGEST = 1e100


@dataclass(frozen=True)
class MetaDesign:
    """A `MetaCovariates` as numbers, in the order of a fit's predictors and responses."""

    terms: pd.Index  # The entries of theta: the intercepts, then a slope for each of `values`.
    values: list[NDArray[np.float64]]
    method: str
    theta_sd: float | None
    theta: NDArray[np.float64] | None
    hotspots: bool
    pi: tuple[float, float] | None

    @classmethod
    def resolve(cls, prior: MetaCovariates, labels: Labels) -> Self:
        if not len(labels.predictors):
            raise ValueError("MetaCovariates needs candidate predictors, but X has none")
        columns = _columns(prior.values, labels)
        intercepts = ["intercept"]
        if flag("MetaCovariates response_intercepts", prior.response_intercepts):
            intercepts = [indexed("intercept", name) for name in labels.responses]
        names = [*intercepts, *(name for name, _ in columns)]
        terms = pd.Index(names, name="term", tupleize_cols=False)
        require_unique(terms, "the names of the meta-covariates and the intercept")
        hotspots = flag("MetaCovariates hotspots", prior.hotspots)
        return cls(
            terms,
            [values for _, values in columns],
            _method(prior),
            optional(number, "MetaCovariates theta_sd", prior.theta_sd),
            None if prior.theta is None else _fixed_theta(prior.theta, terms),
            hotspots,
            optional(pair, "MetaCovariates pi", prior.pi),
        )

    @property
    def intercepts(self) -> int:
        return len(self.terms) - len(self.values)

    def native(self) -> "core.MetaCovariates":
        return core.MetaCovariates(
            self.values,
            getattr(core.MetaMethod, self.method),
            self.theta_sd,
            self.theta,
            response_intercepts=self.intercepts > 1,
            hotspots=self.hotspots,
            pi=self.pi,
        )


def _method(prior: MetaCovariates) -> str:
    if prior.method is None:
        return "fixed" if prior.theta is not None else "bayes" if prior.hotspots else "em"
    if prior.theta is not None:
        raise ValueError("MetaCovariates takes a fixed theta or a method to find it, not both")
    return choice("MetaCovariates method", prior.method, ("em", "ep", "bayes"))


def _columns(values: object, labels: Labels) -> Columns:
    from bsur._results import Fit  # Late, since a fit holds a MetaDesign.

    values = as_pandas(_VALUES, values)
    if isinstance(values, Fit):
        pip = values.pip
        values = {"pip": pip if labels.responses.isin(pip.columns).all() else pip.max(axis=1)}
    if isinstance(values, pd.DataFrame) and _names_the_responses(values.columns, labels.responses):
        values = {"value": values}
    if not isinstance(values, Mapping):
        if values is None:
            raise wrong_type(_VALUES, "a table, a dict of tables or a fit", values)
        return _coded(_VALUES, _by_predictor(*as_frame(_VALUES, values), labels), labels)
    columns = []
    for name, table in values.items():
        argument = f"{_VALUES}[{shown(name)}]"
        table = as_pandas(argument, table)
        frame, outline = as_frame(argument, table)
        frame = _by_predictor(frame, outline, labels)
        if frame.shape[1] > 1 or isinstance(table, pd.DataFrame):
            frame = frame.iloc[
                :, match(outline.column_axis, labels.responses, argument, "response")
            ]
        columns += _coded(argument, _stacked(frame).to_frame(name), labels)
    return columns


def _names_the_responses(columns: pd.Index, responses: pd.Index) -> bool:
    return len(columns) > 1 and not are_positions(columns) and set(columns) == set(responses)


def _by_predictor(frame: pd.DataFrame, outline: Table, labels: Labels) -> pd.DataFrame:
    return frame.iloc[match(outline.row_axis, labels.predictors, outline.argument, "predictor")]


def _stacked(frame: pd.DataFrame) -> pd.Series:
    """Column after column. Categorical columns stay so, even if their levels differ."""
    stacked: pd.Series = pd.concat([column for _, column in frame.items()], ignore_index=True)
    if any(isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes):
        return stacked.astype("category")
    return stacked


def _coded(argument: str, frame: pd.DataFrame, labels: Labels) -> Columns:
    """Numbers for a frame with a row per predictor, or per cell with the predictor fastest."""
    _refuse(frame.isna(), argument, labels, "a missing value", ": fill it in, or make it a level")
    coded = Indicators.learn(argument, frame).code(argument, frame)
    _refuse(coded.abs() > _LARGEST, argument, labels, f"a value beyond ±{_LARGEST:g}")
    shape = len(labels.predictors), -1
    return [(name, column.to_numpy().reshape(shape, order="F")) for name, column in coded.items()]


def _refuse(
    faults: pd.DataFrame, argument: str, labels: Labels, fault: str, advice: str = ""
) -> None:
    if not faults.to_numpy().any():
        return
    row, column = np.argwhere(faults.to_numpy())[0]
    response, predictor = divmod(row, len(labels.predictors))
    place = f"predictor {shown(labels.predictors[predictor])}"
    if len(faults) > len(labels.predictors):
        place += f" and response {shown(labels.responses[response])}"
    raise ValueError(
        f"column {shown(faults.columns[column])} of {argument} has {fault} for {place}{advice}"
    )


def _fixed_theta(theta: object, terms: pd.Index) -> NDArray[np.float64]:
    argument = "MetaCovariates theta"
    table = as_table(argument, theta)
    if len(table.columns) != 1:
        raise ValueError(f"{argument} must be one column of numbers, as fit.theta['estimate'] is")
    return table.take(match(table.row_axis, terms, argument, "term"))[:, 0]
