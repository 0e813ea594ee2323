"""Turns Polars and Arrow tables into pandas objects, and sparse matrices into arrays.

None of those packages is imported: whoever holds such an object has imported it already.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._memory import require_memory

_NARROWEST_FIRST = [np.dtype(code) for code in ("i1", "u1", "i2", "f4", "i4")]


def as_pandas(argument: str, data: Any) -> Any:
    """A frame or series that shares the numeric columns without nulls. Other things pass."""
    if _is(data, "pyarrow", "Table", "RecordBatch"):
        return data.to_pandas(split_blocks=True)
    if _is(data, "pyarrow", "Array", "ChunkedArray"):
        return data.to_pandas()
    if _is(data, "polars", "DataFrame"):
        columns = {column.name: _polars_values(column) for column in data.iter_columns()}
        return pd.DataFrame(columns, pd.RangeIndex(data.height), copy=False)
    if _is(data, "polars", "Series"):
        return pd.Series(_polars_values(data), name=data.name or None, copy=False)
    if _is(data, "polars", "LazyFrame"):
        raise TypeError(f"{argument} is a lazy frame: pass {argument}.collect()")
    return data


def is_sparse(data: object) -> bool:
    return _is(data, "scipy.sparse", "sparray", "spmatrix")


def dense(argument: str, matrix: Any, memory_limit: float | None) -> NDArray[Any]:
    """A sparse matrix as an array of the narrowest type that holds its values exactly."""
    if matrix.ndim == 1:
        matrix = matrix.reshape((-1, 1))
    rows, columns = matrix.shape
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.asformat("csr" if rows < columns else "csc")
    if not matrix.has_canonical_format:  # Repeated entries add up, perhaps beyond a narrow type.
        matrix = matrix.copy()
        matrix.sum_duplicates()
    values = _narrowed(matrix.data)
    require_memory(
        f"the sparse {argument}, as a dense {rows:,} by {columns:,} array of {values.dtype},",
        rows * columns * values.itemsize,
        memory_limit,
        ": use fewer columns at a time",
    )
    result: NDArray[Any] = type(matrix)(
        (values, matrix.indices, matrix.indptr), matrix.shape
    ).toarray()
    return result


def _is(data: object, package: str, *classes: str) -> bool:
    module = sys.modules.get(package)
    return any(isinstance(data, getattr(module, name, ())) for name in classes)


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    # The means that fill gaps are stored in the column's type, so that must not lose digits.
    if values.dtype.kind not in "iuf" or np.isnan(values).any():
        return values
    for dtype in _NARROWEST_FIRST:
        if dtype.itemsize < values.itemsize:
            with np.errstate(invalid="ignore", over="ignore"):
                narrow = values.astype(dtype)
            if np.array_equal(narrow, values):
                return narrow
    return values


def _polars_values(column: Any) -> Any:
    """What `to_pandas` would give, which needs pyarrow and copies."""
    polars, dtype = sys.modules["polars"], column.dtype
    if dtype.is_integer() and (column.has_nulls() or str(dtype).endswith("128")):
        return column.cast(polars.Float64).to_numpy()
    if dtype == polars.Boolean and column.has_nulls():
        values = column.fill_null(False).to_numpy()
        return pd.arrays.BooleanArray(values, column.is_null().to_numpy())
    if dtype in (polars.Categorical, polars.Enum):
        levels = dtype.categories.to_list() if dtype == polars.Enum else None
        return pd.Categorical(column.to_numpy(), levels)
    if dtype.is_nested():
        return np.fromiter(column.to_list(), object, len(column))
    return column.to_numpy()
