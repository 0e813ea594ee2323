"""A kinship matrix as a random effect: its factor for the core, and the loadings of other rows.

With weights W and sqrt(W) K sqrt(W) = V L V', the fitted rows have the design Z = V sqrt(L / W),
so that Z Z' = K. Another row, with kinship k to them, has the design k W Z / L.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bsur._arguments import choice
from bsur._arrays import Doubles, Positions
from bsur._data.groups import Loading
from bsur._memory import require_memory
from bsur._tables.conversion import as_frame, as_table
from bsur._tables.labels import are_positions, has_only_header, match
from bsur._tables.table import Table, require_finite
from bsur._wording import shown

_ROUNDING = 0.05  # Negative eigenvalues within this share of the mean one are taken for 0.
_COPIES = 5  # Matrices of that size which its eigendecomposition holds at once.


@dataclass(frozen=True)
class Kinship:
    index: pd.Index  # Of all rows, in use or not.
    used: Positions
    weights: Doubles  # This and the design are of the rows in use.
    design: Doubles
    from_markers: bool
    markers: Table | None  # The fit's X, which a saved fit does not keep.

    @classmethod
    def learn(
        cls,
        kinship: object,
        x: Table,
        index: pd.Index,
        used: Positions,
        weights: Doubles,
        memory_limit: float | None,
    ) -> tuple[Self, Loading]:
        """Factors the kinship of the rows in use, and gives the loading of all rows."""
        needed = _COPIES * 8.0 * len(used) ** 2
        require_memory(f"the kinship of {len(used):,} samples", needed, memory_limit)
        if isinstance(kinship, str):
            choice("kinship", kinship, ["markers"])
            matrix = _marker_kinship(x.subset(used), x)
        else:
            matrix = _given_kinship(kinship, index, used)
        design = _factor(matrix[0][used], weights[used], index[used])
        from_markers = isinstance(kinship, str)
        self = cls(index, used, weights[used], design, from_markers, x if from_markers else None)
        others = np.setdiff1d(np.arange(len(index)), used)
        every, novelty = np.empty((len(index), design.shape[1])), np.zeros(len(index))
        every[used] = design
        _, every[others], novelty[others] = self._project(matrix[0][others], matrix[1][others])
        return self, Loading(None, every, novelty)

    def loading(self, kinship: object, x: Table, index: pd.Index) -> Loading:
        """Of new rows. Without their kinship they are unrelated to the fitted ones."""
        if kinship is not None and not isinstance(kinship, str):
            return self._project(*self._listed(kinship, index))
        if kinship is not None:
            choice("kinship", kinship, ["markers"])
            if not self.from_markers:
                raise ValueError("kinship must be a table, as it was for the fit")
        if not self.from_markers:
            typical = np.mean(np.sum(self.design**2, axis=1))
            return Loading(None, None, np.full(len(index), typical))
        if self.markers is None:
            raise RuntimeError(
                "a loaded, pickled or copied fit no longer holds the markers from which to compute "
                "the kinship of new samples: give them back with bsur.load(path, X=X), predict "
                "with the original, or pass kinship as a table"
            )
        return self._project(*_marker_kinship(self.markers.subset(self.used), x))

    def _project(self, cross: Doubles, own: Doubles) -> Loading:
        eigenvalues = np.einsum("i,ij,ij->j", self.weights, self.design, self.design)
        design = (cross * self.weights) @ self.design / eigenvalues
        return Loading(None, design, np.maximum(own - np.sum(design**2, axis=1), 0))

    def _listed(self, kinship: object, index: pd.Index) -> tuple[Doubles, Doubles]:
        frame, _ = as_frame("kinship", kinship)
        fitted, new = len(self.index), np.arange(len(index))
        if any(map(are_positions, (frame.columns, self.index, index))):
            if frame.shape == (fitted + len(index),) * 2:
                frame = frame.iloc[fitted:]
            if frame.shape != (len(index), fitted + len(index)):
                raise ValueError(
                    "without sample ids, kinship needs a row per new sample, and a column per "
                    f"fitted and then per new sample: the shape {(len(new), fitted + len(new))}, "
                    f"not {frame.shape}"
                )
            rows, columns, own = new, self.used, fitted + new
        else:
            rows = match(frame.index, index, "kinship", "sample")
            own, columns = _in_header(frame, index), _in_header(frame, self.index[self.used])
        values = as_table("kinship", frame).to_numpy()
        cross, diagonal = values[np.ix_(rows, columns)], values[rows, own]
        require_finite("kinship", cross, self.index[self.used], index)
        require_finite("kinship", diagonal[:, None], pd.Index(["diagonal"]), index)
        return cross, diagonal


def _marker_kinship(fitted: Table, other: Table) -> tuple[Doubles, Doubles]:
    """Mean products of standardised markers: other rows by fitted rows, and each with itself."""
    cross, own, varying = np.zeros((other.size, fitted.size)), np.zeros(other.size), 0
    rows = np.arange(other.size)
    for columns, block in fitted.blocks():
        varies = np.ptp(block, axis=0) > 0
        block = block[:, varies]
        unit = np.maximum(block.max(axis=0), -block.min(axis=0))  # Squares must stay in range.
        block /= unit
        mean, spread = block.mean(axis=0), block.std(axis=0)
        block = (block - mean) / spread
        chosen = np.arange(columns.start, columns.stop)[varies]
        scaled = block if other is fitted else (other.take(rows, chosen) / unit - mean) / spread
        cross += scaled @ block.T
        own += np.sum(scaled**2, axis=1)
        varying += len(chosen)
    if not varying:
        raise ValueError("kinship='markers' needs columns of X that vary")
    return cross / varying, own / varying


def _given_kinship(kinship: object, index: pd.Index, used: Positions) -> tuple[Doubles, Doubles]:
    """All rows by the rows in use, and the diagonal."""
    frame, _ = as_frame("kinship", kinship)
    if frame.shape[0] != frame.shape[1]:
        raise ValueError(f"kinship must be square, not of the shape {frame.shape}")
    ids = index.to_flat_index()
    if not are_positions(frame.index):
        rows = match(frame.index, ids, "kinship", "sample")
        if not are_positions(frame.columns):
            frame = frame.iloc[:, _in_header(frame, frame.index)]
    elif has_only_header(frame) and _shares_ids(frame.columns, ids):
        rows = _in_header(frame, ids)
    else:
        rows = match(len(frame), ids, "kinship", "sample")
    values = as_table("kinship", frame).to_numpy()
    return values[np.ix_(rows, rows[used])], values[rows, rows]


def _in_header(frame: pd.DataFrame, ids: pd.Index) -> Positions:
    """Files keep numeric ids as numbers in the index, but as text in the header."""
    header, ids = frame.columns, ids.to_flat_index()
    if not ids.isin(header).all():
        header, ids = header.map(str), ids.map(str)
    return match(header, ids, "kinship's header", "sample")


def _shares_ids(header: pd.Index, ids: pd.Index) -> bool:
    return not are_positions(ids) and bool(ids.map(str).isin(header.map(str)).any())


def _factor(matrix: Doubles, weights: Doubles, index: pd.Index) -> Doubles:
    require_finite("kinship", matrix, index, index)
    gap = np.abs(matrix - matrix.T)
    if gap.max() > 1e-5 * np.abs(matrix).max():
        i, j = divmod(int(np.argmax(gap)), len(gap))
        raise ValueError(
            f"kinship is not symmetric: {shown(index[i])} and {shown(index[j])} have both "
            f"{matrix[i, j]:g} and {matrix[j, i]:g}"
        )
    del gap
    root = np.sqrt(weights)[:, None]
    values, vectors = np.linalg.eigh(root * matrix * root.T)
    if values[-1] <= 0 or values[0] < -_ROUNDING * values.mean():
        raise ValueError(
            f"kinship must be positive semidefinite and not 0, but its eigenvalues run from "
            f"{values[0]:.3g} to {values[-1]:.3g}: pass similarities, not distances"
        )
    kept = values > max(1e-10 * values[-1], -values[0])
    design: Doubles = vectors[:, kept] * np.sqrt(values[kept]) / root
    return design
