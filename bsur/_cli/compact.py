"""Holds genotypes in 8 bits, however they were stored. Only columns with gaps take more."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arrays import spans

GAP = -127  # As bed-reader marks a missing call.


def stacked(blocks: Iterable[NDArray[np.float64]], width: int, narrow: bool) -> NDArray[Any]:
    """Rows as one matrix, grown in place: with `narrow`, of 8-bit codes while they all fit."""
    held, count = bytearray(), 0
    for block in blocks:
        count += len(block)
        if narrow:
            if (codes := _codes(block)) is not None:
                held += codes.tobytes()
                continue
            held, narrow = bytearray(_widened(np.frombuffer(held, np.int8), np.float64)), False
        held += block.tobytes()
    return np.frombuffer(held, np.int8 if narrow else np.float64).reshape(count, width)


def narrowed(table: pd.DataFrame) -> pd.DataFrame:
    """A table of numbers in 8 bits, if they all fit."""
    values = np.empty(table.shape, np.int8, order="F")
    for span in spans(table.shape[1], len(table), 1 << 18):
        if (codes := _codes(table.iloc[:, span].to_numpy(float, na_value=np.nan))) is None:
            return table
        values[:, span] = codes
    return as_frame(values, table.index, table.columns)


def as_frame(values: NDArray[Any], index: pd.Index | None, columns: pd.Index) -> pd.DataFrame:
    """A table of the values, in which the code for a gap has become NaN."""
    has_gap = values.min(axis=0, initial=0) == GAP
    if values.dtype != np.int8 or not has_gap.any():
        return pd.DataFrame(values, index, columns, copy=False)
    gapped = np.flatnonzero(has_gap)
    wide = np.empty((len(values), len(gapped)), np.float32, order="F")
    for span in spans(len(gapped), len(values)):
        wide[:, span] = _widened(values[:, gapped[span]], np.float32)
    table = pd.DataFrame(wide, index, columns[gapped], copy=False)
    if has_gap.all():
        return table
    whole = pd.DataFrame(values[:, ~has_gap], index, columns[~has_gap], copy=False)
    return pd.concat([whole, table], axis=1)[columns]


def _codes(values: NDArray[np.float64]) -> NDArray[np.int8] | None:
    gaps = np.isnan(values)
    codes = np.where(gaps, GAP, values.clip(GAP + 1, 127)).astype(np.int8)
    return codes if ((codes == values) | gaps).all() else None


def _widened(codes: NDArray[np.int8], dtype: type[np.floating[Any]]) -> NDArray[Any]:
    values = codes.astype(dtype)
    values[codes == GAP] = np.nan
    return values
