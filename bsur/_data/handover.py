"""Hands the rows in use to the core."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arrays import Doubles, Positions
from bsur._data.equations import Union
from bsur._data.samples import Coding, Samples
from bsur._model.study import Study
from bsur._native import core
from bsur._tables.labels import are_positions
from bsur._tables.table import Table
from bsur._wording import shown

_PlainTable: TypeAlias = tuple[list[NDArray[Any]], list[bytes], Positions | None]


@dataclass(frozen=True)
class Handover:
    """The core's data as plain values, which can be sent to another process."""

    tables: list[_PlainTable]
    sample_names: list[bytes]
    extras: dict[str, Any]

    def native(self) -> "core.Data":
        x, y, x0 = (  # Arrays that have come over a network need not be aligned.
            core.Table([np.require(part, requirements="A") for part in parts], names, rows)
            for parts, names, rows in self.tables
        )
        return core.Data(x, y, x0, self.sample_names, **self.extras)


def hand_over(study: Study, samples: Samples, coding: Coding, union: Union) -> Handover:
    used = samples.used
    extras: dict[str, Any] = {}
    if ((weights := samples.weights[used]) != 1).any():
        extras["weights"] = weights
    if not union.in_equation.all():
        extras["in_equation"] = union.in_equation
    matrix, values = _restrictions(study, 1 + len(union.terms))
    if len(values):
        extras |= {"restrictions": matrix, "restriction_values": values}
    if study.effects:
        extras["random_effects"] = _random_effects(samples, coding)
    if study.from_summary:
        extras["samples"] = study.samples
    tables = samples.x.subset(used), samples.y.subset(used), union.table
    return Handover(list(map(_plain, tables)), native_names(samples.index[used]), extras)


def _restrictions(study: Study, terms: int) -> tuple[Doubles, Doubles]:
    """The user's, and then one for each equation without an intercept."""
    through_origin = np.flatnonzero(~study.in_equation[0])
    values = np.r_[[found.value for found in study.restrictions], np.zeros(len(through_origin))]
    matrix = np.zeros((len(values), terms * len(study.labels.responses)))
    matrix[len(study.restrictions) + np.arange(len(through_origin)), terms * through_origin] = 1
    for row, restriction in zip(matrix, study.restrictions, strict=False):
        study.require_terms(restriction)
        for (candidate, term, response), weight in restriction.weights.items():
            if candidate:
                raise ValueError(
                    f"cannot impose the restriction {shown(restriction.text)}: "
                    f"{shown(study.labels.predictors[term])} is a candidate in X. Make it a "
                    "covariate, or test the restriction on the fit."
                )
            row[study.places[term, response] + terms * response] = weight
    return matrix, values


def _random_effects(samples: Samples, coding: Coding) -> list[tuple[bytes, Any, Any]]:
    effects: list[tuple[bytes, Any, Any]] = [
        (_native_name(name), loading.level[samples.used].astype(np.int32), None)
        for name, loading in zip(coding.effects, samples.loadings, strict=True)
        if loading.level is not None
    ]
    if coding.kinship is not None:
        effects.append((b"kinship", None, coding.kinship.design))
    return effects


def _native_name(name: object) -> bytes:
    return str(name).encode(errors="replace")


def native_names(names: pd.Index) -> list[bytes]:
    return [] if are_positions(names) else list(map(_native_name, names.tolist()))


def _plain(table: Table) -> _PlainTable:
    return table.parts, native_names(table.columns), table.rows


def native_table(table: Table) -> "core.Table":
    return core.Table(*_plain(table))
