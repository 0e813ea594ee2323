"""Reads a file's numbers, with a decimal point or comma, and refuses those that could be either."""

import math
import re
import shlex

import numpy as np
from numpy.typing import NDArray

from bsur._cli.source import Source
from bsur._wording import shown

_MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", ".")
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_MISSING, math.nan)
_DIGITS = np.full(128, -1.0)  # By character.
_DIGITS[1], _DIGITS[ord("0") : ord("9") + 1] = math.nan, range(10)
_MAYBE_THOUSANDS = re.compile(r"\s*[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}\s*")


def parse_number(text: str) -> float | None:
    """The value of one field: NaN if it is missing, None if it is no number."""
    text = text.strip().lower()
    if text in _WORDS:
        return _WORDS[text]
    try:
        return None if "_" in text else float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None


def is_word(text: str) -> bool:
    return parse_number(text) is None


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


class Numerals:
    """Converts the rows of one file, and gathers the evidence on its decimal mark."""

    def __init__(self, names: list[str], delimiter: str, source: Source) -> None:
        self._names, self._option, decimal = names, source.option, source.decimal
        self._first_use: dict[str, str] = {}
        # Where semicolons separate fields, a point may well separate thousands.
        self._decimal_marks = {decimal} if decimal else set() if delimiter == ";" else {"."}

    def convert(self, line: int, fields: list[str]) -> NDArray[np.float64]:
        joined = "\0".join(fields)
        if (digits := _single_digits(joined, len(fields))) is not None:
            return digits
        if "." in fields or ". " in joined:  # A point alone is a missing value, and no mark.
            fields = ["" if is_missing(field) else field for field in fields]
            joined = "\0".join(fields)
        for mark in ".,":
            if mark in joined:
                self._note(mark, line, fields)
        if "_" not in joined:  # Python would read 1_2 as 12.
            plain = fields
            if "," in joined or "NA" in joined:
                plain = joined.replace(",", ".").replace("NA", "nan").split("\0")
            try:
                return np.array(plain, dtype=np.float64).reshape(len(fields))
            except ValueError:
                pass
        known = {field: parse_number(field) for field in set(fields)}
        values = [known[field] for field in fields]
        if None in values:
            raise ValueError(
                f"{self._place(line, fields, values.index(None))} is not a plain number"
                + self._advice(fields[values.index(None)].strip())
            )
        return np.array(values)

    def check_marks(self) -> None:
        """Call after the last row."""
        if len(self._first_use) > 1:
            raise ValueError(
                f"{' and '.join(self._first_use.values())} have different marks: use one decimal "
                "mark and no thousands separators"
            )
        for mark, place in self._first_use.items():
            if mark not in self._decimal_marks:
                raise ValueError(
                    f"{place} could have a decimal mark or a thousands separator: pass "
                    f"--decimal '{mark}', or remove the separators"
                )

    def _note(self, mark: str, line: int, fields: list[str]) -> None:
        if mark not in self._first_use:
            column = next(j for j, field in enumerate(fields) if mark in field)
            self._first_use[mark] = self._place(line, fields, column)
        if mark not in self._decimal_marks and any(
            mark in field and not _MAYBE_THOUSANDS.fullmatch(field) for field in fields
        ):
            self._decimal_marks.add(mark)

    def _place(self, line: int, fields: list[str], column: int) -> str:
        return f"{shown(fields[column])} (line {line}, column {shown(self._names[column])})"

    def _advice(self, field: str) -> str:
        if any(map(str.isdigit, field)) and not field.startswith("#"):
            return f": correct it, or list the columns to use after --{self._option} FILE"
        code = shlex.quote(f"{self._option}={field[:80]}")
        return (
            f": list the columns to use after --{self._option} FILE, or pass --missing {code} if "
            "it marks a gap"
        )


def _single_digits(joined: str, count: int) -> NDArray[np.float64] | None:
    """Reads a row of genotypes at once; None for any other row."""
    text = joined.replace("NA", "\1")
    if len(text) != 2 * count - 1 or not text.isascii() or "\1" in joined:
        return None
    values = _DIGITS[np.frombuffer(text.encode(), np.uint8)[::2]]
    return None if (values < 0).any() else values
