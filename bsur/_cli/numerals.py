"""Reads a file's numbers, with a decimal point or comma, and refuses those that could be either."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from bsur._wording import shown

_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(("", "na", "n/a", "#n/a", "null"), math.nan)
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


class Numerals:
    """Converts the rows of one file, and gathers the evidence on its decimal mark."""

    def __init__(self, names: list[str], delimiter: str, decimal: str | None) -> None:
        self._names = names
        self._first_use: dict[str, str] = {}
        # Where semicolons separate fields, a point may well separate thousands.
        self._decimal_marks = {decimal} if decimal else set() if delimiter == ";" else {"."}

    def convert(self, line: int, fields: list[str]) -> NDArray[np.float64]:
        joined = "\0".join(fields)
        for mark in ".,":
            if mark in joined:
                self._note(mark, line, fields)
        if "_" not in joined:  # Python would read 1_2 as 12.
            plain = joined.replace(",", ".").split("\0") if "," in joined else fields
            try:
                return np.array(plain, dtype=np.float64).reshape(len(fields))
            except ValueError:
                pass
        values = [parse_number(field) for field in fields]
        if None in values:
            column = values.index(None)
            raise ValueError(f"{self._place(line, fields, column)} is not a plain number")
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
