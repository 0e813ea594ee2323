"""A row's observed and missing responses under each of a stack of precision matrices.

With the residuals r set to 0 at the missing responses M, and g = Omega r, the missing residuals
have the mean -inv(Omega_MM) g_M and the covariance inv(Omega_MM). The observed ones have the
quadratic form r'g - g_M' inv(Omega_MM) g_M, and log det Omega - log det Omega_MM for their
precision. Rows with the same gaps share the inverse.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bsur._arrays import Doubles, Positions, spans

_BLOCKS = 1 << 17  # Entries of Omega_MM that are taken at a time.


def alike(keys: NDArray[np.generic]) -> list[Positions]:
    """The sets of equal rows."""
    if not keys.shape[1]:
        return [np.arange(len(keys))]
    flat = np.ascontiguousarray(keys).view(f"V{keys.shape[1] * keys.itemsize}")[:, 0]
    _, owner, counts = np.unique(flat, return_inverse=True, return_counts=True)
    return np.split(np.argsort(owner, kind="stable"), np.cumsum(counts)[:-1])


class Gaps:
    """The patterns of gaps in some rows. Those of one shape are stacked, and solved in one call.

    Residuals are draws by responses by rows, at unit weight, and 0 at the gaps.
    """

    def __init__(self, gaps: NDArray[np.bool_]) -> None:
        self._counts = gaps.sum(axis=1)
        by_shape = defaultdict(list)
        for rows in alike(gaps):
            if len(rows) and (count := self._counts[rows[0]]):
                by_shape[count, len(rows)].append(rows)
        self._stacks = []  # Patterns by rows, and patterns by missing responses.
        for rows in map(np.array, by_shape.values()):
            self._stacks.append((rows, np.nonzero(gaps[rows[:, 0]])[1].reshape(len(rows), -1)))

    def observed(self, precision: Doubles, residuals: Doubles) -> tuple[Doubles, Doubles]:
        """Their quadratic form and the log determinant of their precision, draws by rows."""
        score = precision @ residuals
        distance = np.einsum("dki,dki->di", residuals, score)
        log_det = np.repeat(np.linalg.slogdet(precision)[1][:, None], distance.shape[1], axis=1)
        for rows, missing, pull in self._pulls(score):
            factor, whitened = _whitened(precision, missing, pull)
            distance[:, rows] -= np.einsum("dpki,dpki->dpi", whitened, whitened)
            log_det[:, rows] -= 2 * np.log(np.einsum("dpkk->dpk", factor)).sum(2, keepdims=True)
        return distance, log_det

    def missing(self, precision: Doubles, residuals: Doubles) -> tuple[Doubles, Doubles]:
        """Their means and variances, draws by gaps, with the gaps in order of rows."""
        first = np.cumsum(self._counts) - self._counts
        means, variances = np.empty((2, len(precision), self._counts.sum()))
        for rows, missing, pull in self._pulls(precision @ residuals):
            covariance = np.linalg.inv(_blocks(precision, missing))
            cells = first[rows][:, None] + np.arange(missing.shape[1])[:, None]
            means[:, cells] = -(covariance @ pull)
            variances[:, cells] = np.einsum("dpkk->dpk", covariance)[..., None]
        return means, variances

    def _pulls(self, score: Doubles) -> Iterator[tuple[Positions, Positions, Doubles]]:
        """Parts of the stacks with their g_M: draws by patterns by missing responses by rows."""
        flat = score.reshape(len(score), -1)
        for rows, missing in self._stacks:
            for span in spans(len(rows), len(score) * missing.shape[1] ** 2, _BLOCKS):
                cells = missing[span, :, None] * score.shape[2] + rows[span, None]
                yield rows[span], missing[span], flat.take(cells, axis=1)


def _blocks(precision: Doubles, among: Positions) -> Doubles:
    """Draws by patterns by their responses, twice."""
    cells = among[:, :, None] * precision.shape[1] + among[:, None]
    return np.asarray(precision.reshape(len(precision), -1).take(cells, axis=1))


def _whitened(precision: Doubles, missing: Positions, pull: Doubles) -> tuple[Doubles, Doubles]:
    """The Cholesky factors L of Omega_MM, and inv(L) g_M."""
    size, rows = pull.shape[2:]
    if rows > 1:
        factor: Doubles = np.asarray(np.linalg.cholesky(_blocks(precision, missing)))
        return factor, np.asarray(np.linalg.inv(factor) @ pull)
    # With g_M as a last row, the factor ends in the solution, for a sixth of an inverse's work.
    bordered = _blocks(precision, missing[:, np.r_[:size, 0]])
    bordered[:, :, size, :size], bordered[:, :, size, size] = pull[..., 0], np.inf
    factor = np.asarray(np.linalg.cholesky(bordered))
    return factor[:, :, :size, :size], factor[:, :, size, :size, None]
