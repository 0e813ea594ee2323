"""A number per predictor along the genome: Manhattan and hotspot plots."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, Positions
from bsur._plots import style
from bsur._plots.genome import Genome
from bsur._posterior import Posterior
from bsur._wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NAMED = 12
_APART = 0.02  # The least distance between two names, as a share of the axis.
_COLOURS = (style.BLUE, style.PALE_BLUE)  # Of chromosomes in turn.


def manhattan(
    figure: "Figure",
    posterior: Posterior,
    genome: Genome,
    responses: Positions,
    signals: pd.DataFrame,
) -> None:
    names = posterior.labels.responses[responses]
    pip = posterior.pip.mean[np.ix_(genome.order, responses)]
    height = pip.max(axis=1)
    axes = _profile(figure, genome, height, 1)
    axes.set_ylabel("Inclusion probability")

    signals = signals[signals["response"].isin(names)]
    leads = genome.names.get_indexer(pd.Index(signals["predictor"]))
    prob = np.zeros(len(height))
    np.maximum.at(prob, leads[leads >= 0], signals["prob"].to_numpy()[leads >= 0])
    if (found := prob > 0).any():
        note = "signal: the probability of a set of correlated predictors, at its lead"
        ring = {"facecolors": "none", "edgecolors": style.ORANGE, "linewidths": 0.7}
        axes.scatter(genome.at[found], prob[found], 30, label=note, **ring)  # type: ignore[arg-type]
        figure.legend(loc="outside lower right", **style.LEGEND)
    _name_peaks(
        figure, axes, genome, np.where(np.maximum(prob, height) > 0.5, prob + pip.sum(axis=1), 0)
    )
    several = f"Each predictor's largest probability over {counted(len(names), 'response')}"
    style.headline(figure, several if len(names) > 1 else style.label(names[0]))


def hotspots(figure: "Figure", posterior: Posterior, genome: Genome, responses: Positions) -> None:
    height = posterior.pip.mean[np.ix_(genome.order, responses)].sum(axis=1)
    axes = _profile(figure, genome, height, max(height.max(), 1))
    tall = height > 0.05
    axes.vlines(
        genome.at[tall], 0, height[tall], [_COLOURS[c % 2] for c in genome.part[tall]], lw=0.8
    )
    axes.set_ylabel("Expected number of responses")
    _name_peaks(figure, axes, genome, np.where(height > 0.5, height, 0))
    style.headline(
        figure, f"How many of {counted(len(responses), 'response')} each predictor acts on"
    )


def _profile(figure: "Figure", genome: Genome, height: Doubles, top: float) -> "Axes":
    axes = figure.subplots()
    for parity, colour in enumerate(_COLOURS):
        own = genome.part % 2 == parity
        style.dots(axes, genome.at[own], height[own], colour)
    axes.set_ylim(-0.03 * top, 1.05 * top)
    axes.margins(x=0.015)
    style.open_frame(axes)
    figure.set_size_inches(style.WIDTH, 3.6 + genome.mark(axes, evenly=False))
    return axes


def _name_peaks(figure: "Figure", axes: "Axes", genome: Genome, score: Doubles) -> None:
    """Names the predictors with the highest positive scores above the plot, well apart."""
    score, apart = score.copy(), _APART * np.ptp(genome.at)
    peaks: list[int] = []
    while len(peaks) < _NAMED and score.max() > 0:
        peaks.append(int(np.argmax(score)))
        score[np.abs(genome.at - genome.at[peaks[-1]]) <= apart] = 0
    above = axes.secondary_xaxis("top")
    names = style.labels(genome.names[peaks])
    above.set_xticks(genome.at[peaks], names, rotation=90, fontsize=7, **style.LITERAL)
    above.spines["top"].set_visible(False)
    for peak in peaks:
        axes.axvline(genome.at[peak], color=style.GREY, lw=0.4, ls=":", zorder=0)
    figure.set_figheight(figure.get_figheight() + style.widths(names, 7).max(initial=0))
