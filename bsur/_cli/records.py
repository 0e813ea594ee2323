"""Splits a delimited text file into its header and rows, as spreadsheets and scripts save them."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

_DELIMITERS = "\t;,"  # Commas come last, as they may be decimal marks.
_LOOKAHEAD = 30  # Lines.


class Row(NamedTuple):
    line: int
    fields: list[str]
    empty_before: int | None = None  # The line of a row of empty fields just above.


@dataclass(frozen=True)
class Records:
    delimiter: str
    header: Row
    first_rows: list[Row]
    rows: Iterator[Row]  # All of them, each as wide as the header.


@contextmanager
def open_records(path: Path) -> Iterator[Records]:
    """The file's table. Any error while it is open is reported with the file's name."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            yield _split(lines)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV in UTF-8") from None
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, csv.Error, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from None


def _split(lines: Iterator[str]) -> Records:
    start = list(islice(lines, _LOOKAHEAD))
    if start and re.fullmatch(r"sep=.\s*", start[0]):  # A hint for Excel.
        start[0] = "\n"
    delimiter = _find_delimiter(start)
    rows = _filled_rows(chain(start, lines), delimiter)
    head = list(islice(rows, _LOOKAHEAD))
    if not head:
        raise ValueError("the file is empty")
    width = max(_extent(row.fields) for row in head)
    at = _find_header(head, width)
    header = Row(head[at].line, [name.strip() for name in head[at].fields[:width]])
    if "" in header.fields[1:]:  # The first may be the ids, which R and pandas leave unnamed.
        column = header.fields.index("", 1) + 1
        raise ValueError(f"line {header.line}, the header, has no name for column {column}")
    first_rows = [_trimmed(row, width) for row in head[at + 1 :]]
    if not first_rows:
        raise ValueError("there are no rows below the header")
    rest = (_trimmed(row, width) for row in rows)
    rows = chain(first_rows, rest)
    return Records(delimiter, header, first_rows, rows if width > 1 else _without_gaps(rows))


def _find_delimiter(lines: list[str]) -> str:
    """The first candidate that splits most lines."""
    for delimiter in _DELIMITERS:
        splits = [len(row.fields) > 1 for row in _filled_rows(lines, delimiter)]
        if 2 * sum(splits) > len(splits):
            return delimiter
    return ","


def _filled_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    empty = None
    for fields in reader:
        if _extent(fields):
            yield Row(reader.line_num, fields, empty)
            empty = None
        elif len(fields) > 1:
            empty = reader.line_num


def _extent(fields: list[str]) -> int:
    """The number of fields, without the empty ones at the end."""
    size = len(fields)
    while size and not fields[size - 1].strip():
        size -= 1
    return size


def _find_header(head: list[Row], width: int) -> int:
    """Passes over titles and export notes: leading rows of one or two fields in a wider table."""
    at = next(i for i, row in enumerate(head) if _extent(row.fields) > min(2, width - 1))
    line, names, _ = head[at]
    if _extent(names) < width:
        wide = next(row for row in head if _extent(row.fields) == width)
        raise ValueError(
            f"line {wide.line} has {width} fields, but line {line}, the header, has "
            f"{_extent(names)}: name every column, and quote values that hold the separator"
        )
    return at


def empty_row(line: int) -> ValueError:
    return ValueError(f"line {line} is empty: write NA for missing values, or remove the line")


def _without_gaps(rows: Iterator[Row]) -> Iterator[Row]:
    """In a single column, an empty line may be a missing value, and to skip it would shift rows."""
    expected = None
    for row in rows:
        if expected not in (None, row.line):
            raise empty_row(expected)
        expected = row.line + 1
        yield row


def _trimmed(row: Row, width: int) -> Row:
    if len(row.fields) == width:
        return row
    if len(row.fields) < width or _extent(row.fields) > width:
        raise ValueError(
            f"line {row.line} has {len(row.fields)} fields, but the header has {width}"
        )
    return row._replace(fields=row.fields[:width])
