"""Matches the samples of several tables, by id or by position."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bsur._arguments import choice
from bsur._tables.labels import require_unique
from bsur._tables.table import Table
from bsur._wording import some, warn


def align_samples(tables: list[Table], align: object) -> tuple[list[Table], pd.Index | None]:
    """The tables in the row order of the first one given, and the samples' ids if they have any."""
    inner = choice("align", align, ("exact", "inner")) == "inner"
    given = [table for table in tables if table.length is not None]
    ids = {table.argument: found for table in given if (found := table.ids) is not None}
    if not ids:
        return tables, None
    if len(ids) == 1 or len(ids) < len(given):
        _check_positional(given, ids)
        return tables, next(iter(ids.values()))

    samples = next(iter(ids.values()))
    ids = {argument: index.to_flat_index() for argument, index in ids.items()}
    for argument, index in ids.items():
        if index.hasnans:
            raise ValueError(f"row {np.argmax(index.isna())} of {argument} has no sample id")
        require_unique(index, f"the sample ids of {argument}", ". Give each sample its own id.")
    (first, order), *others = ids.items()
    keep = np.ones(len(order), bool)
    for argument, index in others:
        if not inner:
            _require_same_samples(first, order, argument, index)
        keep &= order.isin(index)
    if not keep.any():
        raise ValueError(f"{' and '.join(ids)} have no sample id in common")
    common = order[keep]
    return [
        replace(table, rows=ids[table.argument].get_indexer(common))
        if table.argument in ids and not ids[table.argument].equals(common)
        else table
        for table in tables
    ], samples[keep]


def align_rows(tables: list[Table], align: object) -> tuple[dict[str, Table], pd.Index]:
    """The aligned tables by argument, and a label for each row: its id, or else its position."""
    tables, ids = align_samples(tables, align)
    given = [table for table in tables if table.length is not None]
    for table in given[1:]:
        if table.size != given[0].size:
            raise ValueError(
                f"{given[0].argument} has {given[0].size} rows but {table.argument} has "
                f"{table.size}"
            )
    index = pd.RangeIndex(given[0].size if given else 1) if ids is None else ids
    return {table.argument: table for table in tables}, index


def _require_same_samples(first: str, ours: pd.Index, second: str, theirs: pd.Index) -> None:
    gaps = [
        f"only {argument} has {some(extra.tolist())}"
        for argument, extra in (
            (first, ours[~ours.isin(theirs)]),
            (second, theirs[~theirs.isin(ours)]),
        )
        if len(extra)
    ]
    if gaps:
        raise ValueError(
            f"the sample ids of {first} and {second} do not match: {'; '.join(gaps)}. "
            "Set align to 'inner' to use the common samples."
        )


def _check_positional(given: list[Table], ids: dict[str, pd.Index]) -> None:
    """Objects where the labels that there are speak against matching by position."""
    (first, order), *others = ids.items()
    for table in given:
        if table.argument in ids:
            continue
        for argument, index in others:
            if not index.equals(order):
                raise ValueError(
                    f"{first} and {argument} list different sample ids or orders, and "
                    f"{table.argument} has no ids to be matched by: give it sample ids too"
                )
        shuffled = order.dtype.kind in "iu" and order.sort_values().equals(table.index)
        if shuffled:
            warn(
                f"{first} has the index of {table.argument} in another order, but 0, 1, 2, ... "
                f"are not sample ids, so rows are matched by position. Use {first}.sort_index() "
                "to match them by index."
            )
