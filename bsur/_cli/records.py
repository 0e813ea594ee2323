"""Splits delimited text into rows of fields, as spreadsheets and scripts save it."""

import csv
import gzip
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple

from bsur._cli.source import Source, is_gzipped

LOOKAHEAD = 30  # Lines.
SPACES = " "  # Stands for any run of spaces and tabs.
_DELIMITERS = "\t;|,"  # Commas come last, as they may be decimal marks.
_PLINK_SUFFIXES = (".fam", ".bim", ".map")


class Row(NamedTuple):
    line: int
    fields: list[str]
    empty_before: int | None = None  # The line of a row of empty fields just above.

    @property
    def extent(self) -> int:
        """The number of fields, without the empty ones at the end."""
        size = len(self.fields)
        while size and not self.fields[size - 1].strip():
            size -= 1
        return size


@contextmanager
def open_rows(source: Source) -> Iterator[tuple[str, Iterator[Row]]]:
    """The file's delimiter, and those of its rows that are not empty."""
    opener = gzip.open if is_gzipped(source.path) else open
    with opener(source.path, "rt", encoding="utf-8-sig") as lines:
        start = list(islice(lines, LOOKAHEAD))
        if start and re.fullmatch(r"sep=.\s*", start[0]):  # A hint for Excel.
            start[0] = "\n"
        delimiter = _find_delimiter(start, source)
        yield delimiter, _filled_rows(chain(start, lines), delimiter)


def _find_delimiter(lines: list[str], source: Source) -> str:
    """The first candidate that splits most lines."""
    if source.suffix in _PLINK_SUFFIXES or (lines and re.match(r"\s*#?FID +IID", lines[0])):
        return SPACES
    for delimiter in (*_DELIMITERS, SPACES):
        try:
            splits = [len(row.fields) > 1 for row in _filled_rows(lines, delimiter)]
        except csv.Error:  # A long line that this does not split is too long for one field.
            continue
        # The spaces in a single column of labels belong to the labels.
        strict = delimiter == SPACES and source.suffix in (".csv", ".tsv")
        if splits and (all(splits) if strict else 2 * sum(splits) > len(splits)):
            return delimiter
    return ","


def _filled_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    empty = None
    for fields in reader:
        if (row := Row(reader.line_num, fields, empty)).extent:
            yield row
            empty = None
        elif len(fields) > 1:
            empty = reader.line_num


def empty_row(line: int) -> ValueError:
    return ValueError(f"line {line} is empty: write NA for missing values, or remove the line")


def of_width(rows: Iterable[Row], width: int) -> Iterator[Row]:
    """In a single column, an empty line may be a missing value, and to skip it would shift rows."""
    expected = None
    for row in rows:
        if width == 1 and expected not in (None, row.line):
            raise empty_row(expected)
        expected = row.line + 1
        if len(row.fields) < width or row.extent > width:
            raise ValueError(
                f"line {row.line} has {len(row.fields)} fields, but the table has {width} columns"
            )
        yield row if len(row.fields) == width else row._replace(fields=row.fields[:width])
