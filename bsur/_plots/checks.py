"""Predictive checks: the observed responses beside what the fitted model would give."""

from dataclasses import dataclass
from textwrap import fill
from typing import TYPE_CHECKING, Self

import numpy as np

from bsur._arrays import Doubles, Positions
from bsur._plots import style
from bsur._plots.figures import NothingToPlot
from bsur._posterior import Posterior
from bsur._wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bsur._results import Fit

_REPLICATES = 60
_PANELS, _MOST_PANELS, _ACROSS = 8, 40, 4
_MOST_VALUES = 10_000  # Of one response in a histogram.
_QUANTILES = 80
_LINE = 24  # Letters that fit across a panel.


@dataclass(frozen=True)
class Observed:
    """The rows that informed the fit, by responses. Residuals are NaN at the gaps."""

    fitted: Doubles
    residuals: Doubles
    noise: Doubles  # Each row's residual sd, relative to that of a row of weight 1.

    @classmethod
    def of(cls, fit: "Fit") -> Self:
        if fit._posterior.study.from_summary:
            raise NothingToPlot("the fit does not hold its samples' responses")
        fitted, residuals = fit.fitted.to_numpy(), fit.residuals.to_numpy()
        used = fit._samples.used
        return cls(fitted[used], residuals[used], fit._samples.weights[used] ** -0.5)

    def scores(self) -> Doubles:
        """Residuals at unit weight, each response's with a mean square of 1."""
        scores = self.residuals / self.noise[:, None]
        scores /= np.fmax(np.nanmax(np.abs(scores), axis=0), np.finfo(float).tiny)
        return np.asarray(scores / np.fmax(np.sqrt(np.nanmean(scores**2, axis=0)), 1e-9))


def least_normal(scores: Doubles) -> Positions:
    """The responses in falling order of the Jarque-Bera statistic of their residuals."""
    squares = scores * scores
    skew, excess = np.nanmean(squares * scores, axis=0), np.nanmean(squares**2, axis=0) - 3
    return np.argsort(-np.isfinite(scores).sum(axis=0) * (skew**2 + excess**2 / 4), kind="stable")


def predictive(
    figure: "Figure", posterior: Posterior, observed: Observed, responses: Positions | None
) -> None:
    names = posterior.labels.responses
    if responses is None and len(names) > _PANELS:
        responses = least_normal(observed.scores())[:_PANELS]
        title = (
            f"The {_PANELS} of {counted(len(names), 'response')} with the least normal residuals"
        )
        style.headline(figure, title)
    elif responses is None:
        responses = np.arange(len(names))
    if len(responses) > _MOST_PANELS:
        raise ValueError(f"responses may name up to {_MOST_PANELS}, not {len(responses)}")
    across = min(len(responses), _ACROSS)
    down = -(-len(responses) // across)
    figure.set_size_inches(max(style.WIDTH * across / _ACROSS, 5), 0.8 + 1.9 * down)
    rng = np.random.default_rng(posterior.study.seed)
    for i, (k, sds) in enumerate(zip(responses, _sd_draws(posterior, responses).T, strict=True)):
        rows = rng.permutation(np.flatnonzero(~np.isnan(observed.residuals[:, k])))[:_MOST_VALUES]
        mean = observed.fitted[rows, k]
        noise = np.outer(sds, observed.noise[rows]) * rng.normal(size=(len(sds), len(rows)))
        axes = figure.add_subplot(down, across, i + 1)
        _histograms(axes, mean + observed.residuals[rows, k], mean + noise)
        axes.set_title(fill(style.label(names[k]), _LINE), **style.NOTE, **style.LITERAL)
        if i % across == 0:
            axes.set_ylabel("Samples")
    handles, _ = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles=handles, loc="outside lower center", ncols=2, **style.LEGEND)


def _sd_draws(posterior: Posterior, responses: Positions) -> Doubles:
    """Replicates by responses."""
    draws, kept = posterior.draws, posterior.draws.spaced(_REPLICATES)
    units = np.eye(len(posterior.labels.responses))[:, responses]
    solved = (np.linalg.solve(draws.precisions(d)[0], units) for d in kept[:, None])
    sds = np.sqrt([np.diag(columns[responses]) for columns in solved])
    return np.resize(sds, (_REPLICATES, len(responses)))


