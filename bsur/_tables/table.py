"""Labelled views of users' data, which the core reads in place."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arrays import Positions, per_block
from bsur._tables.labels import are_positions
from bsur._wording import shown


@dataclass(frozen=True)
class Table:
    """Matrices side by side, a sample per row."""

    argument: str  # What messages call it.
    parts: list[NDArray[Any]] = field(default_factory=list)
    columns: pd.Index = field(default_factory=lambda: pd.RangeIndex(0))
    index: pd.Index | None = None  # Of a pandas object.
    length: int | None = None  # None for a table that was not given.
    rows: Positions | None = None  # The rows to use, in order; None for all.

    @property
    def ids(self) -> pd.Index | None:
        """The sample ids: an index other than 0, 1, 2, ..."""
        return None if self.index is None or are_positions(self.index) else self.index

    @property
    def size(self) -> int:
        """The number of rows in use."""
        return (self.length or 0) if self.rows is None else len(self.rows)

    @property
    def row_axis(self) -> pd.Index | int:
        """As `match` takes it: the labels of a pandas object, and only the length of an array."""
        return (self.length or 0) if self.index is None else self.index

    @property
    def column_axis(self) -> pd.Index | int:
        return len(self.columns) if self.index is None else self.columns

    def arranged(self, frame: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
        """The rows in use of the frame that this table outlines, under their common labels."""
        return (frame if self.rows is None else frame.iloc[self.rows]).set_axis(index)

    def subset(self, rows: Positions) -> Self:
        """The same views, with only these of the rows in use."""
        if self.length is None or np.array_equal(rows, np.arange(self.size)):
            return self
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def take(self, rows: Positions, columns: Positions | None = None) -> NDArray[np.float64]:
        """A copy as doubles of some of the rows in use, and of all or some sorted columns."""
        columns = np.arange(len(self.columns)) if columns is None else columns
        rows = rows if self.rows is None else self.rows[rows]
        starts = np.cumsum([0, *(part.shape[1] for part in self.parts)])
        cuts = np.searchsorted(columns, starts)
        result = np.empty((len(rows), len(columns)), order="F")
        for i in np.flatnonzero(np.diff(cuts)):
            place = slice(cuts[i], cuts[i + 1])
            part, chosen = self.parts[i], columns[place] - starts[i]
            by_column = abs(part.strides[0]) < abs(part.strides[1])
            result[:, place] = (
                part.T[chosen[:, None], rows].T if by_column else part[rows[:, None], chosen]
            )
        return result

    def blocks(self) -> Iterator[tuple[slice, NDArray[np.float64]]]:
        """The rows in use as doubles, a bounded number of columns at a time."""
        width = per_block(self.length or 0)
        pieces = (p[:, j : j + width] for p in self.parts for j in range(0, p.shape[1], width))
        held, start, stop = [], 0, 0
        for piece in pieces:
            held.append(piece if self.rows is None else piece[self.rows])
            stop += piece.shape[1]
            if stop - start >= width or stop == len(self.columns):
                yield slice(start, stop), np.concatenate(held, axis=1, dtype=np.float64)
                held, start = [], stop

    def to_numpy(self) -> NDArray[np.float64]:
        """A copy as doubles, for small tables."""
        return np.hstack([np.empty((self.length or 0, 0)), *self.parts], dtype=np.float64)


def require_finite(
    argument: str, values: NDArray[np.float64], columns: pd.Index, rows: pd.Index, advice: str = ""
) -> None:
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        kind = "a missing value" if np.isnan(values[row, column]) else "an infinite value"
        raise ValueError(
            f"column {shown(columns[column])} of {argument} has {kind} in row {shown(rows[row])}"
            + (advice if np.isnan(values[row, column]) else "")
        )
