"""Reads tables of samples and of edges, telling sample ids from data or asking which is meant."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._cli.numerals import Numerals, parse_number
from bsur._cli.records import Records, open_records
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


def read_samples(path: Path, hints: Hints) -> pd.DataFrame:
    """A table of numbers. Its index holds the ids as text, and has a name only if there are any."""
    with open_records(path) as records:
        header = records.header.fields
        labelling = _id_columns(records, hints)
        names = [name for j, name in enumerate(header) if j not in labelling]
        _check_names(records, names, labelling, hints)
        numerals, ids = Numerals(names, records.delimiter, hints.decimal), []

        def convert() -> Iterator[NDArray[np.float64]]:
            for line, fields in records.rows:
                if labelling:
                    ids.append(_sample_id(line, fields[labelling[-1]]))
                for column in reversed(labelling):
                    del fields[column]
                yield numerals.convert(line, fields)

        values = np.fromiter(convert(), np.dtype((np.float64, (len(names),))))
        numerals.check_marks()
        index = pd.Index(ids, name=header[labelling[-1]]) if labelling else None
        table = pd.DataFrame(values, index, names, copy=False)
        if index is None:
            _refuse_unrecognised_ids(table, hints)
        else:
            _check_ids(index, hints)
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
            table["weight"] = [numerals.convert(line, [fields[j]])[0] for line, fields in rows]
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
    return [0] if not found and is_text and header[0] not in hints.data_columns else found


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
    advice = f". If it holds data, code it as numbers or pass --data-column {shown(ids.name)}."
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
    if len(values) < 4:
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