def _histograms(axes: "Axes", values: Doubles, replicates: Doubles) -> None:
    low, high = np.quantile(replicates, [0.001, 0.999])
    bins = int(np.clip(np.sqrt(len(values)), 6, 30))
    edges = np.linspace(min(low, values.min()), max(high, values.max()), bins + 1)
    counts = [np.histogram(replicate, edges)[0] for replicate in replicates]
    lower, upper = np.quantile(counts, [0.05, 0.95], axis=0)
    note = "replicated, 90% band"
    axes.stairs(
        upper, edges, baseline=lower, fill=True, color=style.PALE_BLUE, alpha=0.6, label=note
    )
    axes.stairs(np.histogram(values, edges)[0], edges, color=style.ORANGE, lw=1.2, label="observed")
    axes.set_ylim(bottom=0)
    axes.locator_params(nbins=4)
    style.open_frame(axes)


def residuals(figure: "Figure", posterior: Posterior, observed: Observed) -> None:
    scores = observed.scores()
    count = 3 if scores.shape[1] > 1 else 2
    figure.set_size_inches(style.WIDTH * count / 3, 3.3)
    panels = figure.subplots(1, count)
    _quantiles(panels[0], scores, style.labels(posterior.labels.responses))
    _against_fitted(panels[1], scores, observed.fitted)
    if count == 3:
        _correlations(panels[2], scores, posterior.covariance)
    style.open_frame(*panels)


def _quantiles(axes: "Axes", scores: Doubles, names: list[str]) -> None:
    from matplotlib.collections import LineCollection
    from scipy.special import ndtri

    curves = []
    for column in scores.T:
        ordered = np.sort(column[~np.isnan(column)])
        normal = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
        kept = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], _QUANTILES)))
        curves.append(np.column_stack([normal[kept], ordered[kept]]))
    axes.add_collection(LineCollection(curves, colors=style.BLUE, linewidths=0.7, alpha=0.5))
    worst = least_normal(scores)[0]
    line = axes.plot(*curves[worst].T, color=style.ORANGE, lw=1.2)
    axes.axline((0, 0), slope=1, color=style.INK, lw=0.8, ls="--")
    legend = axes.legend(line, ["name"], loc="upper left", handlelength=1, **style.LEGEND)
    legend.get_texts()[0].set(text=fill(names[worst], _LINE), **style.LITERAL)
    axes.set(xlabel="Normal quantile", ylabel="Standardised residual")
    axes.set_title("Tails, by response", **style.NOTE)


def _against_fitted(axes: "Axes", scores: Doubles, fitted: Doubles) -> None:
    """Ranks put all responses on one axis, whatever their units."""
    from matplotlib.collections import LineCollection

    curves = []
    for column, mean in zip(scores.T, fitted.T, strict=True):
        seen = ~np.isnan(column)
        groups = int(np.clip(seen.sum() // 30, 2, 10))
        # Equal fitted values share a group, as their order is only that of the rows.
        cuts = np.quantile(mean[seen], np.arange(1, groups) / groups)
        _, group, sizes = np.unique(
            np.searchsorted(cuts, mean[seen]), return_inverse=True, return_counts=True
        )
        middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        spread = np.sqrt(np.bincount(group, column[seen] ** 2) / sizes)
        curves.append(np.column_stack([middles, spread]))
    axes.add_collection(LineCollection(curves, colors=style.BLUE, linewidths=0.7, alpha=0.5))
    axes.plot(*np.concatenate(curves).T, ".", color=style.BLUE, ms=2)
    axes.axhline(1, color=style.INK, lw=0.8, ls="--")
    axes.set(xlabel="Quantile of the fitted value", ylabel="Spread of the residuals", xlim=(0, 1))
    axes.set_ylim(0, max(2, axes.get_ylim()[1]))
    axes.set_title("Variance, by response", **style.NOTE)


def _correlations(axes: "Axes", scores: Doubles, covariance: Doubles) -> None:
    seen = ~np.isnan(scores)
    filled, present = np.where(seen, scores, 0), seen.astype(float)
    squares = (filled**2).T @ present  # Of each response, in the rows where another is seen.
    pairs = np.nonzero(np.triu((present.T @ present > 2) & (squares * squares.T > 0), 1))
    found = (filled.T @ filled)[pairs] / np.sqrt((squares * squares.T)[pairs])
    sd = np.sqrt(np.diag(covariance))
    implied = covariance[pairs] / sd[pairs[0]] / sd[pairs[1]]
    axes.axline((0, 0), slope=1, color=style.INK, lw=0.8, ls="--")
    style.dots(axes, implied, found, style.BLUE)
    axes.set(xlabel="In the model", ylabel="Among the residuals", xlim=(-1, 1), ylim=(-1, 1))
    axes.set_title("Correlation, by pair of responses", **style.NOTE)
