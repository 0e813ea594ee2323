"""Codes covariates by a formula, with formulaic, and reads which response has which formula."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from bsur._arguments import wrong_type
from bsur._data.categories import is_categorical, require_present
from bsur._labels import locate, require_unique
from bsur._tables import as_table
from bsur._wording import shown

_EQUATION = re.compile(r"\s*(?:`(?P<quoted>[^`]*)`|(?P<plain>[^~`]*?))\s*~(?P<terms>.*)", re.DOTALL)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class Formula:
    """A right-hand side, with the levels and transforms that it learned from the fitted rows."""

    text: str
    rows: pd.DataFrame  # Its variables in the fitted rows, from which a saved fit learns again.
    intercept: bool
    specification: Any

    @classmethod
    def learn(cls, argument: str, frame: pd.DataFrame, text: str) -> Self:
        import formulaic

        require_unique(frame.columns, f"the column names of {argument}")
        with _explained(argument, text):
            matrix = formulaic.model_matrix(text, _tidied(frame), na_action="ignore", context={})
        if not isinstance(matrix, formulaic.ModelMatrix):
            raise ValueError(f"the formula {shown(text)} must have a single right-hand side")
        specification = matrix.model_spec
        variables = frame.columns[frame.columns.isin(list(specification.required_variables))]
        require_present(argument, frame[variables])
        for name in variables:
            is_categorical(argument, frame[name])
        intercept = any(term.degree == 0 for term in specification.terms)
        return cls(text, frame[variables], intercept, specification)

    @property
    def variables(self) -> pd.Index:
        return self.rows.columns

    def code(self, argument: str, frame: pd.DataFrame) -> pd.DataFrame:
        with _explained(argument, self.text):
            matrix = pd.DataFrame(self.specification.get_model_matrix(_tidied(frame), context={}))
        if self.intercept:
            matrix = matrix.drop(columns="Intercept")
        values = as_table(argument, matrix).to_numpy().reshape(len(frame), matrix.shape[1])
        return pd.DataFrame(values, frame.index, matrix.columns)


def formulas_by_response(formula: object, responses: pd.Index) -> list[str | None]:
    """Each response's right-hand side. One that the formulas pass over has only its intercept."""
    if formula is None:
        return [None] * len(responses)
    if isinstance(formula, Mapping):
        names, texts = list(formula), list(formula.values())
    else:
        texts = list(formula) if isinstance(formula, list | tuple) else [formula]
        names = [None] * len(texts)
    for i, text in enumerate(texts):
        if not isinstance(text, str):
            raise wrong_type("formula", "text, a list of texts or a dict of texts", text)
        if found := _EQUATION.fullmatch(text):
            left, texts[i] = found["quoted"] or found["plain"], found["terms"].strip()
            if left and names[i] is not None and left != str(names[i]):
                raise ValueError(f"the formula for {shown(names[i])} is about {shown(left)}")
            if left:
                names[i] = next((name for name in responses if str(name) == left), left)
    if isinstance(formula, str) and names[0] is None:
        return [texts[0]] * len(responses)
    if None in names:
        text = texts[names.index(None)]
        raise ValueError(f"the formula {shown(text)} names no response: write 'response ~ terms'")
    positions = locate(names, responses, "formula", "response")
    require_unique(responses[positions], "the responses of the formulas")
    given = dict(zip(positions.tolist(), texts, strict=True))
    return [given.get(k, "1") for k in range(len(responses))]


def _tidied(frame: pd.DataFrame) -> pd.DataFrame:
    """Without levels that no row has, and with an index that formulaic cannot misalign."""
    frame = frame.reset_index(drop=True)
    for name, column in frame.select_dtypes("category").items():
        frame[name] = column.cat.remove_unused_categories()
    return frame


@contextmanager
def _explained(argument: str, text: str) -> Iterator[None]:
    """Turns formulaic's errors, and its warning about unseen levels, into a ValueError."""
    from formulaic.errors import DataMismatchWarning, FormulaicError

    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", DataMismatchWarning)
            yield
    except DataMismatchWarning as mismatch:
        levels = re.search(r"\{.*\}", str(mismatch))
        raise ValueError(
            f"{argument} has levels that the formula {shown(text)} was not fitted with: "
            f"{levels[0] if levels else mismatch}"
        ) from None
    except (FormulaicError, SyntaxError, TypeError, ValueError) as error:
        reason = _COLOURS.sub("", str(error)).partition("\n")[0]
        raise ValueError(f"the formula {shown(text)} fails on {argument}: {reason}") from None
