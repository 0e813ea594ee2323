"""Sample ids that were left among the columns, where they would be fitted as data."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd

from bsur._tables.table import Table
from bsur._wording import shown

_ID_NAME = re.compile(
    r"(# ?)?(|i?id|unnamed: 0|row[ _.]?names?"
    r"|(sample|subject|individual|patient|participant)([ _.-]?(id|name))?)",
    re.IGNORECASE,
)
_SETTLED: ContextVar[bool] = ContextVar("settled", default=False)


def is_id_name(name: object) -> bool:
    return isinstance(name, str) and bool(_ID_NAME.fullmatch(name))


def are_distinct_whole_numbers(values: np.ndarray) -> bool:
    whole = np.isfinite(values).all() and (values == values.round()).all()
    return bool(whole) and pd.Index(values).is_unique


@contextmanager
def ids_settled() -> Iterator[None]:
    """For a caller that has already told ids from data, so that every column is data."""
    token = _SETTLED.set(True)
    try:
        yield
    finally:
        _SETTLED.reset(token)


def refuse_id_columns(*tables: Table) -> None:
    for table in () if _SETTLED.get() else tables:
        for j, name in enumerate([] if table.index is None else table.columns.tolist()):
            if not is_id_name(name):
                continue
            values = table.take(np.arange(table.size), np.array([j]))
            if len(values := values[~np.isnan(values)]) > 2 and are_distinct_whole_numbers(values):
                raise ValueError(
                    f"column {shown(name)} of {table.argument} looks like sample ids: make it the "
                    f"index of a pandas frame with .set_index({shown(name)}), drop it if the rows "
                    "of all tables are in one order, or rename it if it holds data"
                )
