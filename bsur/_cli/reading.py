"""Reads tables of samples and of edges, telling sample ids from data or asking which is meant."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._cli.numerals import Numerals, parse_number
from bsur._cli.records import Records, Row, empty_row, open_records
from bsur._graphs import EDGE_COLUMNS
from bsur._labels import require_unique
from bsur._wording import shown, some

_ID_NAME = re.compile(
    r"|i?id|unnamed: 0|row[ _.]?names?"
    r"|(sample|subject|individual|patient|participant)([ _.-]?(id|name))?",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What the user said about the files."""

    id_columns: Sequence[str] = ()
    data_columns: Sequence[str] = ()
    decimal: str | None = None
    categorical: Sequence[str] = ()


def read_samples(
    path: Path, hints: Hints, holds: Literal["numbers", "labels", "both"] = "numbers"
) -> pd.DataFrame:
    """A table whose index holds the ids as text, and has a name only if there are any."""
    with open_records(path) as records:
        header = records.header.fields
        labelling = [] if holds != "numbers" and len(header) == 1 else _id_columns(records, hints)
        names = [name for j, name in enumerate(header) if j not in labelling]
        _check_names(records, names, labelling, hints)
        rows = records.rows if holds == "numbers" else list(records.rows)
        labels = {
            j: [_label(row.fields[j]) for row in rows]
            for j, name in enumerate(header)
            if holds != "numbers"
            and j not in labelling
            and (holds == "labels" or name in hints.categorical or _holds_words(rows, j))
        }
        others = sorted([*labelling, *labels], reverse=True)
        numeric = [name for j, name in enumerate(header) if j not in others]
        numerals, ids = Numerals(numeric, records.delimiter, hints.decimal), []

        def convert() -> Iterator[NDArray[np.float64]]:
            for line, fields, empty_before in rows:
                if labelling:
                    ids.append(_sample_id(line, fields[labelling[-1]]))
                elif empty_before:  # To skip a sample without values would shift the rest.
                    raise empty_row(empty_before)
                for column in others:
                    del fields[column]
                yield numerals.convert(line, fields)

        values = (
            np.fromiter(convert(), np.dtype((np.float64, (len(numeric),))))
            if numeric
            else np.array(list(convert()))
        )
        numerals.check_marks()
        index = pd.Index(ids, name=header[labelling[-1]]) if labelling else None
        table = pd.DataFrame(values, index, numeric, copy=False)
        if index is None:
            _refuse_unrecognised_ids(table, hints)
        else:
            _check_ids(index, hints)
        for j, column in labels.items():
            table.insert(names.index(header[j]), header[j], pd.Series(column, index, "category"))
        return table


def read_edges(path: Path, hints: Hints) -> pd.DataFrame:
    """The edges of a Markov random field, by name. Other columns are ignored."""
    with open_records(path) as records:
        names = [name.lower() for name in records.header.fields]
        require_unique(pd.Index(names), "the column names")
        if absent := [name for name in EDGE_COLUMNS if name not in names]:
            raise ValueError(f"the header lacks the columns {some(absent, 4)}")
        rows = list(records.rows)
        ends = {name: names.index(name) for name in EDGE_COLUMNS}
        table = pd.DataFrame({n: [row.fields[j].strip() for row in rows] for n, j in ends.items()})
        if "weight" in names:
            numerals, j = (
                Numerals(["weight"], records.delimiter, hints.decimal),
                names.index("weight"),
            )
            table["weight"] = [numerals.convert(line, [fields[j]])[0] for line, fields, _ in rows]
            numerals.check_marks()
        return table


def _id_columns(records: Records, hints: Hints) -> list[int]:
    """The columns that label rows. The last holds the ids; one before it holds row numbers."""
    header = records.header.fields
    found = [
        j
        for j, name in enumerate(header)
        if name in hints.id_columns or (_ID_NAME.fullmatch(name) and name not in hints.data_columns)
    ]
    if len(named := [header[j] for j in found if header[j]]) > 1:
        raise ValueError(
            f"the columns {some(named)} all look like sample ids: remove all but one, or name "
            "those that hold data with --data-column"
        )
    is_text = all(parse_number(row.fields[0]) is None for row in records.first_rows)
    is_data = header[0] in (*hints.data_columns, *hints.categorical)
    return [0] if not found and is_text and not is_data else found


def _label(field: str) -> str | None:
    value = parse_number(field)
    return None if value is not None and math.isnan(value) else field.strip()


def _holds_words(rows: Iterable[Row], column: int) -> bool:
    """Whether words outnumber numbers. A few among numbers are more likely slips."""
    labels = [label for row in rows if (label := _label(row.fields[column])) is not None]
    return 2 * sum(parse_number(label) is None for label in labels) > len(labels)


def _check_names(records: Records, names: list[str], labelling: list[int], hints: Hints) -> None:
    if not names:
        example = shown(records.first_rows[0].fields[0])
        raise ValueError(
            f"no column holds numbers (the first row starts with {example}): separate the "
            "columns with commas, semicolons or tabs"
        )
    # Numbers may be names beside a named id column, or where pandas numbered the columns.
    named_ids = any(
        name in hints.id_columns or _ID_NAME.fullmatch(name)
        for name in (records.header.fields[j] for j in labelling)
    )
    numbered = names == [str(j) for j in range(len(names))]
    if not named_ids and not numbered and all(parse_number(name) is not None for name in names):
        raise ValueError(
            f"line {records.header.line} holds numbers where the header should be: start the "
            "table with a line that names every column"
        )
    require_unique(pd.Index(names), "the column names")


def _sample_id(line: int, field: str) -> str:
    if not field.strip():
        raise ValueError(f"line {line} has no sample id")
    return field.strip()


def _check_ids(ids: pd.Index, hints: Hints) -> None:
    advice = f". If it holds data, pass --data-column {shown(ids.name)}."
    require_unique(ids, f"the sample ids in column {shown(ids.name)}", advice)
    if _TOTAL.fullmatch(ids[-1]):
        raise ValueError(f"the last row, {shown(ids[-1])}, looks like a summary: remove it")
    values = [parse_number(text) for text in ids[:100]]
    fractions = [value for value in values if value is not None and value % 1 > 0]
    if None not in values and fractions and ids.name not in hints.id_columns:
        raise _in_doubt(ids.name, f"is named like sample ids, but holds {fractions[0]}")


def _refuse_unrecognised_ids(table: pd.DataFrame, hints: Hints) -> None:
    """Ids would be distinct whole numbers: any in an outer column, or consecutive ones within."""
    values, last = table.to_numpy(), table.shape[1] - 1
    if len(values) < 4 or last < 0:
        return
    consecutive = values.max(axis=0) - values.min(axis=0) == len(values) - 1
    for j in sorted({0, last, *np.flatnonzero(consecutive).tolist()}):
        column, name = values[:, j], table.columns[j]
        whole = np.isfinite(column).all() and (column == column.round()).all()
        if whole and pd.Index(column).is_unique and name not in hints.data_columns:
            raise _in_doubt(name, "holds a different whole number in every row, as sample ids do")


def _in_doubt(name: object, reason: str) -> ValueError:
    return ValueError(
        f"column {shown(name)} {reason}: say which it is with --id-column {shown(name)} or "
        f"--data-column {shown(name)}"
    )
