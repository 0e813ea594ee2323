"""Places predictors along an axis: by a marker map, or in the order of X."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from bsur._arguments import wrong_type
from bsur._arrays import Doubles, Positions
from bsur._plots.figures import NothingToPlot
from bsur._plots.style import LITERAL, chosen, labels, widths
from bsur._tables.labels import are_positions, match, require_unique
from bsur._wording import shown, some

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNPLACED = "unplaced"
_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = {"X" * (number // 10) + _UNITS[number % 10]: number for number in range(1, 40)}
_LAST = ("X", "Y", "XY", "Z", "W", "M", "MT")
_GAP = 0.008  # Between chromosomes, as a share of the genome.
_LETTERS = 105  # That fit along the axis.
_MOST_NAMED = 70


def marker_map(markers: object, predictors: pd.Index) -> pd.DataFrame:
    """The chromosome and position of each predictor, with NaN where the map does not tell."""
    if not isinstance(markers, pd.DataFrame):
        raise wrong_type("markers", "a data frame indexed by predictor", markers)
    table = pd.DataFrame({name: _column(markers, name) for name in ("chromosome", "position")})
    if are_positions(predictors):
        table = table.iloc[match(markers.index, predictors, "markers", "predictor")]
        table = table.set_axis(predictors)
    else:
        # Names are compared as text, as a file may have turned numbers into text or back.
        names, given = (pd.Index(list(map(str, index))) for index in (predictors, markers.index))
        known = given.isin(names)
        if are_positions(markers.index) or not known.any():
            raise ValueError(
                f"markers must be indexed by predictor, with names such as {shown(names[0])}, but "
                f"its index holds {some(markers.index[:4].tolist()) or 'nothing'}"
            )
        require_unique(given[known], "the predictor names of markers")
        table = table[known].set_axis(given[known]).reindex(names)
    position = pd.to_numeric(table["position"], errors="coerce").astype(float)
    if (bad := table["position"][table["position"].notna() & ~np.isfinite(position)]).size:
        raise ValueError(
            f"the position of {shown(bad.index[0])} in markers must be a finite number, "
            f"not {shown(bad.iloc[0])}"
        )
    # A gap in a column of whole numbers has made them floats.
    chromosome = table["chromosome"].map(lambda c: str(c).removesuffix(".0"), na_action="ignore")
    table = pd.DataFrame({"chromosome": chromosome, "position": position})
    return table.set_axis(predictors)


def _column(markers: pd.DataFrame, name: str) -> np.ndarray:
    found = [i for i, column in enumerate(markers) if str(column).lower() == name]
    if len(found) != 1:
        raise ValueError(
            f"markers must have one column named {name!r}, in any letter case, but its columns "
            f"are {some(markers.columns.tolist(), 6)}"
        )
    return markers.iloc[:, found[0]].to_numpy(object)


def _bare(chromosome: str) -> str:
    return re.sub(r"(?i)^chr(om(osome)?)?[ _]?(?=.)", "", chromosome)


def natural_order(chromosomes: list[str]) -> list[str]:
    """1, 2, 10, X, Y, MT, with or without "chr"; Roman numerals too, if no name is a number."""
    bare = {name: _bare(name).upper() for name in chromosomes}
    roman = {} if any(text.isdecimal() for text in bare.values()) else _ROMAN

    def key(name: str) -> tuple[int, list[str | int]]:
        text = str(roman.get(bare[name], bare[name]))
        if text in _LAST:
            return 1, [_LAST.index(text)]
        parts = [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", text))]
        return (2 if parts[0] else 0), parts

    return sorted(chromosomes, key=key)


@dataclass(frozen=True)
class Genome:
    """Predictors from left to right."""

    order: Positions  # Among all the fit's predictors.
    names: pd.Index
    at: Doubles
    part: Positions  # Each one's place among the chromosomes.
    chromosomes: list[str]  # Empty without a map.

    @classmethod
    def of(cls, names: pd.Index, markers: object, predictors: object) -> Self:
        if not len(names):
            raise NothingToPlot("the fit has no predictors")
        order = chosen(predictors, names, "predictors", "predictor")
        if markers is None:
            return cls(order, names[order], np.arange(float(len(order))), np.zeros_like(order), [])
        table = marker_map(markers, names).iloc[order]
        placed = table.notna().all(axis=1).to_numpy()
        chromosomes = natural_order(table["chromosome"][placed].unique().tolist())
        part = pd.Index(chromosomes).get_indexer(pd.Index(table["chromosome"]))
        at = table["position"].to_numpy(copy=True)
        if not placed.all():
            part[~placed] = len(chromosomes)
            spacing = _lengths(at[placed], part[placed]).sum() / max(placed.sum(), 1) or 1
            at[~placed] = spacing * np.arange(np.sum(~placed))
            chromosomes.append(_UNPLACED)
        if len(chromosomes) > 1:
            lengths = _lengths(at, part)
            lengths += lengths.sum() * min(_GAP, 0.25 / len(lengths)) or 1
            first = pd.Series(at).groupby(part).min().to_numpy()
            at += (np.cumsum(lengths) - lengths - first)[part]
        rank = np.lexsort((at, part))
        return cls(order[rank], names[order[rank]], at[rank], part[rank], chromosomes)

    @property
    def starts(self) -> Positions:
        """Where each chromosome begins among the predictors."""
        return np.flatnonzero(np.diff(self.part, prepend=-1))

    def mark(self, axes: "Axes", evenly: bool) -> float:
        """Labels a horizontal axis with the predictors at their places, or at 0, 1, 2, ...

        Gives the height in inches that upright names take below it.
        """
        at = np.arange(float(len(self.at))) if evenly else self.at
        names = labels(map(_bare, self.chromosomes))
        axes.tick_params(axis="x", labelsize=8)
        if len(self.chromosomes) > 1:
            middles = (at[self.starts] + at[np.r_[self.starts[1:], len(at)] - 1]) / 2
            kept = _with_room(middles / (np.ptp(at) or 1) * _LETTERS, names)
            axes.set_xticks(middles[kept], [names[i] for i in kept], **LITERAL)
            axes.tick_params(axis="x", length=0)
            axes.set_xlabel("Chromosome")
        elif names and names != [_UNPLACED] and not evenly:
            axes.set_xlabel(f"Position on chromosome {names[0]}", **LITERAL)
        else:
            count = len(at) if len(at) <= _MOST_NAMED else 25
            kept = np.linspace(0, len(at) - 1, count).round().astype(np.intp)
            names = labels(self.names[kept])
            axes.set_xticks(at[kept], names, rotation=90, fontsize=7, **LITERAL)
            axes.set_xlabel("Predictor")
            return float(widths(names, 7).max())
        return 0


def _lengths(at: Doubles, part: Positions) -> Doubles:
    ends = pd.Series(at).groupby(part)
    return np.array(ends.max() - ends.min(), np.float64)


def _with_room(middles: Doubles, names: list[str]) -> Positions:
    """The names that do not run into the one before. Places are counted in letters."""
    kept, free = [], -np.inf
    for i, (middle, name) in enumerate(zip(middles, names, strict=True)):
        if middle - len(name) / 2 >= free:
            kept.append(i)
            free = middle + len(name) / 2 + 0.3
    return np.array(kept, np.intp)
