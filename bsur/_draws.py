"""The thinned joint draws of a fit, kept sparse and in the data's units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bsur._labels import Labels


class Draws:
    """Draws in order, chain after chain. Each method gives one draw as a dense matrix."""

    def __init__(self, arrays: dict[str, Any], labels: Labels) -> None:
        self._arrays = arrays
        self._predictors, self._responses = len(labels.predictors), len(labels.responses)
        self.chain: NDArray[np.int32] = arrays["chain"]

    def __len__(self) -> int:
        return len(self.chain)

    def coef(self, draw: int) -> NDArray[np.float64]:
        """Predictors by responses."""
        return self._dense("coef", draw, self._predictors)

    def precision(self, draw: int) -> NDArray[np.float64]:
        """The inverse of the residual covariance."""
        upper = self._dense("precision", draw, self._responses)
        return upper + np.triu(upper, 1).T

    def fixed(self, draw: int) -> NDArray[np.float64]:
        """The intercepts and then the covariates, by responses."""
        column: NDArray[np.float64] = self._arrays["fixed"][:, draw]
        return column.reshape(self._responses, -1).T

    def _dense(self, name: str, draw: int, rows: int) -> NDArray[np.float64]:
        sparse = self._arrays[name]
        entries = slice(sparse["start"][draw], sparse["start"][draw + 1])
        matrix = np.zeros((rows, self._responses))
        matrix[sparse["row"][entries], sparse["col"][entries]] = sparse["value"][entries]
        return matrix
