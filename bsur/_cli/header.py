"""Finds a text table's header below its titles, or finds that it is short, as R's is, or absent."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import mode

from bsur._cli.ids import is_variable_name
from bsur._cli.numerals import is_missing, is_word, parse_number
from bsur._cli.records import LOOKAHEAD, SPACES, Row, of_width, open_rows
from bsur._cli.source import Source
from bsur._tables.ids import is_id_name


@dataclass(frozen=True)
class Records:
    delimiter: str
    names: list[str]
    first_rows: list[list[str]]  # Copies, to tell the layout by.
    rows: Iterator[Row]  # All of them, each with a field per name.
    headed: bool = True

    def mapped(self, names: list[str], change: Callable[[list[str]], list[str]]) -> "Records":
        return replace(
            self,
            names=names,
            first_rows=[change(fields) for fields in self.first_rows],
            rows=(row._replace(fields=change(row.fields)) for row in self.rows),
        )


@contextmanager
def open_records(source: Source) -> Iterator[Records]:
    with open_rows(source) as (delimiter, rows):
        head = _without_comments(list(islice(rows, LOOKAHEAD)), delimiter)
        if not head:
            raise ValueError("the file is empty")
        extents = [row.extent for row in head]
        width = mode(reversed(extents)) if delimiter == SPACES else max(extents)
        names, body = _header(head, width, delimiter, source)
        if not body:
            raise ValueError("there are no rows below the header")
        first_rows = [list(row.fields) for row in of_width(body, width)]
        rows = of_width(chain(body, rows), width)
        yield Records(delimiter, names or source.numbered(width), first_rows, rows, bool(names))


def _without_comments(head: list[Row], delimiter: str) -> list[Row]:
    """A line that starts with # may also be the header, as in NumPy's and PLINK's files."""
    while len(head) > 1 and head[0].fields[0].startswith("#"):
        first, second = head[0].fields, head[1].fields
        if delimiter == SPACES and first[0] == "#" and _is_data(head[1:]):
            first = first[1:]
        if len(first) == len(second) and not second[0].startswith("#"):
            return [head[0]._replace(fields=first), *head[1:]]
        head = head[1:]
    return head


def _header(
    head: list[Row], width: int, delimiter: str, source: Source
) -> tuple[list[str] | None, list[Row]]:
    """The names, if there are any, and the rows below them."""
    if "no-header" in source.layout:
        return None, head
    for at, row in enumerate(head):  # Titles are rows of one or two fields in a wider table.
        if len(row.fields) == row.extent == width - 1 and _has_row_names(
            row, head[at + 1 :], delimiter, source
        ):
            return ["", *_names(row, row.fields, 0)], head[at + 1 :]
        is_wide = row.extent == width if delimiter == SPACES else row.extent > min(2, width - 1)
        if is_wide or (len(row.fields) >= width and not any(map(is_word, row.fields))):
            break
    if "header" not in source.layout and _lacks_names(head[at:], source):
        if at == 0:
            return None, head
        row = head[at - 1]  # What seemed a title may be a faulty header, or a sample.
    if row.extent != width:
        wide = next(other for other in head if other.extent == width)
        raise ValueError(
            f"line {wide.line} has {width} fields, but line {row.line}, the header, has "
            f"{row.extent}: name every column, and quote values that hold the separator"
            + f". If rows start with their names, pass {source.flag('row-names')}."
            * (row.extent == width - 1)
        )
    return _names(row, row.fields[:width], 1), head[at + 1 :]


def _names(row: Row, fields: list[str], unnamed: int) -> list[str]:
    """The first column may be the ids, which R and pandas leave unnamed."""
    names = [name.strip() for name in fields]
    if "" in names[unnamed:]:
        column = names.index("", unnamed) + 1
        raise ValueError(f"line {row.line}, the header, has no name for column {column}")
    return names


def _has_row_names(header: Row, body: list[Row], delimiter: str, source: Source) -> bool:
    """Whether a row that is one field short is a header as R's write.table leaves it."""
    if not body or any(len(row.fields) != len(header.fields) + 1 for row in body):
        return False
    if "row-names" in source.layout:
        return True
    labels = [row.fields[0].strip() for row in body]
    if len(set(labels)) < len(labels) or is_id_name(labels[0]) or not _is_data(body):
        return False
    if is_id_name(header.fields[0].strip()):  # Then the row names can only be R's row numbers.
        return labels == [str(i + 1) for i in range(len(labels))] and (
            delimiter != "," or is_word(body[0].fields[1])
        )
    # Among bare whole numbers, the extra comma could be a decimal mark.
    fields = [field.strip() for row in body for field in row.fields[1:]]
    return (
        delimiter != ","
        or all(len(field) == 1 for field in fields)
        or any("." in field for field in fields)
    ) and all(is_word(label) or label.isdigit() for label in labels)


def _numbers_above_numbers(rows: list[Row]) -> list[str] | None:
    """The first row's fields in the columns that hold numbers; None if any of them is a word."""
    found = []
    for j, field in enumerate(rows[0].fields):
        below = (row.fields[j] for row in rows[1:] if j < len(row.fields))
        example = next((other for other in below if not is_missing(other)), field)
        if example.strip() and not is_word(example):
            if is_word(field):
                return None
            found.append(field)
    return found


def _is_data(rows: list[Row]) -> bool:
    """Whether the first row is like those below it."""
    numbers = _numbers_above_numbers(rows)
    if numbers is None or numbers:
        return bool(numbers)
    return any(row.fields[-1] == rows[0].fields[-1] for row in rows[1:])


def _lacks_names(rows: list[Row], source: Source) -> bool:
    """Numbers are names beside a name for the ids, or where pandas numbered the columns."""
    fields = [field.strip() for field in rows[0].fields[: rows[0].extent]]
    numbers = _numbers_above_numbers(rows)
    if not numbers or fields == [str(j) for j in range(len(fields))]:
        return False
    if is_variable_name(fields[0]) or any(
        is_id_name(name) or name in source.id_columns for name in [fields[0], *filter(None, fields)]
    ):
        return False
    values = [value for value in map(parse_number, numbers) if value is not None]
    # Years and numbered samples are distinct whole numbers; doses and wavelengths are in order.
    could_name = (
        all(math.isfinite(value) and value >= 0 for value in values)
        and len({*values}) == len(values)
        and len({*fields}) == len(fields)
        and (all(value % 1 == 0 for value in values) or sorted(values) in (values, values[::-1]))
    )
    if could_name:
        raise ValueError(
            f"line {rows[0].line} holds numbers where the header should be: say whether they are "
            f"data with {source.flag('no-header')}, or names with {source.flag('header')}"
        )
    return True
