"""The share of the responses' variation that the posterior mean explains."""

import numpy as np

from bsur._arrays import Doubles
from bsur._data.samples import Samples
from bsur._posterior import Posterior
from bsur._prediction.conditioning import Gaps


def r_squared(samples: Samples, fitted: Doubles) -> Doubles:
    """Of each equation, over its observed rows."""
    residuals, deviations, weights = _misfits(samples, fitted)
    unit = np.nanmax(np.abs(deviations), axis=0)
    left, total = (np.nansum(weights * (m / unit) ** 2, axis=0) for m in (residuals, deviations))
    return np.asarray(1 - left / total)


def system_r_squared(posterior: Posterior, samples: Samples, fitted: Doubles) -> float:
    """McElroy's: the sums of squares are weighed by the inverse residual covariance."""
    residuals, deviations, weights = _misfits(samples, fitted)
    precision = np.linalg.inv(posterior.covariance).astype(np.float64)[None]
    patterns = Gaps(gaps := np.isnan(residuals))

    def squares(misfit: Doubles) -> float:
        distance, _ = patterns.observed(precision, np.where(gaps, 0, misfit).T[None])
        return float(distance[0] @ weights[:, 0])

    return 1 - squares(residuals) / squares(deviations)


def _misfits(samples: Samples, fitted: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """The responses less the fitted values, the same less their means, and a column of weights."""
    y, weights = samples.y.take(samples.used), samples.weights[samples.used, None]
    mean = np.nansum(weights * y, axis=0) / np.sum(weights * ~np.isnan(y), axis=0)
    return y - fitted[samples.used], y - mean, weights
