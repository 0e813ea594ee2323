"""A saved formula: it learns its transforms again from the fitted rows, once it is vetted.

So the file holds nothing of formulaic's own, and a change in formulaic's coding is noticed.
"""

import ast
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bsur._arrays import Doubles
from bsur._data.formulas import Formula
from bsur._wording import shown

_FUNCTIONS = {
    *("C", "I", "Q", "bs", "cc", "cr", "cs", "center", "scale", "standardize", "poly", "lag"),
    *("hashed", "log", "log2", "log10", "exp", "exp2", "exp10", "np", "contr"),
    *("Treatment", "Sum", "Helmert", "Diff", "Poly", "abs", "round", "int", "float", "bool", "str"),
}
_ATTRIBUTES = {
    *(name for name, member in vars(np).items() if isinstance(member, np.ufunc)),
    *("where", "clip", "round", "digitize", "pi", "e", "inf", "array", "astype", "isin", "between"),
    *("mean", "median", "std", "min", "max", "sum", "quantile"),
    *("dt", "year", "quarter", "month", "day", "days", "dayofweek", "dayofyear", "hour"),
    *("treatment", "SAS", "helmert", "diff", "poly", "custom"),
}
_SYNTAX = (
    *(ast.Expression, ast.Call, ast.keyword, ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Load),
    *(ast.BinOp, ast.operator, ast.UnaryOp, ast.unaryop, ast.Compare, ast.cmpop),
)


@dataclass(frozen=True)
class SavedFormula:
    text: str
    rows: pd.DataFrame  # Its variables in the fitted rows.
    intercept: bool
    coded: Doubles  # What the fit made of those rows.
    trusted: bool

    @property
    def variables(self) -> pd.Index:
        return self.rows.columns

    def code(self, argument: str, frame: pd.DataFrame) -> pd.DataFrame:
        return self._formula.code(argument, frame)

    @cached_property
    def _formula(self) -> Formula:
        if not self.trusted and (part := _unvetted(self.text, self.variables)):
            raise ValueError(
                f"the saved formula {shown(self.text)} has {shown(part)}, which could run any "
                "code. If you trust the file, load it with bsur.load(path, trusted=True)."
            )
        formula = Formula.learn("the saved covariates", self.rows, self.text)
        again = formula.code("the saved covariates", self.rows).to_numpy()
        rounding = 1e-8 * np.abs(self.coded).max(axis=0)
        if again.shape != self.coded.shape or (np.abs(again - self.coded) > rounding).any():
            raise ValueError(
                f"the formula {shown(self.text)} no longer codes the fitted rows as it did, so "
                "its predictions would be wrong: use the formulaic that made the fit, or fit again"
            )
        return formula


def _unvetted(text: str, variables: pd.Index) -> str | None:
    """The first part that is more than arithmetic and known transforms of the variables."""
    from formulaic.parser.algos.sanitize_tokens import sanitize_tokens
    from formulaic.parser.algos.tokenize import tokenize
    from formulaic.utils.code import sanitize_variable_names

    for token in sanitize_tokens(tokenize(text)):
        if token.kind is not token.Kind.PYTHON:
            continue
        names = dict.fromkeys(variables)  # Gains the stand-ins for names in backticks.
        tree = ast.parse(sanitize_variable_names(token.token, names, {}), mode="eval")
        if '"' in ast.unparse(tree):  # formulaic pastes calls between such quotes, as code.
            return str(token.token)
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                known = node.id in names or node.id in _FUNCTIONS
            elif isinstance(node, ast.Attribute):
                known = node.attr in _ATTRIBUTES
            else:
                known = isinstance(node, _SYNTAX)
            if not known:
                return ast.unparse(node) or str(token.token)
    return None
