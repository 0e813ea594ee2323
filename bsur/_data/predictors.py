"""Missing predictors: refused by name, or replaced by their column's mean."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arrays import Doubles, Positions
from bsur._tables.table import Table, require_finite
from bsur._wording import shown

_ADVICE = ": fill it in, or set missing_predictors to 'mean' when fitting"


def require_complete(x: Table, rows: Positions, index: pd.Index) -> None:
    source = rows if x.rows is None else x.rows[rows]
    for part, start, flawed in _flawed_columns(x):
        for j in np.flatnonzero(flawed):
            if not np.isfinite(values := part[source, j]).all():
                require_finite("X", values[:, None], x.columns[start + j :], index[rows], _ADVICE)


def observed_means(x: Table) -> Doubles:
    means = np.empty(len(x.columns))
    for columns, block in x.blocks():
        known = np.isfinite(block)
        if not (counts := known.sum(axis=0)).all():
            name = x.columns[columns][int(np.argmin(counts))]
            raise ValueError(f"column {shown(name)} of X has no observed value: leave it out")
        means[columns] = block.sum(axis=0, where=known) / counts
    return means


def filled(x: Table, means: Doubles) -> Table:
    """Copies only the columns with gaps; the others stay views."""
    parts = []
    for part, start, flawed in _flawed_columns(x):
        for first, last in pairwise([0, *(np.flatnonzero(np.diff(flawed)) + 1), len(flawed)]):
            run = part[:, first:last]
            if flawed[first]:
                run = run.copy(order="F")
                for column, mean in zip(run.T, means[start + first : start + last], strict=True):
                    column[np.isnan(column)] = mean
            parts.append(run)
    return replace(x, parts=parts)


def _flawed_columns(x: Table) -> Iterator[tuple[NDArray[Any], int, NDArray[np.bool_]]]:
    """Each part, the position of its first column, and which columns may not be finite."""
    start = 0
    for part in x.parts:
        flawed = np.zeros(part.shape[1], bool)
        if part.dtype.kind == "f":
            with np.errstate(all="ignore"):
                flawed = ~np.isfinite(part.sum(axis=0))
        yield part, start, flawed
        start += part.shape[1]
