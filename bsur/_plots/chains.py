"""Whether the chains agree: their traces, and their probabilities side by side."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bsur._draws import Entries
from bsur._plots import style
from bsur._plots.figures import NothingToPlot
from bsur._posterior import Estimate, Posterior, Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TRACES = 6
_MOST_TRACES = 40
_NEGLIGIBLE = 0.01  # A probability that is left out if no chain puts it higher.


def traces(figure: "Figure", posterior: Posterior, quantities: object) -> None:
    if quantities is None:
        shown = _telling(posterior.traces)
    else:
        names = pd.Index([trace.label(posterior.labels) for trace in posterior.traces])
        shown = [
            posterior.traces[i] for i in style.chosen(quantities, names, "quantities", "trace")
        ]
    if len(shown) > _MOST_TRACES:
        raise ValueError(f"quantities may name up to {_MOST_TRACES} traces, not {len(shown)}")
    figure.set_size_inches(style.WIDTH, 0.8 + 1.15 * len(shown))
    panels = figure.subplots(len(shown), squeeze=False, sharex=True)[:, 0]
    chain = posterior.draws.chain
    for trace, axes in zip(shown, panels, strict=True):
        for c in np.unique(chain):
            draws = trace.draws[chain == c]
            dot = "." if len(draws) == 1 else ""
            axes.plot(draws, c=f"C{c}", lw=0.6, alpha=0.8, marker=dot, label=f"chain {c + 1}")
        if 0 < 100 * trace.draws.min() < trace.draws.max():
            axes.set_yscale("log")
            axes.minorticks_off()
        title = trace.name
        if trace.response >= 0:
            title += f"[{style.label(posterior.labels.responses[trace.response])}]"
        if np.isfinite([trace.rhat, trace.ess]).all():
            title += f":  R-hat {trace.rhat:.2f}, effective size {trace.ess:,.0f}"
        axes.set_title(title, **style.NOTE, **style.LITERAL)
        axes.margins(x=0.005)
    style.open_frame(*panels)
    panels[-1].set_xlabel("Kept draw")
    figure.legend(handles=panels[0].lines[:10], loc="outside upper right", ncols=10, **style.LEGEND)


def _telling(every: list[Trace]) -> list[Trace]:
    """The sizes of the model and the graph, and then those on which the chains differ most."""

    def rank(trace: Trace) -> tuple[bool, bool, float]:
        still = bool(np.ptp(trace.draws) == 0)
        return still, trace.name not in ("model_size", "edges"), -np.nan_to_num(trace.rhat)

    ranked = sorted(every, key=rank)[:_TRACES]
    return [trace for trace in ranked if np.ptp(trace.draws)] or ranked


def agreement(figure: "Figure", posterior: Posterior) -> None:
    draws, rows = posterior.draws, []
    if len(posterior.labels.predictors):
        rows.append(("Inclusion", posterior.pip, draws.effects()))
    if posterior.edge_prob.mean.any():
        entries = draws.precision_entries()
        edges = Entries(*(field[entries.row != entries.column] for field in entries))
        rows.append(("Edge", posterior.edge_prob, edges))
    if not rows:
        raise NothingToPlot("the fit has neither predictors nor residual edges")
    figure.set_size_inches(style.WIDTH, 0.3 + 3.1 * len(rows))
    panels = figure.subplots(len(rows), 2, squeeze=False)
    for (kind, estimate, included), (left, right) in zip(rows, panels, strict=True):
        _by_chain(left, estimate, included, posterior)
        _errors(right, estimate, posterior.tolerance)
        for axes in (left, right):
            axes.set(xlabel=f"{kind} probability", xlim=(-0.03, 1.03))
    style.open_frame(*panels.flat)
    handles = [*panels[0, 0].lines[1:9], panels[0, 1].lines[0]]
    figure.legend(handles=handles, loc="outside upper right", ncols=9, **style.LEGEND)


def _by_chain(axes: "Axes", estimate: Estimate, included: Entries, posterior: Posterior) -> None:
    chains, owner, sizes = np.unique(posterior.draws.chain, return_inverse=True, return_counts=True)
    flat = np.ravel_multi_index((included.row, included.column), estimate.mean.shape)
    cell, cells = pd.factorize(flat)
    counts = np.bincount(owner[included.draw] * len(cells) + cell, None, len(chains) * len(cells))
    shares = counts.reshape(len(chains), len(cells)) / sizes[:, None]
    shown = shares.max(axis=0) > _NEGLIGIBLE
    overall = estimate.mean[np.unravel_index(cells[shown], estimate.mean.shape)]
    axes.plot([0, 1], [0, 1], color=style.GREY, lw=0.8)
    for c, share in zip(chains, shares[:, shown], strict=True):
        style.dots(axes, overall, share, f"C{c}", f"chain {c + 1}")
    axes.set_ylabel("Share of one chain's kept draws")


def _errors(axes: "Axes", estimate: Estimate, tolerance: float) -> None:
    shown = (estimate.mean > _NEGLIGIBLE) | (estimate.mcse > tolerance)
    mean, error = estimate.mean[shown], estimate.mcse[shown]
    axes.axhline(tolerance, color=style.ORANGE, lw=1, ls="--", label="tolerance")
    style.dots(axes, mean, error, style.BLUE)
    axes.set_ylim(bottom=0)
    axes.set_ylabel("Monte Carlo error")
