"""Absolute correlations within sets of predictors, without a copy of X."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bsur._arrays import Positions, spans
from bsur._tables.table import Table

_SHARED = 4000  # The most predictors in a matrix that serves all sets.


def correlations(x: Table, pools: list[Positions]) -> Iterator[NDArray[np.float32]]:
    """Within each pool; from one matrix for all where that is less work."""
    union = np.unique(np.concatenate(pools))
    if len(union) <= _SHARED and len(union) ** 2 <= sum(len(p) ** 2 for p in pools):
        shared = _absolute_correlation(x, union)
        for pool in pools:
            at = np.searchsorted(union, pool)
            yield shared[np.ix_(at, at)]
    else:
        yield from (_absolute_correlation(x, pool) for pool in pools)


def _absolute_correlation(x: Table, columns: Positions) -> NDArray[np.float32]:
    """In one pass over blocks of rows. A constant is correlated with nothing else."""
    rows = np.arange(x.size)
    origin = x.take(rows[:1], columns)[0]
    products, sums = np.zeros((len(columns),) * 2), np.zeros(len(columns))
    unit = np.full(len(columns), np.finfo(float).tiny)  # Keeps the products within range.
    for span in spans(len(rows), len(columns)):
        block = x.take(rows[span], columns)
        block -= origin
        reach = np.maximum(unit, np.maximum(block.max(axis=0), -block.min(axis=0)))
        if span.start:
            products *= np.outer(unit / reach, unit / reach)
            sums *= unit / reach
        unit = reach
        block /= unit
        products += block.T @ block
        sums += block.sum(axis=0)
    products -= np.outer(sums, sums / len(rows))
    norm = np.sqrt(np.where(np.diag(products) > 0, np.diag(products), np.inf))
    result: NDArray[np.float32] = np.minimum(np.abs(products) / norm / norm[:, None], 1).astype("f")
    np.fill_diagonal(result, 1)
    return result
