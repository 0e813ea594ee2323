"""Heat maps of responses by predictors, pooled so that no strong cell is lost between pixels."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, Positions
from bsur._plots import style
from bsur._plots.genome import Genome
from bsur._posterior import Posterior

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_COLUMNS = 200  # So that each is a few pixels wide.


def inclusion(figure: "Figure", posterior: Posterior, genome: Genome, responses: Positions) -> None:
    values = posterior.pip.mean[np.ix_(genome.order, responses)]
    colours = {"cmap": _shades("white", style.PALE_BLUE, "#0b2545"), "vmin": 0, "vmax": 1}
    names = posterior.labels.responses[responses]
    _heat_map(figure, values, genome, names, "Inclusion probability", colours)


def coefficients(
    figure: "Figure", posterior: Posterior, genome: Genome, responses: Positions, scale: bool
) -> None:
    from matplotlib.colors import AsinhNorm

    values = posterior.coef[np.ix_(genome.order, responses)]
    if scale:
        values /= np.sqrt(np.diag(posterior.covariance))[responses]
    # One huge effect must not bleach the rest, so colours flatten beyond a response's usual top.
    tops = np.abs(values).max(axis=0)
    top = tops.max() or 1.0
    usual = max(np.median(tops), top / 30)
    shades = _shades("#0b2545", style.PALE_BLUE, "white", "#f0915a", "#7c2100")
    colours = {"cmap": shades, "norm": AsinhNorm(usual, -top, top)}
    title = "Coefficient, in residual sds of the response" if scale else "Coefficient"
    _heat_map(figure, values, genome, posterior.labels.responses[responses], title, colours)


def pooled(values: Doubles, most: int) -> tuple[Doubles, int]:
    """At most so many rows, each with the entries furthest from 0 of a run, and a run's length."""
    run = -(-len(values) // most)
    starts = np.arange(0, len(values), run)
    high, low = np.maximum.reduceat(values, starts), np.minimum.reduceat(values, starts)
    return np.where(high >= -low, high, low), run


def _shades(*colours: str) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("bsur", colours, 255)


def _heat_map(
    figure: "Figure",
    values: Doubles,
    genome: Genome,
    responses: pd.Index,
    title: str,
    colours: dict[str, Any],
) -> None:
    from matplotlib.ticker import MaxNLocator, ScalarFormatter

    columns, across = pooled(values, _MOST_COLUMNS)
    cells, down = pooled(columns.T, style.MOST_NAMES)
    height = max(style.list_length(len(cells)), 0.6)
    bar, axes = figure.subplots(2, height_ratios=[0.1, height])
    extent = (-0.5, cells.shape[1] * across - 0.5, len(cells) - 0.5, -0.5)
    image = axes.imshow(cells, aspect="auto", interpolation="nearest", extent=extent, **colours)
    axes.spines[:].set_color(style.GREY)
    axes.spines[:].set_position(("outward", 1.5))  # Clear of the outer cells.
    figure.set_size_inches(style.WIDTH, 1.4 + height + genome.mark(axes, evenly=True))
    axes.vlines(genome.starts[1:] - 0.5, *extent[2:], style.GREY, lw=0.4, alpha=0.6)
    _name_rows(axes, style.labels(responses[::down]))

    figure.colorbar(
        image, bar, orientation="horizontal", ticks=MaxNLocator(6), format=ScalarFormatter()
    )
    bar.minorticks_off()
    bar.tick_params(labelsize=8)
    runs = [f"{n:,} {noun}" for n, noun in ((across, "predictors"), (down, "responses")) if n > 1]
    if runs:
        title += f" (each cell shows the strongest of {' by '.join(runs)})"
    style.headline(figure, title)


def _name_rows(axes: "Axes", names: list[str]) -> None:
    """As plain text, which is several times quicker than ticks."""
    axes.set_yticks([])
    size, beside = style.name_size(len(names)), axes.get_yaxis_transform()
    texts = [
        style.write(axes, -0.008, row, name, size, ha="right", transform=beside)
        for row, name in enumerate(names)
    ]
    texts[np.argmax(style.widths(names, size))].set_in_layout(True)
