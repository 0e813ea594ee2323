"""Draws the controls' inclusion against their association with each treatment."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bsur._arrays import Doubles
from bsur._plots.figures import drawn
from bsur._plots.style import BLUE, LITERAL, ORANGE
from bsur._treatment.prior import ConfounderPrior

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS = 3


def plot_prior(
    prior: ConfounderPrior, theta: Doubles, pip: Doubles, treatments: pd.Index
) -> "Figure":
    """A panel per treatment. Its curve is for a control that predicts no other treatment."""
    return drawn(_draw, prior, theta, pip, treatments)


def _draw(
    figure: "Figure", prior: ConfounderPrior, theta: Doubles, pip: Doubles, treatments: pd.Index
) -> None:
    columns = min(len(treatments), _MOST_COLUMNS)
    rows = -(-len(treatments) // columns)
    figure.set_size_inches(1 + 3.6 * columns, 3.6 * rows)
    grid = np.linspace(0, 1, 101)
    for t, name in enumerate(treatments):
        axes = figure.add_subplot(rows, columns, t + 1)
        alone = np.outer(grid, np.arange(len(treatments)) == t)
        axes.plot(grid, prior.probability(theta, alone), color=ORANGE, label="Prior")
        association = np.repeat(prior.association[:, t], pip.shape[1])
        axes.scatter(association, pip.ravel(), 16, BLUE, alpha=0.6, label="Posterior")
        axes.set_xlabel(f"Association with treatment {name}", **LITERAL)
        axes.set_ylim(-0.04, 1.04)
        axes.set_ylabel("A control's inclusion probability")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=2, frameon=False)
