"""The thinned joint draws of a fit, kept sparse and in the data's units."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bsur._arrays import Positions
from bsur._model.study import Study


class Entries(NamedTuple):
    """The nonzero entries of a matrix per draw, in order of the draws."""

    draw: Positions  # Counts the draws that were asked for.
    row: NDArray[np.int32]
    column: NDArray[np.int32]
    value: NDArray[np.float64]


class SparseDraws(NamedTuple):
    """A matrix per draw: draw d owns the entries from start[d] to start[d + 1]."""

    start: NDArray[np.int64]
    row: NDArray[np.int32]
    column: NDArray[np.int32]
    value: NDArray[np.float64]

    @classmethod
    def from_core(cls, arrays: dict[str, Any]) -> Self:
        return cls(arrays["start"], arrays["row"], arrays["col"], arrays["value"])

    def entries(self, draws: Positions) -> Entries:
        first, counts = self.start[draws], np.diff(self.start)[draws]
        draw = np.repeat(np.arange(len(draws)), counts)
        at = np.arange(len(draw)) + (first - np.cumsum(counts) + counts)[draw]
        return Entries(draw, self.row[at], self.column[at], self.value[at])


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws in order, chain after chain."""

    chain: NDArray[np.int32]
    sparse_coef: SparseDraws
    sparse_precision: SparseDraws  # The upper triangle.
    all_fixed: NDArray[np.float64]  # Draws by responses by terms.
    all_random: NDArray[np.float64]  # Draws by responses by levels.

    @classmethod
    def from_core(cls, arrays: dict[str, Any], study: Study) -> Self:
        shape = len(arrays["chain"]), len(study.labels.responses)
        coef, precision = (SparseDraws.from_core(arrays[name]) for name in ("coef", "precision"))
        # In the order that a file gives them back, so that sums over them round alike.
        fixed = np.ascontiguousarray(study.by_name(arrays["fixed"].T.reshape(*shape, -1)))
        random = arrays["random"].T.reshape(*shape, sum(study.effects.values()))
        return cls(arrays["chain"], coef, precision, fixed, random)

    @property
    def responses(self) -> int:
        return int(self.all_fixed.shape[1])

    def __len__(self) -> int:
        return len(self.chain)

    def spaced(self, most: int | None = None) -> Positions:
        """The positions of at most so many draws, evenly spaced."""
        count = len(self) if most is None else min(most, len(self))
        return np.arange(count) * len(self) // count

    def effects(self, draws: Positions | None = None) -> Entries:
        """The included coefficients of some or all draws, predictors by responses."""
        return self.sparse_coef.entries(self.spaced() if draws is None else draws)

    def precision_entries(self) -> Entries:
        """The upper triangles of all draws' precision matrices."""
        return self.sparse_precision.entries(self.spaced())

    def precisions(self, draws: Positions) -> NDArray[np.float64]:
        draw, row, column, value = self.sparse_precision.entries(draws)
        stack = np.zeros((len(draws), self.responses, self.responses))
        stack[draw, row, column] = stack[draw, column, row] = value
        return stack
