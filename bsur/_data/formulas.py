"""Codes covariates by a formula, with formulaic, and reads which response has which formula."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from threading import RLock
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype

from bsur._arguments import wrong_type
from bsur._tables.categories import is_categorical, require_present
from bsur._tables.conversion import as_table
from bsur._tables.labels import locate, require_unique
from bsur._wording import shown

_EQUATION = re.compile(r"\s*(?:`(?P<quoted>[^`]*)`|(?P<plain>[^~`]*?))\s*~(?P<terms>.*)", re.DOTALL)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_WITNESSES = 1000  # Fitted rows beside which new ones are coded once more.
_WARNING_FILTERS = RLock()  # They belong to the process, and fits may run in threads.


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
        variables = frame.columns[frame.columns.isin(_names(specification))]
        require_present(argument, frame[variables])
        for name in variables:
            is_categorical(argument, frame[name])
        intercept = any(term.degree == 0 for term in specification.terms)
        return cls(text, frame[variables], intercept, specification)

    @property
    def variables(self) -> pd.Index:
        return self.rows.columns

    def code(self, argument: str, frame: pd.DataFrame) -> pd.DataFrame:
        rows = self._with_fitted_levels(frame)
        if _expressions(self.specification) and not rows.equals(self._fitted):
            self._require_independent_rows(argument, rows)
        return self._evaluated(argument, rows).set_axis(frame.index)

    def _require_independent_rows(self, argument: str, rows: pd.DataFrame) -> None:
        if not self._dependent_terms:
            self._dependent_terms.extend(self._changed_by_joining(argument, self._witnesses, rows))
        if self._dependent_terms:
            raise ValueError(
                f"the term {shown(self._dependent_terms[0])} depends on the other rows of "
                f"{argument}, so new rows cannot be coded as the fitted ones were. Fit again with "
                "center() or scale(), which keep the fitted mean and sd, or with the term as a "
                "column of its own."
            )

    def _evaluated(self, argument: str, rows: pd.DataFrame) -> pd.DataFrame:
        with _explained(argument, self.text):
            matrix = self.specification.get_model_matrix(rows.reset_index(drop=True), context={})
        matrix = pd.DataFrame(matrix).drop(columns=["Intercept"] if self.intercept else [])
        values = as_table(argument, matrix).to_numpy().reshape(len(rows), matrix.shape[1])
        return pd.DataFrame(values, columns=matrix.columns)

    def _with_fitted_levels(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A category's code and rank must not depend on which others are present."""
        frame = _tidied(frame)
        for name, fitted in self._fitted.select_dtypes("category").items():
            present = pd.Index(frame[name].dropna().unique().tolist())
            levels = fitted.cat.categories.union(present, sort=False)
            frame[name] = pd.Categorical(frame[name], levels, fitted.cat.ordered)
        return frame

    @cached_property
    def _fitted(self) -> pd.DataFrame:
        return _tidied(self.rows)

    @property
    def _witnesses(self) -> pd.DataFrame:
        return self._fitted.iloc[:: 1 + len(self.rows) // _WITNESSES]

    @cached_property
    def _dependent_terms(self) -> list[str]:
        """Those that the fitted rows give away. Any that new rows show are remembered here too."""
        rows = self._witnesses
        return self._changed_by_joining("covariates", rows.iloc[1:], rows.iloc[:1])

    def _changed_by_joining(self, argument: str, *parts: pd.DataFrame) -> list[str]:
        """The terms whose values in two tables change when they are coded as one."""
        joined = pd.concat(parts, ignore_index=True)
        for name in joined:
            if len({is_bool_dtype(part[name]) for part in parts}) > 1:  # Booleans and numbers.
                joined[name] = pd.to_numeric(joined[name], errors="coerce")
        first, second = joined.iloc[: len(parts[0])], joined.iloc[len(parts[0]) :]
        apart = [self._evaluated(argument, rows).to_numpy() for rows in (first, second)]
        together = self._evaluated(argument, joined)
        rounding = 1e-6 * np.ptp(np.nan_to_num(apart[0], posinf=0, neginf=0), axis=0)
        same = np.isclose(np.vstack(apart), together, 1e-12, rounding, equal_nan=True)
        return list(together.columns[np.flatnonzero(~same.all(axis=0))])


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


def _expressions(specification: Any) -> list[str]:
    """The factors that are Python code, and not just a variable."""
    factors = (factor for term in specification.terms for factor in term.factors)
    return [factor.expr for factor in factors if factor.eval_method is factor.EvalMethod.PYTHON]


def _names(specification: Any) -> list[str]:
    """formulaic's own list lacks those within a chain of calls, as in `x.groupby(g).rank()`."""
    names = list(specification.required_variables)
    for expression in _expressions(specification):
        tree = ast.parse(re.sub("`[^`]*`", "_", expression), mode="eval")
        names += [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
    return names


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
        with _WARNING_FILTERS, warnings.catch_warnings(), np.errstate(all="ignore"):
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
