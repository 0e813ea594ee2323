"""Numbers that stand for a missing value: those the user names, and a guard for the usual ones."""

import math

import numpy as np
import pandas as pd

from bsur._cli import compact
from bsur._cli.numerals import parse_number
from bsur._cli.source import Source
from bsur._wording import shown

_USUAL_CODES = (-9, -99, -127, -999, -9999)


def without_codes(table: pd.DataFrame, source: Source) -> pd.DataFrame:
    numbers = table.select_dtypes("number") if source.takes_words else table
    values = [parse_number(code) for code in source.missing]
    for code in (value for value in values if value is not None and not math.isnan(value)):
        if (found := numbers == code).any(axis=None):
            table = table.mask(found.reindex(columns=table.columns, fill_value=False))
            table = compact.narrowed(table) if source.holds == "predictors" else table
    if "NA" not in source.missing:
        _refuse_usual_codes(table[numbers.columns] if source.takes_words else table, source)
    return table


def _refuse_usual_codes(numbers: pd.DataFrame, source: Source) -> None:
    """Such a code is a column's lowest value, and stands apart or repeats among fractions."""
    lowest = numbers.min()
    for name, code in lowest[lowest.isin(_USUAL_CODES)].items():
        column = numbers[name].to_numpy(float)
        others = column[column > code]
        repeats = (column == code).sum() > max(1, len(others) - len(np.unique(others)))
        if others.min(initial=0) > code / 2 or (repeats and (others % 1).any()):
            raise ValueError(
                f"column {shown(name)} holds {code:g}, which often marks a missing value: pass "
                f"--missing {source.option}={code:g} if it does, or --missing {source.option}=NA "
                "if it is a value"
            )
