"""Reads a file's numbers, with a decimal point or comma, and refuses those that could be either."""

import math
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from bsur._cli.source import Source
from bsur._wording import shown

_MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", ".")
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_MISSING, math.nan)
_DIGITS = np.full(128, -1.0)  # By character.
_DIGITS[1], _DIGITS[ord("0") : ord("9") + 1] = math.nan, range(10)
_BLOCK_FIELDS, _MOST_KNOWN = 8192, 32768
_DRESSED = re.compile(r"[-+(<>~$€£ ]*\d[\d.,'\s]*([-)%€]|[^\W\d_]{1,6})?")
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


def is_quantity(text: str) -> bool:
    """Whether it is a number, perhaps dressed as 12 kg, 45%, $1,200, (0.5) or <0.1 are."""
    return not is_word(text) or bool(_DRESSED.fullmatch(text.strip()))


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


class Numerals:
    """Converts the rows of one file, and gathers the evidence on its decimal mark."""

    def __init__(
        self, names: list[str], delimiter: str, source: Source, are_variables: bool = True
    ) -> None:
        self._are_variables = are_variables  # Or samples.
        self._names, self._source, decimal = names, source, source.decimal
        self._first_use: dict[str, str] = {}
        self._known: dict[str, float] = {}
        self._lines: list[int] = []  # Of the present block.
        # Where semicolons separate fields, a point may well separate thousands.
        self._decimal_marks = {decimal} if decimal else set() if delimiter == ";" else {"."}

    def blocks(self, rows: Iterable[tuple[int, list[str]]]) -> Iterator[NDArray[np.float64]]:
        """The numbers of lines with a field per name, a few rows at a time."""
        rows, width = iter(rows), len(self._names)
        while block := list(islice(rows, 1 + _BLOCK_FIELDS // (1 + width))):
            self._lines = [line for line, _ in block]
            fields = block[0][1] if len(block) == 1 else [f for _, row in block for f in row]
            values = _single_digits(fields)
            yield (self._convert(fields) if values is None else values).reshape(len(block), width)
        self._check_marks()

    def _convert(self, fields: list[str]) -> NDArray[np.float64]:
        """While the distinct fields are few, as dosages are, each is parsed only once."""
        known = self._known
        if len(known) > _MOST_KNOWN:
            return self._parse(fields, fields)
        try:
            return np.fromiter(map(known.__getitem__, fields), np.float64, len(fields))
        except KeyError:
            new = [field for field in dict.fromkeys(fields) if field not in known]
        known.update(zip(new, self._parse(new, fields).tolist(), strict=True))
        return self._convert(fields)

    def _parse(self, texts: list[str], fields: list[str]) -> NDArray[np.float64]:
        """The values of some of a block's fields."""
        joined = "\0".join(texts)
        for mark in ".,":
            if mark in joined:
                self._note(mark, texts, fields)
        values = _plain_numbers(joined, len(texts))
        if values is None:
            parsed = list(map(parse_number, texts))
            if None in parsed:
                raise self._refusal(texts[parsed.index(None)], fields)
            values = np.array(parsed, np.float64)
        return values

    def _check_marks(self) -> None:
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

    def _note(self, mark: str, texts: list[str], fields: list[str]) -> None:
        for text in texts:
            if mark in text and not is_missing(text):  # A point alone is a gap, and no mark.
                if mark not in self._first_use:
                    self._first_use[mark] = self._place(text, fields)
                if mark in self._decimal_marks or not _MAYBE_THOUSANDS.fullmatch(text):
                    self._decimal_marks.add(mark)
                    return

    def _place(self, text: str, fields: list[str]) -> str:
        row, column = divmod(fields.index(text), len(self._names))
        return f"{shown(text)} (line {self._lines[row]}, column {shown(self._names[column])})"

    def _refusal(self, word: str, fields: list[str]) -> ValueError:
        source, name = self._source, self._names[fields.index(word) % len(self._names)]
        code = shlex.quote(f"{source.option}={word.strip()[:80]}")
        cures = [f"pass --missing {code} if it marks a gap"]
        if is_quantity(word):
            cures = ["write it without units, brackets or thousands separators"]
        if self._are_variables and source.takes_words:
            cures.append(f"pass --categorical {shown(name)}")
        if self._are_variables:
            cures.append(source.skip_advice(name))
        return ValueError(
            f"{self._place(word, fields)} is not a plain number: {', or '.join(cures)}"
        )


def _plain_numbers(joined: str, count: int) -> NDArray[np.float64] | None:
    """Reads fields that are joined by NUL at once, if all are numbers or NA."""
    if "_" in joined:  # Python would read 1_2 as 12.
        return None
    texts = joined.replace(",", ".").replace("NA", "nan").split("\0")
    try:
        return np.array(texts, np.float64).reshape(count)
    except ValueError:
        return None


def _single_digits(fields: list[str]) -> NDArray[np.float64] | None:
    """Reads genotypes at once; None for any other fields."""
    joined = "\0".join(fields)
    text = joined.replace("NA", "\1")
    if len(text) != 2 * len(fields) - 1 or not text.isascii() or "\1" in joined:
        return None
    values = _DIGITS[np.frombuffer(text.encode(), np.uint8)[::2]]
    return None if (values < 0).any() else values
