"""The usual types of arrays, and how work on large ones is cut into pieces."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]

_BLOCK_ENTRIES = 1 << 22


def per_block(entries_each: int, entries: int | None = None) -> int:
    """How many items have at most so many entries in all, but at least one."""
    return max(1, (entries or _BLOCK_ENTRIES) // max(1, entries_each))


def spans(count: int, entries_each: int, entries: int | None = None) -> Iterator[slice]:
    """Consecutive slices of `count` items, each with a bounded number of entries in all."""
    step = per_block(entries_each, entries)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
