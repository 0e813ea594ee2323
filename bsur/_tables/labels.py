"""The names of predictors, responses and covariates, and how other inputs refer to them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bsur._arguments import is_integer
from bsur._arrays import Positions
from bsur._wording import counted, shown, some


@dataclass(frozen=True)
class Labels:
    predictors: pd.Index
    responses: pd.Index
    covariates: pd.Index


def are_positions(index: pd.Index) -> bool:
    """Whether the labels are 0, 1, 2, ..., which pandas gives to whatever has no names."""
    return index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def require_unique(index: pd.Index, what: str, advice: str = "") -> None:
    if not index.is_unique:
        repeated = index[index.duplicated()].unique().tolist()
        raise ValueError(f"{what} repeat: {some(repeated)}{advice}")


def match(given: pd.Index | int, wanted: pd.Index, argument: str, role: str) -> Positions:
    """Where each wanted name is on an axis of `argument`, given as its labels or its length.

    Labels that are not wanted are ignored. If either side has no names, positions match.
    """
    if isinstance(given, pd.Index):
        given = given.to_flat_index()
        require_unique(given[given.isin(wanted)], f"the {role} names of {argument}")
        first = np.flatnonzero(~given.duplicated())
        found = given[first].get_indexer(wanted)
        named = not (are_positions(given) or are_positions(wanted))
        if (found >= 0).all() and (named or len(given) == len(wanted)):
            return first[found]
        if named:
            raise ValueError(f"{argument} lacks the {role} {some(wanted[found < 0].tolist())}")
        given = len(given)
    if given != len(wanted):
        raise ValueError(f"{argument} has {counted(given, role)} where the model has {len(wanted)}")
    return np.arange(given)


def has_only_header(frame: pd.DataFrame) -> bool:
    """Whether a square table names just its columns, as one from Polars or a CSV file may.

    Its rows are then in the columns' order. Columns 0, 1, 2, ... in any order name rows by number.
    """
    numbers = set(map(str, range(len(frame))))
    square = len(frame) == len(frame.columns)
    return square and are_positions(frame.index) and set(map(str, frame.columns)) != numbers


def match_square(frame: pd.DataFrame, wanted: pd.Index, argument: str, role: str) -> pd.DataFrame:
    """The wanted rows and columns of a table that has the same things on both axes."""
    columns = match(frame.columns, wanted, argument, role)
    rows = columns if has_only_header(frame) else match(frame.index, wanted, argument, role)
    return frame.iloc[rows, columns]


def locate(keys: Sequence[object], names: pd.Index, argument: str, role: str) -> Positions:
    """The positions of names. An integer is a position, unless some of the names are integers."""
    known: dict[Hashable, int] = {name: i for i, name in enumerate(names.tolist())}
    if not any(map(is_integer, known)):
        known.update((i, i) for i in range(len(names)) if i not in known)
    positions = np.empty(len(keys), np.intp)
    for i, key in enumerate(keys):
        try:
            positions[i] = known[key]
        except (KeyError, TypeError):
            raise ValueError(f"{argument} refers to an unknown {role}, {shown(key)}") from None
    return positions


def indexed(name: str, *labels: Hashable) -> str:
    """The row label of one entry of a quantity, such as `tau[height]`."""
    label = f"{name}[{', '.join(map(str, labels))}]"
    return label.encode(errors="backslashreplace").decode()  # pandas may hold it as UTF-8.
