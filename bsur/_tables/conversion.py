"""Turns arrays and data frames into tables, copying only what the core cannot read."""

from collections.abc import Hashable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bsur._arguments import wrong_type
from bsur._tables.foreign import as_pandas, dense, is_sparse
from bsur._tables.labels import require_unique
from bsur._tables.table import Table
from bsur._wording import shown


class _Shaped(Protocol):
    """Such as an Arrow table or a sparse matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


TableLike: TypeAlias = pd.DataFrame | pd.Series | ArrayLike | _Shaped
Covariates: TypeAlias = TableLike | Mapping[Any, TableLike | None]

# The types that the core reads, narrowest first.
_READABLE = [np.dtype(code) for code in ("?", "i1", "u1", "i2", "f4", "i4", "i8", "f8")]


def as_table(argument: str, data: object, memory_limit: float | None = None) -> Table:
    """Views of `data`; only types that the core cannot read are converted."""
    if data is None:
        return Table(argument)
    data = as_pandas(argument, data)
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if isinstance(data, pd.DataFrame):
        columns = data.columns.to_flat_index()
        require_unique(columns, f"the column names of {argument}")
        return Table(argument, _frame_parts(argument, data), columns, data.index, len(data))
    matrix = _as_matrix(argument, data, memory_limit)
    positions = pd.RangeIndex(matrix.shape[1])
    parts = [_readable(argument, matrix, positions)] if len(positions) else []
    return Table(argument, parts, positions, None, len(matrix))


def as_frame(argument: str, data: object) -> tuple[pd.DataFrame, Table]:
    """A table that may hold text, and an outline without values by which to align its rows."""
    data = as_pandas(argument, data)
    if isinstance(data, pd.Categorical):
        data = pd.Series(data)
    if isinstance(data, pd.Series):
        data = data.to_frame()
    if not isinstance(data, pd.DataFrame):
        frame = pd.DataFrame(_as_matrix(argument, data))
        return frame, Table(argument, columns=frame.columns, length=len(frame))
    frame = data.set_axis(data.columns.to_flat_index(), axis=1)
    return frame, Table(argument, columns=frame.columns, index=frame.index, length=len(frame))


def _as_matrix(argument: str, data: object, memory_limit: float | None = None) -> NDArray[Any]:
    if is_sparse(data):
        data = dense(argument, data, memory_limit)
    try:
        array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except ValueError:
        raise ValueError(f"the rows of {argument} differ in length") from None
    if array.ndim == 0:
        raise wrong_type(argument, "an array or a data frame", data)
    if array.ndim > 2:
        raise ValueError(f"{argument} must have one or two dimensions, not {array.ndim}")
    if array.dtype.kind in "US":  # NumPy made text of a whole list for one word in it.
        array = np.asarray(data, dtype=object)
    return array[:, None] if array.ndim == 1 else array


def _frame_parts(argument: str, frame: pd.DataFrame) -> list[NDArray[Any]]:
    dtypes = frame.dtypes.unique()
    if len(dtypes) == 1 and isinstance(dtypes[0], np.dtype):
        # Two conversions share memory only if the frame is one block, which converts for free.
        head = frame.iloc[:1]
        if np.may_share_memory(head.to_numpy(), head.to_numpy()):
            return [_readable(argument, frame.to_numpy(), frame.columns)]
    return [
        _readable(argument, _column_values(argument, column)[:, None], [name])
        for name, column in frame.items()
    ]


def _column_values(argument: str, column: pd.Series) -> NDArray[Any]:
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return column.to_numpy()
    if isinstance(dtype, pd.CategoricalDtype):
        raise ValueError(
            f"column {shown(column.name)} of {argument} is categorical, with levels "
            f"{shown(dtype.categories.tolist())}: code it as numbers, as pandas.get_dummies does"
        )
    if dtype.kind not in "biuf":
        return column.to_numpy(dtype=object)
    if column.hasnans:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    return column.to_numpy(dtype=getattr(dtype, "numpy_dtype", None))


def _readable(argument: str, matrix: NDArray[Any], names: pd.Index | list[Any]) -> NDArray[Any]:
    if isinstance(matrix, np.ma.MaskedArray):
        if not np.ma.is_masked(matrix):
            return _readable(argument, matrix.data, names)
        return np.where(matrix.mask, np.nan, _readable(argument, matrix.filled(0), names))
    if matrix.dtype in _READABLE and matrix.flags.aligned:
        return matrix
    if matrix.dtype.kind in "biuf":
        lossless = (dtype for dtype in _READABLE if np.can_cast(matrix.dtype, dtype))
        return matrix.astype(next(lossless, _READABLE[-1]))
    columns = [_numbers(argument, name, matrix[:, j]) for j, name in enumerate(names)]
    return np.column_stack(columns)


def _numbers(argument: str, name: Hashable, column: NDArray[Any]) -> NDArray[np.float64]:
    """A column of Python objects as doubles, or an error that shows the most telling entry."""
    missing = pd.isna(column) if column.dtype.kind == "O" else np.zeros(len(column), bool)
    present = column[~missing]
    where = f"column {shown(name)} of {argument}"
    others = [
        value
        for value in present
        if not isinstance(value, Real | Decimal | np.bool_) or isinstance(value, np.timedelta64)
    ]
    if others:
        value = next((other for other in others if not is_numeral(other)), others[0])
        kind = "text" if isinstance(value, str | bytes) else f"{type(value).__name__} values"
        raise ValueError(f"{where} must hold real numbers, but holds {kind} such as {shown(value)}")
    result = np.full(len(column), np.nan)
    try:
        result[~missing] = present
    except OverflowError:
        raise ValueError(f"{where} holds a number that is too large") from None
    return result


def is_numeral(value: object) -> bool:
    return isinstance(value, str) and bool(pd.notna(pd.to_numeric(value, errors="coerce")))
