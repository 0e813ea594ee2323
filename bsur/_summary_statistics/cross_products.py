"""Accumulates the summary statistics of Dask arrays in one pass, a block of rows at a time."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._arguments import wrong_type
from bsur._arrays import Doubles, Positions, spans
from bsur._memory import require_memory
from bsur._optional import require
from bsur._tables.alignment import align_rows
from bsur._tables.conversion import as_table
from bsur._tables.foreign import as_pandas
from bsur._tables.ids import refuse_id_columns
from bsur._tables.labels import require_unique
from bsur._tables.table import Table, require_finite
from bsur._wording import counted

_ENTRIES = 1 << 21  # Of the rows that a task holds as doubles.
_COPIES = 4  # Matrices of cross-products that a merge holds at once.
_ADVICE = ": summary statistics need complete data, so fill it in or leave that row out"


class CrossProducts(TypedDict):
    """The arguments of `fit_summary`. The products are about the means."""

    xx: pd.DataFrame
    xy: pd.DataFrame
    yy: pd.DataFrame
    n: int
    x_mean: pd.Series
    y_mean: pd.Series


class _Moments(NamedTuple):
    rows: int
    mean: Doubles
    products: Doubles  # About the mean.


def cross_products(
    X: Any,
    Y: Any,
    *,
    predictors: Sequence[Hashable] | pd.Index | None = None,
    responses: Sequence[Hashable] | pd.Index | None = None,
    scheduler: Any = None,
) -> CrossProducts:
    """Reads data of any length once, for `bsur.fit_summary(**bsur.cross_products(X, Y))`.

    Args:
        X, Y: Dask arrays, a sample per row and in the same order. Either may be a table in memory.
        predictors, responses: The names of their columns; None for those that they have.
        scheduler: A Dask client or the name of a scheduler; None for Dask's current one.

    Raises:
        ValueError: The shapes disagree, or a value is missing. The message gives its place.
        MemoryError: The cross-products of so many columns would not fit.
    """
    da = require("dask.array", "dask")
    (x, x_outline), (y, y_outline) = _lazy("X", X, predictors), _lazy("Y", Y, responses)
    aligned, index = align_rows([x_outline, y_outline], "exact")
    if (order := aligned["Y"].rows) is not None:
        y = y[order]
    if not len(index):
        raise ValueError("X and Y have no rows")
    p, width = x.shape[1], x.shape[1] + y.shape[1]
    require_memory(f"accumulating the products of {width:,} columns", _COPIES * 8.0 * width**2)

    # A block with fewer rows than columns would give more numbers than it takes.
    height = max(width, _ENTRIES // width)
    heights = _joined(x.chunks[0], height)
    blocks = da.blockwise(
        partial(_block_moments, (x_outline.columns, y_outline.columns), height),
        "i",
        *(x.rechunk((heights, -1)), "ij"),
        *(y.rechunk((heights, -1)), "ik"),
        *(da.arange(len(index), chunks=(heights,)), "i"),
        concatenate=True,
        adjust_chunks={"i": 1},
        meta=np.empty(0, object),
    )
    (total,) = da.reduction(
        blocks, _merged, _merged, keepdims=True, dtype=object, split_every=2, meta=blocks._meta
    ).compute(scheduler=scheduler)

    left, right = x_outline.columns, y_outline.columns
    return CrossProducts(
        xx=pd.DataFrame(total.products[:p, :p], left, left, copy=False),
        xy=pd.DataFrame(total.products[:p, p:], left, right),
        yy=pd.DataFrame(total.products[p:, p:], right, right),
        n=total.rows,
        x_mean=pd.Series(total.mean[:p], left),
        y_mean=pd.Series(total.mean[p:], right),
    )


def _lazy(
    argument: str, data: Any, names: Sequence[Hashable] | pd.Index | None
) -> tuple[Any, Table]:
    """A Dask matrix, and an outline with its names and any sample ids."""
    da = require("dask.array", "dask")
    data = as_pandas(argument, data)
    if hasattr(data, "to_dask_array"):
        raise TypeError(f"{argument} is a Dask frame: pass {argument}.to_dask_array(lengths=True)")
    index = None
    if isinstance(data, pd.DataFrame | pd.Series):
        table = as_table(argument, data)
        refuse_id_columns(table)
        names, index = list(table.columns) if names is None else names, table.index
        data = np.hstack(table.parts) if len(table.parts) > 1 else data.to_numpy()
    if not hasattr(data, "shape"):
        raise wrong_type(argument, "a Dask array, an array or a data frame", data)
    # Without a name of its own, an array is read once more just to be hashed.
    array = data if isinstance(data, da.Array) else da.from_array(data, name=False)
    if array.ndim not in (1, 2):
        raise ValueError(f"{argument} must have one or two dimensions, not {array.ndim}")
    if np.isnan(array.shape).any():
        raise ValueError(f"the shape of {argument} is unknown: call its compute_chunk_sizes()")
    array = array[:, None] if array.ndim == 1 else array
    length, width = array.shape
    if not width:
        raise ValueError(f"{argument} has no columns")
    if isinstance(names, str):
        raise wrong_type(f"the names for {argument}", "a list", names)
    columns = pd.RangeIndex(width) if names is None else pd.Index(list(names), tupleize_cols=False)
    if len(columns) != width:
        raise ValueError(
            f"{argument} has {counted(width, 'column')} but {counted(len(columns), 'name')}"
        )
    require_unique(columns, f"the column names of {argument}")
    return array, Table(argument, columns=columns, index=index, length=length)


def _joined(heights: Iterable[int], least: int) -> tuple[int, ...]:
    """Joins short chunks and splits none, so that each is read by one task and then let go."""
    joined = [0]
    for height in filter(None, heights):
        if joined[-1] >= least:
            joined.append(0)
        joined[-1] += height
    return tuple(joined)


def _block_moments(
    names: tuple[pd.Index, pd.Index], height: int, x: Any, y: Any, rows: Positions
) -> NDArray[np.object_]:
    tables = as_table("X", x), as_table("Y", y)

    def moments(span: slice) -> _Moments:
        parts = [table.take(np.arange(span.start, span.stop)) for table in tables]
        for table, part, columns in zip(tables, parts, names, strict=True):
            require_finite(table.argument, part, columns, pd.Index(rows[span]), _ADVICE)
        values = np.hstack(parts)
        origin = values[0].copy()  # Nothing large is summed, and a constant leaves exactly 0.
        values -= origin
        shift = values.mean(axis=0)
        values -= shift
        return _Moments(len(values), origin + shift, values.T @ values)

    return _merged(map(moments, spans(len(rows), 1, height)))


def _merged(parts: Iterable[_Moments], **_: object) -> NDArray[np.object_]:
    """As an array of one element, since Dask's chunks must be arrays."""
    return np.fromiter([reduce(_pooled, parts)], object)


def _pooled(first: _Moments, second: _Moments) -> _Moments:
    """The products within both parts, and those of the gap between their means."""
    count, gap = first.rows + second.rows, second.mean - first.mean
    products = np.outer(gap, gap)
    products *= first.rows * second.rows / count
    products += first.products
    products += second.products
    return _Moments(count, first.mean + gap * (second.rows / count), products)
