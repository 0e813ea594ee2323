"""The thinned joint draws of a fit, kept sparse and in the data's units."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bsur._labels import Positions
from bsur._study import Study


class Entries(NamedTuple):
    """The nonzero entries of a matrix per draw, in order of the draws."""

    draw: Positions  # Counts the draws that were asked for.
    row: NDArray[np.int32]
    column: NDArray[np.int32]
    value: NDArray[np.float64]


class Draws:
    """Draws in order, chain after chain."""

    def __init__(self, arrays: dict[str, Any], study: Study) -> None:
        self._sparse = {name: arrays[name] for name in ("coef", "precision")}
        self._predictors = len(study.labels.predictors)
        self._responses = len(study.labels.responses)
        self.chain: NDArray[np.int32] = arrays["chain"]
        shape = len(self), self._responses
        # Both are draws by responses by terms or levels.
        self.all_fixed = study.by_name(arrays["fixed"].T.reshape(*shape, -1))
        self.all_random: NDArray[np.float64] = arrays["random"].T.reshape(
            *shape, sum(study.effects.values())
        )

    def __len__(self) -> int:
        return len(self.chain)

    def spaced(self, most: int | None = None) -> Positions:
        """The positions of at most so many draws, evenly spaced."""
        count = len(self) if most is None else min(most, len(self))
        return np.arange(count) * len(self) // count

    def coef(self, draw: int) -> NDArray[np.float64]:
        """Predictors by responses."""
        entries = self.effects(np.array([draw]))
        matrix = np.zeros((self._predictors, self._responses))
        matrix[entries.row, entries.column] = entries.value
        return matrix

    def precision(self, draw: int) -> NDArray[np.float64]:
        """The inverse of the residual covariance."""
        matrix: NDArray[np.float64] = self.precisions(np.array([draw]))[0]
        return matrix

    def fixed(self, draw: int) -> NDArray[np.float64]:
        """The intercepts and then the covariates, by responses."""
        matrix: NDArray[np.float64] = self.all_fixed[draw].T
        return matrix

    def random(self, draw: int) -> NDArray[np.float64]:
        """The levels or columns of all random effects, by responses."""
        matrix: NDArray[np.float64] = self.all_random[draw].T
        return matrix

    def effects(self, draws: Positions | None = None) -> Entries:
        """The included coefficients of some or all draws, predictors by responses."""
        return self._entries("coef", self.spaced() if draws is None else draws)

    def precision_entries(self) -> Entries:
        """The upper triangles of all draws' precision matrices."""
        return self._entries("precision", self.spaced())

    def precisions(self, draws: Positions) -> NDArray[np.float64]:
        draw, row, column, value = self._entries("precision", draws)
        stack = np.zeros((len(draws), self._responses, self._responses))
        stack[draw, row, column] = stack[draw, column, row] = value
        return stack

    def _entries(self, name: str, draws: Positions) -> Entries:
        sparse = self._sparse[name]
        first, counts = sparse["start"][draws], np.diff(sparse["start"])[draws]
        draw = np.repeat(np.arange(len(draws)), counts)
        at = np.arange(len(draw)) + (first - np.cumsum(counts) + counts)[draw]
        return Entries(draw, sparse["row"][at], sparse["col"][at], sparse["value"][at])
