"""Turns the records of a text file into a table of numbers and labels."""

from collections.abc import Iterator, Sequence

import pandas as pd

from bsur._cli import compact, ids
from bsur._cli.header import Records
from bsur._cli.labels import as_label
from bsur._cli.numerals import Numerals, is_missing, is_quantity, is_word
from bsur._cli.records import empty_row
from bsur._cli.source import HEADER, Sheet, Source
from bsur._tables.labels import require_unique
from bsur._wording import shown, some


def read_text(records: Records, source: Source) -> Sheet:
    remarks = () if records.headed else ("no header",)
    if ids.samples_in_columns(records.names, records.first_rows, source):
        return Sheet(_from_columns(records, source), (*remarks, "samples in columns"))
    labelling, used, skipped = ids.roles(records.names, records.first_rows, source)
    table, labels = from_rows(records, source, used, labelling[-1:])
    if labelling:
        table.index = ids.checked_ids(labels[0], records.names[labelling[-1]], source)
    else:
        ids.refuse_unrecognised_ids(table, source)
    return Sheet(table, (*remarks, *skipped))


def from_rows(
    records: Records, source: Source, used: list[int], labelling: Sequence[int]
) -> tuple[pd.DataFrame, list[list[str]]]:
    """A table of the columns in use, and the text of those that label the rows."""
    header = records.names
    if not used:
        raise ValueError(
            f"no column holds data (the first row starts with {shown(records.first_rows[0][0])}): "
            "separate the columns with commas, semicolons, tabs or spaces"
        )
    names = pd.Index([header[j] for j in used])
    require_unique(names, "the column names")
    rows = list(records.rows) if source.takes_words else records.rows
    words = {}
    for j in used if source.takes_words else ():
        column = _categories(header[j], [row.fields[j] for row in rows], source)
        if column is not None:
            words[j] = column
    numeric = [j for j in used if j not in words]
    run = slice(numeric[0], numeric[-1] + 1) if numeric else slice(0)
    is_run = numeric == list(range(len(header))[run])
    numerals = Numerals([header[j] for j in numeric], records.delimiter, source)
    labels: list[list[str]] = [[] for _ in labelling]

    def numbers() -> Iterator[tuple[int, list[str]]]:
        for line, fields, empty_before in rows:
            if empty_before and not labelling:  # To skip a sample would shift the rest.
                raise empty_row(empty_before)
            for j, found in zip(labelling, labels, strict=True):
                found.append(_id(line, fields[j], source.unit))
            chosen = fields[run] if is_run else [fields[j] for j in numeric]
            yield line, _blanked(chosen, source)

    values = compact.stacked(numerals.blocks(numbers()), len(numeric), source.holds == "predictors")
    table = compact.as_frame(values, None, pd.Index([header[j] for j in numeric]))
    return _joined(table, {header[j]: column for j, column in words.items()}, names), labels


def _from_columns(records: Records, source: Source) -> pd.DataFrame:
    """Each row is a variable. Without a header, the first column names them if it holds words."""
    start = int(records.headed or all(is_word(fields[0]) for fields in records.first_rows))
    samples = records.names[start:]
    numerals = Numerals(samples, records.delimiter, source, are_variables=False)
    wanted = set(source.columns or (source.needed if start else ()))
    names: list[str] = []
    numeric: list[str] = []
    words = {}

    def numbers() -> Iterator[tuple[int, list[str]]]:
        for line, fields, _ in records.rows:
            name = _id(line, fields[0], "variable") if start else source.name_at(len(names))
            names.append(name)
            keys = {name, str(len(names))}
            if (wanted and wanted.isdisjoint(keys)) or not keys.isdisjoint(source.skipped):
                continue
            if (column := _categories(name, fields[start:], source)) is not None:
                words[name] = column
            else:
                numeric.append(name)
                yield line, _blanked(fields[start:], source)

    values = compact.stacked(numerals.blocks(numbers()), len(samples), source.holds == "predictors")
    chosen = pd.Index([names[j] for j in source.chosen(names)])
    if wanted and not (numeric or words):
        raise ValueError(f"the first column has none of {some(sorted(wanted))}")
    require_unique(chosen, "the names in the first column")
    table = _joined(compact.as_frame(values.T, None, pd.Index(numeric)), words, chosen)
    if records.headed:
        require_unique(pd.Index(samples), "the sample ids in the header")
        table.index = ids.checked_ids(samples, HEADER, source)
    return table


def _joined(
    table: pd.DataFrame, words: dict[str, "pd.Categorical"], order: pd.Index
) -> pd.DataFrame:
    table = pd.concat([table, pd.DataFrame(words)], axis=1) if words else table
    return table if table.columns.equals(order) else table[order]


def _blanked(fields: list[str], source: Source) -> list[str]:
    if not source.missing:
        return fields
    return ["NA" if field.strip() in source.missing else field for field in fields]


def _categories(name: str, fields: list[str], source: Source) -> "pd.Categorical | None":
    """A column as labels, or None for numbers. A few words among those are more likely slips."""
    if not source.takes_words:
        return None
    labels = [None if is_missing(field) else as_label(field) for field in _blanked(fields, source)]
    present = [label for label in labels if label is not None]
    wordy = 2 * sum(map(is_quantity, present)) < len(present)
    if wordy or source.holds == "labels" or name in source.categorical:
        return pd.Categorical(labels)
    return None


def _id(line: int, field: str, unit: str) -> str:
    if not field.strip():
        raise ValueError(f"line {line} has no {unit} id")
    return field.strip()
