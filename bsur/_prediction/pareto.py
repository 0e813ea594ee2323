"""Pareto-smoothed importance weights (Vehtari, Simpson, Gelman, Yao and Gabry, JMLR 2024)."""

import numpy as np

from bsur._arrays import Doubles

_LEAST_TAIL = 5


def reliable_shape(draws: int) -> float:
    """The largest Pareto shape at which so many draws give a usable estimate."""
    return float(min(0.7, 1 - 1 / np.log10(max(draws, 2))))


def smoothed(log_ratios: Doubles) -> tuple[Doubles, Doubles]:
    """Unnormalised log weights, for ratios of rows by draws, and the shape of each row's tail.

    The largest ratios are replaced by the quantiles of a generalised Pareto fitted to them.
    """
    draws = log_ratios.shape[1]
    weights = log_ratios - log_ratios.max(axis=1, keepdims=True)
    size = int(np.ceil(min(draws / 5, 3 * np.sqrt(draws))))
    shape = np.full(len(weights), np.inf)
    if size < _LEAST_TAIL:
        return weights, shape
    top = np.argpartition(weights, -size - 1, axis=1)[:, -size - 1 :]
    top = np.take_along_axis(top, np.argsort(np.take_along_axis(weights, top, axis=1)), axis=1)
    ratios = np.exp(np.take_along_axis(weights, top, axis=1))
    excess = ratios[:, 1:] - ratios[:, :1]
    shape[excess[:, -1] == 0] = 0  # Equal ratios have no tail.
    rows = np.flatnonzero(excess[:, int(size / 4 + 0.5) - 1] > 1e-300)
    shape[rows], scale = _fit(excess[rows])
    survival = np.log1p(-(np.arange(size) + 0.5) / size)
    with np.errstate(over="ignore"):
        quantiles = np.expm1(-np.outer(shape[rows], survival)) * (scale / shape[rows])[:, None]
    weights[rows[:, None], top[rows, 1:]] = np.minimum(np.log(ratios[rows, :1] + quantiles), 0)
    return weights, shape


def _fit(excess: Doubles) -> tuple[Doubles, Doubles]:
    """The shape and scale for each sorted row, by Zhang and Stephens (Technometrics 2009).

    The profile likelihood of theta = -shape / scale is averaged over a grid of prior quantiles.
    """
    size = excess.shape[1]
    points = 30 + int(np.sqrt(size))
    steps = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    grid = 1 / excess[:, -1] + np.outer(steps, 1 / (3 * excess[:, int(size / 4 + 0.5) - 1]))
    shapes = np.array([np.log1p(-theta[:, None] * excess).mean(axis=1) for theta in grid])
    profile = size * (np.log(-grid / shapes) - shapes - 1)
    posterior = np.exp(profile - profile.max(axis=0))
    theta = (grid * posterior).sum(axis=0) / posterior.sum(axis=0)
    shape = np.log1p(-theta[:, None] * excess).mean(axis=1)
    return (size * shape + 10 * 0.5) / (size + 10), -shape / theta  # Ten prior draws at 0.5.
