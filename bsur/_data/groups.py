"""Random effects of grouping factors, and how rows load on any random effect."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, Positions
from bsur._tables.categories import level_codes, levels_of, require_present
from bsur._tables.labels import are_positions, match, require_unique
from bsur._tables.table import Table
from bsur._wording import shown


class Loading(NamedTuple):
    """The share of a random effect in each row: a level of it, or a row of its design."""

    level: Positions | None  # Negative for a level that the fit has not seen.
    design: Doubles | None
    novelty: Doubles  # The multiple of the effect's variance that the fitted effects leave open.

    @classmethod
    def of_levels(cls, level: Positions) -> "Loading":
        return cls(level, None, (level < 0).astype(float))

    def times(self, effects: Doubles, rows: Positions) -> Doubles:
        """Effects of shape (..., levels) as (..., rows)."""
        if self.level is not None:
            return np.where(self.level[rows] >= 0, effects[..., self.level[rows]], 0.0)
        if self.design is None:
            return np.zeros((*effects.shape[:-1], len(rows)))
        product: Doubles = np.tensordot(effects, self.design[rows], (-1, 1))
        return product


@dataclass(frozen=True)
class Groups:
    columns: pd.Index
    levels: list[pd.Index]

    @classmethod
    def learn(cls, frame: pd.DataFrame) -> "Groups":
        """From the rows in use."""
        require_unique(frame.columns.map(str), "the column names of groups")
        require_present("groups", frame)
        levels = [levels_of("groups", column).rename(name) for name, column in frame.items()]
        for name, found in zip(frame.columns, levels, strict=True):
            if len(found) < 2:
                raise ValueError(
                    f"column {shown(name)} of groups has a single level, which cannot be told "
                    "from the intercept: leave it out"
                )
        return cls(frame.columns, levels)

    @property
    def names(self) -> list[str]:
        if not are_positions(self.columns):
            return [str(name) for name in self.columns]
        return ["group"] if len(self.columns) == 1 else [f"group{j}" for j in self.columns]

    def loadings(
        self, frame: pd.DataFrame | None, outline: Table | None, count: int
    ) -> list[Loading]:
        """A row with an unknown level, or with none, has an effect of its own."""
        if frame is None or outline is None:
            return [Loading(None, None, np.ones(count)) for _ in self.levels]
        if not self.levels and frame.shape[1]:
            raise ValueError("groups was given, but the fit has none")
        columns = match(outline.column_axis, self.columns, "groups", "factor")
        codes = [
            level_codes(frame.iloc[:, j], levels)
            for j, levels in zip(columns, self.levels, strict=True)
        ]
        return list(map(Loading.of_levels, codes))
