"""The levels of categories: one text for each, and a guard against two spellings of one."""

import unicodedata

import numpy as np
import pandas as pd

from bsur._cli.numerals import parse_number
from bsur._cli.source import Source
from bsur._wording import shown


def as_field(value: object) -> str:
    """As a text file would have it, so that ids and levels match those of one."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None or value is pd.NA else str(value).strip()


def as_label(value: object) -> str:
    """Without the differences that cannot be seen."""
    return " ".join(unicodedata.normalize("NFC", as_field(value)).replace("\0", "").split())


def refuse_two_spellings(table: pd.DataFrame, source: Source) -> None:
    """Male and male are likely one level, but AA and Aa are two, so only the user can tell."""
    for name, column in table.select_dtypes("category").items():
        seen: dict[str, str] = {}
        for label in () if name in source.categorical else column.cat.categories:
            if (other := seen.setdefault(_gist(label), label)) != label:
                raise ValueError(
                    f"column {shown(name)} has both {shown(other)} and {shown(label)}: spell them "
                    f"alike, or if they are different levels, pass --categorical {shown(name)}"
                )


def _gist(label: str) -> str:
    if "." in label and (number := parse_number(label)) is not None and number.is_integer():
        return str(int(number))
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")
