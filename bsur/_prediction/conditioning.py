"""A row's observed and missing responses under each of a stack of precision matrices.

With the residuals r set to 0 at the missing responses M, and g = Omega r, the missing residuals
have the mean -inv(Omega_MM) g_M and the covariance inv(Omega_MM). The observed ones have the
quadratic form r'g - g_M' inv(Omega_MM) g_M, and log det Omega - log det Omega_MM for their
precision. Rows with the same gaps share the inverse.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bsur._labels import Positions
from bsur._posterior import Doubles


class Conditional(NamedTuple):
    """Of rows with the same gaps, at unit weight. The first axis runs over the draws."""

    rows: Positions
    missing: Positions
    shift: Doubles  # The mean of the missing residuals, by missing responses by rows.
    variance: Doubles  # Their variance, by missing responses.
    distance: Doubles  # The quadratic form of the observed residuals, by rows.
    log_det: Doubles  # Of the observed residuals' precision.


def alike(keys: NDArray[np.generic]) -> list[Positions]:
    """The sets of equal rows."""
    if not keys.shape[1]:
        return [np.arange(len(keys))]
    flat = np.ascontiguousarray(keys).view(f"V{keys.shape[1] * keys.itemsize}")[:, 0]
    _, owner, counts = np.unique(flat, return_inverse=True, return_counts=True)
    return np.split(np.argsort(owner, kind="stable"), np.cumsum(counts)[:-1])


def conditionals(
    precision: Doubles, residuals: Doubles, gaps: NDArray[np.bool_]
) -> Iterator[Conditional]:
    """For residuals of draws by responses by rows, which are 0 at the gaps, rows by responses."""
    score = precision @ residuals
    distance = np.einsum("dki,dki->di", residuals, score)
    log_det = np.linalg.slogdet(precision)[1]
    for rows in alike(gaps):
        missing = np.flatnonzero(gaps[rows[0]])
        block = precision[:, missing[:, None], missing]
        covariance = np.linalg.inv(block)
        pull = score[:, missing[:, None], rows]
        shift = -covariance @ pull
        yield Conditional(
            rows,
            missing,
            shift,
            np.einsum("dkk->dk", covariance),
            distance[:, rows] + np.einsum("dki,dki->di", pull, shift),
            log_det - np.linalg.slogdet(block)[1],
        )
