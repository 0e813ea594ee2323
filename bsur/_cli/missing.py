"""Numbers that stand for a missing value: those the user names, and a guard for the usual ones."""

import math

import numpy as np
import pandas as pd

from bsur._arrays import spans
from bsur._cli import compact
from bsur._cli.numerals import parse_number
from bsur._cli.source import Source
from bsur._wording import shown

_USUAL_CODES = (-9, -99, -127, -999, -9999)
_GENOTYPE_CODES = (9, -1)


def without_codes(table: pd.DataFrame, source: Source) -> pd.DataFrame:
    numbers = table.select_dtypes("number") if source.takes_words else table
    values = [parse_number(code) for code in source.missing]
    for code in (value for value in values if value is not None and not math.isnan(value)):
        if (found := numbers == code).any(axis=None):
            table = table.mask(found.reindex(columns=table.columns, fill_value=False))
            table = compact.narrowed(table) if source.holds == "predictors" else table
    if "NA" not in source.missing:
        _refuse_usual_codes(table[numbers.columns] if source.takes_words else table, source)
        if source.holds == "predictors":
            _refuse_genotype_codes(table, source)
    return table


def _refuse_usual_codes(numbers: pd.DataFrame, source: Source) -> None:
    """Such a code is a column's lowest value, and stands apart or repeats among fractions."""
    lowest = numbers.min()
    for name, code in lowest[lowest.isin(_USUAL_CODES)].items():
        column = numbers[name].to_numpy(float)
        others = column[column > code]
        repeats = (column == code).sum() > max(1, len(others) - len(np.unique(others)))
        if others.min(initial=0) > code / 2 or (repeats and (others % 1).any()):
            raise _query(name, code, source)


def _refuse_genotype_codes(table: pd.DataFrame, source: Source) -> None:
    """Such a code is all that lies outside 0 to 2, but for columns such as age that are above 2."""
    lowest, highest = (ends.to_numpy(float, na_value=np.nan) for ends in (table.min(), table.max()))
    markers = ~(lowest > 2) | (lowest == 9)
    nines, minus_ones = markers & (highest == 9), lowest == -1
    if minus_ones.sum() >= ((lowest == 0) & (highest == 2)).sum():
        minus_ones &= highest > 1  # Or else the markers are coded -1, 0 and 1.
    if not len(suspects := np.flatnonzero(nines | minus_ones)):
        return
    beyond = np.flatnonzero(markers & ((lowest < 0) | (highest > 2)))
    for span in spans(len(beyond), len(table)):
        values = table.iloc[:, beyond[span]].to_numpy(float, na_value=np.nan)
        if not np.isin(values[(values < 0) | (values > 2)], _GENOTYPE_CODES).all():
            return
    j = suspects[0]
    raise _query(table.columns[j], 9 if nines[j] else -1, source)


def _query(name: object, code: float, source: Source) -> ValueError:
    return ValueError(
        f"column {shown(name)} holds {code:g}, which often marks a missing value: pass "
        f"--missing {source.option}={code:g} if it does, or --missing {source.option}=NA "
        "if it is a value"
    )
