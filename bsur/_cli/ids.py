"""Tells ids from data, and samples in rows from samples in columns, or asks which is meant."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bsur._cli.numerals import is_missing, is_word, parse_number
from bsur._cli.source import Source, in_doubt
from bsur._tables.ids import are_distinct_whole_numbers, is_id_name
from bsur._tables.labels import require_unique
from bsur._wording import shown, some

_VARIABLE_NAME = re.compile(
    r"(# ?)?(rs|id_ref|(gene|snp|rs|marker|variant|probe|probeset|transcript|feature|predictor)"
    r"([ _.-]?(id|name|symbol))?)",
    re.IGNORECASE,
)
_NOTES = re.compile(r"(remark|comment|note)s?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)


def is_variable_name(name: str) -> bool:
    return bool(_VARIABLE_NAME.fullmatch(name))


def samples_in_columns(names: list[str], first_rows: list[list[str]], source: Source) -> bool:
    """Whether the first column is headed like one of genes, or the others like known samples."""
    if "columns" in source.layout:
        return True
    if "rows" in source.layout or source.unit != "sample" or source.holds == "matrix":
        return False
    first = [fields[0].strip() for fields in first_rows]
    if (
        names[0] in (*source.id_columns, *source.data_columns, *source.columns)
        or not all(is_word(field) and field not in source.known for field in first)
        or any(is_id_name(name) or name in source.id_columns for name in names[1:])
    ):
        return False
    shared = sum(name in source.known for name in names[1:])
    if 2 * shared > min(len(names) - 1, len(source.known)) and shared > 2:
        return True
    return is_variable_name(names[0]) and len(set(first)) == len(first)


def roles(
    names: list[str], first_rows: list[list[str]], source: Source, index: Sequence[int] = ()
) -> tuple[list[int], list[int], tuple[str, ...]]:
    """The columns that label rows, or else `index`; those of data; and a remark on any others."""
    labelling = _id_columns(names, first_rows, source) or list(index)
    used = [j for j in source.chosen(names) if j not in labelling]
    for j in labelling:
        if (number := str(j + 1)) in source.columns and number not in names:
            raise ValueError(f"column {number} holds the {source.unit} ids, not data")
    if not labelling and len(used) < len(names):
        _refuse_unused_ids(names, first_rows, source)
    asked = {*source.data_columns, *source.categorical}
    notes = [
        j
        for j in ([] if source.columns else used)
        if _NOTES.fullmatch(names[j])
        and names[j] not in asked
        and all(is_word(row[j]) or is_missing(row[j]) for row in first_rows)
    ]
    remarks = tuple(f"left out {shown(names[j])}" for j in notes)
    return labelling, [j for j in used if j not in notes], remarks


def _id_columns(names: list[str], first_rows: list[list[str]], source: Source) -> list[int]:
    """The columns that label rows. The last holds the ids; one before it holds row numbers."""
    data = {*source.data_columns, *source.categorical, *source.columns}
    data |= {name for name in source.listed if source.columns or name in source.skipped}
    if source.takes_words and len(names) == 1:
        return []
    found = [j for j, name in enumerate(names) if name in source.id_columns]
    if not found and source.unit == "predictor":
        found = [
            j
            for j, column in enumerate(zip(*first_rows, strict=True))
            if names[j] not in data and any(is_word(f) and f in source.known for f in column)
        ][:1]
    found = found or [j for j, name in enumerate(names) if is_id_name(name) and name not in data]
    if len(named := [names[j] for j in found if names[j]]) > 1:
        raise ValueError(
            f"the columns {some(named)} all look like {source.unit} ids: remove all but one, or "
            "name those that hold data with --data-column"
        )
    if found:
        return [0, *found] if not names[0] and found[0] else found
    is_text = all(is_word(fields[0]) for fields in first_rows)
    names_variables = source.unit == "predictor" and is_variable_name(names[0])
    return [0] if (is_text or names_variables) and names[0] not in data else []


def checked_ids(ids: Sequence[str], name: str, source: Source) -> pd.Index:
    index = pd.Index(ids, name=name)
    advice = f". If it holds data, pass --data-column {shown(name)}."
    require_unique(index, f"the {source.unit} ids in column {shown(name)}", advice)
    if source.unit == "sample" and _TOTAL.fullmatch(ids[-1]):
        raise ValueError(f"the last sample, {shown(ids[-1])}, looks like a summary: remove it")
    values = [parse_number(text) for text in ids[:100]]
    fractions = [value for value in values if value is not None and value % 1 > 0]
    if None not in values and fractions and name not in source.id_columns:
        raise in_doubt(name, f"is named like {source.unit} ids, but holds {fractions[0]}")
    return index


def refuse_unrecognised_ids(table: pd.DataFrame, source: Source) -> None:
    """Ids would be distinct whole numbers: any in an outer column, or consecutive ones within."""
    table = table.select_dtypes("number")
    last = table.shape[1] - 1
    if len(table) < 4 or last < 0 or (source.holds == "matrix" and len(table) == last + 1):
        return
    consecutive = table.max().astype(float) - table.min().astype(float) == len(table) - 1
    # PLINK's files without a header have their ids second.
    second = [1] if table.columns[:2].tolist() == source.numbered(2) else []
    for j in sorted({0, last, *second, *np.flatnonzero(consecutive).tolist()}):
        column, name = table.iloc[:, j].to_numpy(float), table.columns[j]
        if are_distinct_whole_numbers(column) and name not in (
            *source.data_columns,
            *source.columns,
        ):
            raise in_doubt(name, "holds a different whole number in every row, as ids do")


def _refuse_unused_ids(names: list[str], first_rows: list[list[str]], source: Source) -> None:
    """To pass over ids among the columns that were not chosen would match rows by position."""
    used, data = set(source.chosen(names)), {*source.data_columns, *source.listed}
    numbers = {}
    for j, column in enumerate(zip(*first_rows, strict=True)):
        if j in used or names[j] in data or _NOTES.fullmatch(names[j]):
            continue
        if all(map(is_word, column)) and len(set(column)) == len(column) > 3:
            raise in_doubt(names[j], "holds a different word in every row, as ids do")
        numbers[names[j]] = np.array([parse_number(field) for field in column], float)
    refuse_unrecognised_ids(pd.DataFrame(numbers), source)
