"""Predictions and imputations with uncertainty. Each is a mixture of a normal per draw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, spans
from bsur._data.samples import Samples
from bsur._posterior import Posterior
from bsur._prediction.means import posterior_mean
from bsur._prediction.predictive import Predictive

_DRAWS = 500  # The noise is integrated exactly, so more would change little.
_PRECISION = 0.003  # Of a bound, in standard deviations.
_NEWTON_STEPS = 60


@dataclass(frozen=True)
class Prediction:
    """Tables of samples by responses. A response that was given stands for itself, with sd 0."""

    mean: pd.DataFrame
    sd: pd.DataFrame
    lower: pd.DataFrame
    upper: pd.DataFrame


def predict(posterior: Posterior, samples: Samples, level: float | None) -> Prediction:
    """Without a level, the bounds are left at the mean."""
    kept = posterior.draws.spaced(_DRAWS)
    predictive = Predictive(posterior, samples, kept)
    y = predictive.responses(np.arange(len(samples.index)))
    gaps = np.isnan(y)
    found = np.array([y, np.where(gaps, np.nan, 0), y, y])
    expected = posterior_mean(posterior, samples)
    # Rows that the fit left out may lack what it takes to predict them.
    usable = gaps.any(axis=1) & np.isfinite(expected).all(axis=1)
    blank = gaps.sum(axis=1) == gaps.shape[1]
    rows = np.flatnonzero(usable & blank)
    for batch in predictive.batches(rows, gaps.shape[1] * len(kept)):
        row = rows[batch]
        means, variances = predictive.blank(row)
        described = _described(means, variances, level, samples.weights[row])
        # The posterior mean rests on all iterations, so it is more precise.
        described[[0, 2, 3]] += expected[row].T - described[0]
        found[:, row] = described.transpose(0, 2, 1)
    rows = np.flatnonzero(usable & ~blank)
    for batch in predictive.batches(rows, gaps[rows].sum(axis=1).max(initial=0) * len(kept)):
        row, response = np.nonzero(gaps[rows[batch]])
        row = rows[batch][row]
        means, variances = predictive.gaps(rows[batch])
        found[:, row, response] = _described(means, variances, level, samples.weights[row])
    columns = posterior.labels.responses
    return Prediction(*(pd.DataFrame(table, samples.index, columns) for table in found))


def _described(
    means: Doubles, variances: Doubles, level: float | None, weights: Doubles | float = 1.0
) -> Doubles:
    """The mean, sd and bounds of mixtures over the first axis. Weights divide the variances."""
    from scipy.special import ndtri

    mean, usual = means.mean(axis=0), variances.mean(axis=0)
    means -= mean
    within, between = usual / weights, np.einsum("d...,d...->...", means, means) / len(means)
    sd = np.sqrt(within + between)
    if level is None:
        return np.array([mean, sd, mean, mean])
    tail = (1 - level) / 2
    lower, upper = np.full(mean.shape, ndtri(tail)), np.full(mean.shape, -ndtri(tail))
    # Where the draws hardly differ the mixture is normal, to within the precision.
    relative = variances / usual
    uneven = np.argwhere((between > 0.02 * within) | (relative.var(axis=0) > 0.005))
    relative, share = np.broadcast_to(relative, means.shape), within / sd**2
    for span in spans(len(uneven), len(means), 1 << 17):
        at = tuple(uneven[span].T)
        centres, spreads = means[:, *at] / sd[at], np.sqrt(relative[:, *at] * share[at])
        lower[at] = _lower_quantile(centres, spreads, tail)
        upper[at] = -_lower_quantile(-centres, spreads, tail)
    return np.array([mean, sd, mean + sd * lower, mean + sd * upper])


def _lower_quantile(centres: Doubles, spreads: Doubles, tail: float) -> Doubles:
    """Of standardised mixtures, by Newton's method within a shrinking bracket."""
    from scipy.special import ndtr, ndtri

    own = centres + ndtri(tail) * spreads
    low, high = own.min(axis=0), own.max(axis=0)
    quantile: Doubles = np.clip(ndtri(tail), low, high)
    active = np.arange(len(quantile))
    for _ in range(_NEWTON_STEPS):
        at = quantile[active]
        z = (at - centres) / spreads
        excess = ndtr(z).mean(axis=0) - tail
        density = (np.exp(-z * z / 2) / spreads).mean(axis=0) / np.sqrt(2 * np.pi)
        low, high = np.where(excess < 0, at, low), np.where(excess < 0, high, at)
        newton = at - excess / np.maximum(density, 1e-300)
        inside = (newton >= low) & (newton <= high)
        quantile[active] = np.where(inside, newton, (low + high) / 2)
        # Newton's step leaves an error of about its square.
        going = np.abs(quantile[active] - at) > np.where(inside, 5 * _PRECISION, _PRECISION)
        if not going.any():
            break
        active, low, high = active[going], low[going], high[going]
        centres, spreads = centres[:, going], spreads[:, going]
    return quantile
