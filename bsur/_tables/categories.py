"""Codes a table of covariates as numbers, with indicators for its categorical columns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from bsur._arrays import Positions
from bsur._tables.conversion import as_table, is_numeral
from bsur._tables.labels import indexed, require_unique
from bsur._wording import shown, some


@dataclass(frozen=True)
class Indicators:
    """Keeps numeric columns, and gives every level but the first of the others a column."""

    variables: pd.Index
    levels: dict[Hashable, pd.Index]
    intercept: ClassVar[bool] = True

    @classmethod
    def learn(cls, argument: str, frame: pd.DataFrame) -> Self:
        require_unique(frame.columns, f"the column names of {argument}")
        levels = {
            name: levels_of(argument, column)
            for name, column in frame.items()
            if is_categorical(argument, column)
        }
        return cls(frame.columns, levels)

    def code(self, argument: str, frame: pd.DataFrame) -> pd.DataFrame:
        if not self.levels:
            return pd.DataFrame(as_table(argument, frame).to_numpy(), frame.index, frame.columns)
        names: list[Hashable] = []
        parts = []
        for name, column in frame.items():
            if (levels := self.levels.get(name)) is None:
                names.append(name)
                parts.append(as_table(argument, column).to_numpy())
            else:
                names += [indexed(str(name), level) for level in levels[1:]]
                parts.append(
                    np.equal.outer(_codes(argument, column, levels), range(1, len(levels)))
                )
        columns = pd.Index(names, tupleize_cols=False)
        return pd.DataFrame(np.hstack(parts, dtype=np.float64), frame.index, columns)


def is_categorical(argument: str, column: pd.Series) -> bool:
    """Whether a column holds categories or words. Numbers that came as text are refused."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.infer_dtype(column, skipna=True) != "string":
        return False
    counts = column.value_counts()
    numerals = np.array([is_numeral(value) for value in counts.index], bool)
    if 2 * counts[numerals].sum() > counts.sum():
        example = counts.index[int(np.argmin(numerals))]
        raise ValueError(
            f"column {shown(column.name)} of {argument} holds mostly numbers, but as text such as "
            f"{shown(example)}: convert it to numbers, or to categories with .astype('category')"
        )
    return True


def levels_of(argument: str, column: pd.Series) -> pd.Index:
    """The levels that occur: in a categorical column's own order, and otherwise sorted."""
    try:
        levels = pd.Categorical(column).remove_unused_categories().categories
    except TypeError:
        raise ValueError(f"column {shown(column.name)} of {argument} must hold labels") from None
    if len(levels) == len(column) > 1:
        raise ValueError(
            f"column {shown(column.name)} of {argument} has a different label in every row, as "
            "sample ids do: make it the index, or leave it out"
        )
    return levels


def require_present(argument: str, frame: pd.DataFrame) -> None:
    if (absent := frame.isna().to_numpy()).any():
        row, column = np.argwhere(absent)[0]
        raise ValueError(
            f"column {shown(frame.columns[column])} of {argument} has a missing value in row "
            f"{shown(frame.index[row])}: fill it in, or leave that sample out"
        )


def level_codes(column: pd.Series, levels: pd.Index) -> Positions:
    """The position of each label among the levels, or -1."""
    return levels.astype(object).get_indexer(pd.Index(column.astype("O"), dtype="O"))


def _codes(argument: str, column: pd.Series, levels: pd.Index) -> Positions:
    codes = level_codes(column, levels)
    if (codes < 0).any():
        raise ValueError(
            f"column {shown(column.name)} of {argument} has the level "
            f"{some(column[codes < 0].unique().tolist())}, which the fit has not seen; it knows "
            f"{some(levels.tolist(), 5)}"
        )
    return codes
