"""The residual graph on a ring, and the signals as lines from predictors to responses."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, Positions
from bsur._plots import style
from bsur._posterior import Posterior
from bsur._wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_EDGES = 600
_MOST_PREDICTORS = 40
_SPAN = 5.0  # Inches from predictors to responses.
_ALONG = np.linspace(0, 1, 33)[:, None]


def response_graph(
    figure: "Figure", posterior: Posterior, responses: Positions, threshold: float
) -> None:
    among = np.ix_(responses, responses)
    joined = posterior.edge_prob.mean[among] > threshold
    partial = np.where(joined, posterior.partial_corr[among], 0)
    title = f"{counted(joined.sum() // 2, 'residual edge')} with a probability above {threshold:g}"
    nodes = np.sort(np.argsort(-np.abs(partial).sum(axis=0), kind="stable")[: style.MOST_NAMES])
    nodes = nodes[_neighbourly(np.abs(partial[np.ix_(nodes, nodes)]))]
    first, second = np.nonzero(np.triu(joined[np.ix_(nodes, nodes)], 1))
    values = partial[nodes[first], nodes[second]]
    kept = np.argsort(np.abs(values), kind="stable")[-_MOST_EDGES:]
    if len(kept) < joined.sum() // 2 or len(nodes) < len(responses):
        title += f"\nShown: the strongest {len(kept):,}, among {counted(len(nodes), 'response')}"

    names = style.labels(posterior.labels.responses[responses[nodes]])
    size = style.name_size(len(nodes) // 2)
    radius = max(
        min(1.8, 0.8 + len(nodes) / 20), len(nodes) * size * 1.25 / 72 / (2 * np.pi)
    )  # All lengths are in inches.
    reach = radius + 0.2 + style.widths(names, size).max()
    figure.set_size_inches(max(2 * reach, 5), 2 * reach + 0.8)
    axes = figure.subplots()
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    angle = np.pi / 2 - 2 * np.pi * (np.arange(len(nodes)) + 0.5) / len(nodes)
    at = radius * np.column_stack([np.cos(angle), np.sin(angle)])
    start, end = at[first[kept], None], at[second[kept], None]
    # Even neighbours' edges bow inwards, clear of the nodes between them.
    span = np.linalg.norm(start - end, axis=2, keepdims=True) / (2 * radius)
    bend = (start + end) / 2 * (1 - span**0.4)
    curves = (1 - _ALONG) ** 2 * start + 2 * _ALONG * (1 - _ALONG) * bend + _ALONG**2 * end
    widths = 0.3 + np.abs(values[kept]) * (5 if len(nodes) < 50 else 2.5)
    _lines(axes, curves, values[kept], widths)
    axes.plot(*at.T, "o", color=style.INK, ms=size / 2)
    for name, (x, y), turn in zip(names, at * (1 + 0.09 / radius), np.degrees(angle), strict=True):
        side = (
            {"rotation": turn, "ha": "left"} if x >= 0 else {"rotation": turn + 180, "ha": "right"}
        )
        style.write(axes, x, y, name, size, rotation_mode="anchor", **side)
    style.headline(figure, title)
    style.sign_legend(axes, "partial correlation")


def signal_network(figure: "Figure", posterior: Posterior, signals: pd.DataFrame) -> None:
    shown = _busiest(_busiest(signals, "predictor", _MOST_PREDICTORS), "response", style.MOST_NAMES)
    rows = posterior.labels.predictors.get_indexer(pd.Index(shown["predictor"]))
    columns = posterior.labels.responses.get_indexer(pd.Index(shown["response"]))
    predictors, left = np.unique(rows, return_inverse=True)
    responses, right = np.unique(columns, return_inverse=True)
    ties = np.zeros((len(predictors) + len(responses),) * 2)
    ties[left, len(predictors) + right] = 1
    ranks = np.split(np.argsort(_neighbourly(ties + ties.T)), [len(predictors)])

    axes = figure.subplots()
    start, before = _column(axes, 0, posterior.labels.predictors[predictors], ranks[0])
    end, after = _column(axes, _SPAN, posterior.labels.responses[responses], ranks[1])
    length = max(style.list_length(len(predictors)), style.list_length(len(responses)), 1)
    figure.set_size_inches(0.2 + before + _SPAN + after, 1.2 + length)
    axes.set(xlim=(-before, _SPAN + after), ylim=(1, 0))
    ease = _ALONG**2 * (3 - 2 * _ALONG)
    heights = start[left] * (1 - ease) + end[right] * ease
    curves = np.transpose(np.broadcast_arrays(_SPAN * _ALONG, heights))
    widths = np.full(len(shown), 1.6 if len(shown) < 60 else 0.7)
    _lines(axes, curves, posterior.coef[rows, columns], widths)
    title = f"{counted(len(signals), 'signal')}, from lead predictor to response"
    if len(shown) < len(signals):
        title += f"\nShown: {len(shown):,}, from the {len(predictors)} predictors that have most"
    style.headline(figure, title)
    style.sign_legend(axes, "effect")


def _column(axes: "Axes", x: float, names: pd.Index, rank: Positions) -> tuple[Doubles, float]:
    """Draws named nodes in the order of their ranks. Gives their heights and the names' width."""
    heights = (np.argsort(np.argsort(rank)) + 0.5) / len(rank)
    texts, size = style.labels(names), style.name_size(len(names))
    axes.plot(np.full(len(heights), x), heights, "o", color=style.INK, ms=size / 2)
    shift, side = (0.08, "left") if x else (-0.08, "right")
    for text, height in zip(texts, heights, strict=True):
        style.write(axes, x + shift, height, text, size, ha=side)
    return heights, 0.15 + style.widths(texts, size).max(initial=0)


def _busiest(signals: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    counts = signals[column].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return signals[signals[column].isin(counts.index[:most])]


def _neighbourly(ties: Doubles) -> Positions:
    """An order of the nodes in which those with strong ties are close."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.sparse.csgraph import shortest_path

    if len(ties) < 3:
        return np.arange(len(ties))
    steps = shortest_path(np.where(ties > 0, 1 / (ties + 0.1), 0), directed=False)
    apart = np.isinf(steps)
    steps[apart] = 2 * steps[~apart].max() + 1
    tree = linkage(steps[np.triu_indices(len(ties), 1)], "average", optimal_ordering=True)
    return np.asarray(leaves_list(tree), np.intp)


def _lines(axes: "Axes", curves: Doubles, values: Doubles, widths: Doubles) -> None:
    from matplotlib.collections import LineCollection

    colours = style.sign_colours(values)
    axes.add_collection(LineCollection(list(curves), colors=colours, linewidths=widths, alpha=0.7))
    axes.set_axis_off()
