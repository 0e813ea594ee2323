"""Draws the residual graph against the networks that guided it."""

from typing import TYPE_CHECKING

import numpy as np

from bsur._arrays import Doubles
from bsur._findings.networks import coefficient_draws
from bsur._model.network import REGRESSIONS
from bsur._plots.figures import NothingToPlot
from bsur._plots.style import BLUE, LITERAL, ORANGE
from bsur._posterior import Posterior

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BINS = 24
_MOST_DRAWS = 200


def against_networks(figure: "Figure", posterior: Posterior) -> None:
    from scipy.special import expit

    if posterior.study.network is None:
        raise NothingToPlot("this needs a fit with covariance=bsur.Network(...)")
    if not (networks := posterior.study.network.networks):
        raise NothingToPlot("the fit's Network prior has no networks")

    pairs = np.triu_indices(len(posterior.labels.responses), 1)
    values = np.column_stack([network[pairs] for network in networks.values()])
    terms = np.column_stack([np.ones(len(values)), (values - values.mean(0)) / values.std(0)])
    odds_draws, mean_draws, scale_draws = (coefficient_draws(posterior, r) for r in REGRESSIONS)
    odds_draws = odds_draws[:: 1 + len(odds_draws) // _MOST_DRAWS]
    mean, scale = terms @ mean_draws.mean(0), np.exp(terms @ scale_draws.mean(0))
    chance = expit(terms @ odds_draws.mean(0))
    partial, joined = posterior.partial_corr[pairs], posterior.edge_prob.mean[pairs]

    figure.set_size_inches(1 + 3.6 * len(networks), 6)
    axes = figure.subplots(2, len(networks), sharex="col", sharey="row", squeeze=False)
    for name, value, (top, bottom) in zip(networks, values.T, axes.T, strict=True):
        bins = _Bins(value)
        at = bins.mean(value)
        top.scatter(value, partial, 6, BLUE, alpha=0.4, lw=0, rasterized=True, label="pair")
        # Where less than one edge is expected, the slab would be pure extrapolation.
        edges = bins.sum(chance)
        edges[edges < min(1, edges.max())] = np.nan
        centre, square = (bins.sum(chance * x) / edges for x in (mean, scale**2 + mean**2))
        spread = 2 * np.sqrt(np.maximum(square - centre**2, 0))
        _band(top, at, centre, centre - spread, centre + spread, "fitted if joined, ± 2 sd")
        fitted = np.array([bins.mean(expit(terms @ draw)) for draw in odds_draws])
        lower, upper = np.quantile(fitted, [0.025, 0.975], axis=0)
        bottom.scatter(at, bins.mean(joined), 18, BLUE, zorder=3, label="posterior, mean of pairs")
        _band(bottom, at, fitted.mean(0), lower, upper, "fitted, 95% interval")
        bottom.set_xlabel(name, **LITERAL)
    for left, label in zip(axes[:, 0], ("partial correlation", "edge probability"), strict=True):
        left.set_ylabel(label)
        left.legend(frameon=False, fontsize="small")


class _Bins:
    """Pairs with similar values of one network, whatever their values of the others."""

    def __init__(self, value: Doubles) -> None:
        edges = np.linspace(value.min(), value.max(), _BINS + 1)[1:-1]
        _, self._bin = np.unique(np.digitize(value, edges), return_inverse=True)
        self._sizes = np.bincount(self._bin)

    def sum(self, by_pair: Doubles) -> Doubles:
        return np.bincount(self._bin, by_pair).astype(float)

    def mean(self, by_pair: Doubles) -> Doubles:
        return self.sum(by_pair) / self._sizes


def _band(axes: "Axes", at: Doubles, mid: Doubles, low: Doubles, high: Doubles, label: str) -> None:
    axes.plot(at, mid, color=ORANGE, label=label)
    axes.fill_between(at, low, high, color=ORANGE, alpha=0.15, lw=0)
