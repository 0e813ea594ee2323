"""Reads linear restrictions on coefficients, such as `value[GM] = 2 * value[CH] + 1`.

    restriction = sum "=" sum {"=" sum}
    sum         = product {("+" | "-") product}
    product     = factor {("*" | "/") factor}
    factor      = ("+" | "-") factor | term "[" response "]" | number | "(" sum ")"

Names are not tokens: the longest known name that fits is taken, so most need no quoting.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import pandas as pd

from bsur._arguments import wrong_type
from bsur._tables.labels import Labels
from bsur._wording import shown

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_QUOTED = re.compile(r"`([^`]*)`")
_WORD = re.compile(r"[^-+*/=()\[\]<>]*")


class Coefficient(NamedTuple):
    candidate: bool
    term: int  # A predictor, or 0 for the intercept and 1 + a covariate.
    response: int


@dataclass(frozen=True)
class Restriction:
    """The weighted sum of the coefficients equals the value."""

    text: str
    weights: dict[Coefficient, float]
    value: float


def parse_restrictions(texts: object, labels: Labels) -> list[Restriction]:
    if isinstance(texts, str):
        texts = [texts]
    expected = "text such as 'x[first] = x[second]', or a list of such texts"
    if not isinstance(texts, Iterable) or isinstance(texts, dict | bytes):
        raise wrong_type("restrictions", expected, texts)
    names, found = _Names(labels), []
    for text in texts:
        if not isinstance(text, str):
            raise wrong_type("restrictions", expected, text)
        found += _Parser(text, names).restrictions()
    return found


def _positions(names: pd.Index) -> dict[str, int]:
    return {str(name): i for i, name in enumerate(names.tolist())}


class _Names:
    def __init__(self, labels: Labels) -> None:
        self.responses = _positions(labels.responses)
        self.columns = {name: (True, j) for name, j in _positions(labels.predictors).items()}
        self.columns |= {name: (False, 1 + j) for name, j in _positions(labels.covariates).items()}
        self.terms = self.columns | {"intercept": (False, 0)}


_Sum = dict[Coefficient | None, float]  # None holds the constant.


class _Parser:
    def __init__(self, text: str, names: _Names) -> None:
        self._text, self._names, self._at = text, names, 0

    def restrictions(self) -> list[Restriction]:
        found, start = [], 0
        left = self._sum()
        while self._accept("==", "="):
            middle = self._at
            right = self._sum()
            difference = _added(left, right, -1)
            value = -difference.pop(None, 0.0)
            weights = {key: weight for key, weight in difference.items() if key and weight}
            if not weights:
                self._fail("it restricts no coefficient")
            if not all(map(math.isfinite, [value, *weights.values()])):
                self._fail("its numbers are too large")
            found.append(Restriction(self._text[start : self._at].strip(), weights, value))
            left, start = right, middle
        if rest := self._text[self._at :].strip():
            self._fail(f"expected +, -, *, / or = at {shown(rest)}")
        if not found:
            self._fail("it has no '='")
        return found

    def _sum(self) -> _Sum:
        total = self._product()
        while sign := self._accept("+", "-"):
            total = _added(total, self._product(), 1 if sign == "+" else -1)
        return total

    def _product(self) -> _Sum:
        product = self._factor()
        while operator := self._accept("*", "/"):
            other = self._factor()
            if operator == "*" and set(product) == {None}:
                product, other = other, product
            if set(other) != {None}:
                self._fail("it is not linear in the coefficients")
            if operator == "/" and not other[None]:
                self._fail("it divides by 0")
            product = _added({}, product, other[None] if operator == "*" else 1 / other[None])
        return product

    def _factor(self) -> _Sum:
        self._accept()
        if (coefficient := self._coefficient()) is not None:
            return {coefficient: 1.0}
        if sign := self._accept("+", "-"):
            return _added({}, self._factor(), 1 if sign == "+" else -1)
        if self._accept("("):
            inner = self._sum()
            if not self._accept(")"):
                self._fail("a '(' is not closed")
            return inner
        number = _NUMBER.match(self._text, self._at)
        if number is None or self._text.startswith("[", number.end()):
            word = self._word()
            if word in self._names.terms:
                self._fail(f"{shown(word)} needs its response, as in {word}[response]")
            self._fail(f"the model has no term {shown(word)}" if word else "a term is missing")
        self._at = number.end()
        return {None: float(number[0])}

    def _coefficient(self) -> Coefficient | None:
        """With a single response, a term may come without it."""
        text, start, names = self._text, self._at, self._names
        if quoted := _QUOTED.match(text, start):
            if quoted[1] not in names.columns:
                self._fail(f"the model has no term {shown(quoted[1])}")
            ends = [(quoted.end(), names.columns[quoted[1]])]
        else:
            heads = ((end, text[start:end]) for end in range(len(text), start, -1))
            ends = [(end, names.terms[head]) for end, head in heads if head in names.terms]
        for end, term in ends:
            if text.startswith("[", end):
                self._at = end + 1
                return Coefficient(*term, self._response())
            whole = not re.match(r"[\w.]", text[end:]) and not _NUMBER.fullmatch(text[start:end])
            if whole and len(names.responses) == 1:
                self._at = end
                return Coefficient(*term, 0)
        return None

    def _response(self) -> int:
        for end in range(len(self._text) - 1, self._at - 1, -1):
            inside = self._text[self._at : end]
            for name in (inside, inside.strip().strip("`")) if self._text[end] == "]" else ():
                if name in self._names.responses:
                    self._at = end + 1
                    return self._names.responses[name]
        name, closed, _ = self._text[self._at :].partition("]")
        return self._fail(
            f"the model has no response {shown(name)}" if closed else "a '[' is not closed"
        )

    def _accept(self, *symbols: str) -> str:
        """Passes over spaces and the first of the symbols that comes next, and gives it."""
        self._at = len(self._text) - len(self._text[self._at :].lstrip())
        found = next((symbol for symbol in symbols if self._text.startswith(symbol, self._at)), "")
        self._at += len(found)
        return found

    def _word(self) -> str:
        found = _WORD.match(self._text, self._at)
        return found[0].strip().strip("`") if found else ""

    def _fail(self, reason: str) -> NoReturn:
        raise ValueError(f"cannot use the restriction {shown(self._text)}: {reason}")


def _added(first: _Sum, second: _Sum, factor: float) -> _Sum:
    return first | {key: first.get(key, 0.0) + factor * value for key, value in second.items()}
