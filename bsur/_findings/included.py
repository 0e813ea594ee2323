"""The posterior of coefficients given that they are in the model."""

import numpy as np

from bsur._arrays import Doubles, Positions
from bsur._posterior import Posterior


class Included:
    """The draws that include each of some distinct cells. What no draw tells is NaN."""

    def __init__(self, posterior: Posterior, predictors: Positions, responses: Positions) -> None:
        size = len(posterior.labels.predictors)
        cells = responses * size + predictors
        order = np.argsort(cells)
        effects = posterior.draws.effects()
        keys = effects.column.astype(np.intp) * size + effects.row
        wanted = np.isin(keys, cells)
        owner = order[np.searchsorted(cells[order], keys[wanted])]
        values = effects.value[wanted]
        self.count = np.bincount(owner, minlength=len(cells))
        self._first = np.cumsum(self.count) - self.count
        self._sorted = np.append(values[np.lexsort((values, owner))], np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            self.mean = np.bincount(owner, values / self.count[owner], len(cells))
            self.mean = np.where(self.count > 0, self.mean, np.nan)
            unit = np.maximum(-self.quantile(0), self.quantile(1))  # Squares must not overflow.
            deviations = (values - self.mean[owner]) / unit[owner]
            squares = np.bincount(owner, deviations**2, len(cells))
            self.sd = np.where(self.count > 1, unit * np.sqrt(squares / (self.count - 1)), np.nan)
            negative = np.bincount(owner, values < 0, len(cells)) / self.count
        self.negative_share = np.where(self.count > 0, negative, 0.5)

    def quantile(self, share: Doubles | float) -> Doubles:
        at = self._first + np.clip(share, 0, 1) * np.maximum(self.count - 1, 0)
        below, above = self._sorted[np.floor(at).astype(int)], self._sorted[np.ceil(at).astype(int)]
        return np.where(self.count > 0, below + (at % 1) * (above - below), np.nan)
