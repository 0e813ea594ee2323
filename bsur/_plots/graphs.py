"""The residual graph on a ring, and the signals as lines from predictors to responses."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bsur._labels import Positions
from bsur._plots import style
from bsur._plots.figures import NothingToPlot
from bsur._posterior import Doubles, Posterior
from bsur._wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_EDGES = 600
_MOST_PREDICTORS = 40
_ALONG = np.linspace(0, 1, 25)[:, None]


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
    radius = max(1.5, len(nodes) * size * 1.25 / 72 / (2 * np.pi))  # All lengths are in inches.
    reach = radius + 0.2 + 0.62 * size / 72 * max(map(len, names))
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
    axes.plot(*at.T, "o", color="#333333", ms=size / 2)
    for name, (x, y), turn in zip(names, at * (1 + 0.09 / radius), np.degrees(angle), strict=True):
        side = (
            {"rotation": turn, "ha": "left"} if x >= 0 else {"rotation": turn + 180, "ha": "right"}
        )
        _name(axes, x, y, name, size, rotation_mode="anchor", **side)
    axes.set_title(title, **style.NOTE)
    style.sign_legend(axes, "partial correlation")


def signal_network(figure: "Figure", posterior: Posterior, signals: pd.DataFrame) -> None:
    if not len(posterior.labels.predictors):
        raise NothingToPlot("the fit has no predictors")
    title = counted(len(signals), "signal")
    shown = _busiest(_busiest(signals, "predictor", _MOST_PREDICTORS), "response", style.MOST_NAMES)
    left, predictors = pd.factorize(shown["predictor"])
    right, responses = pd.factorize(shown["response"])
    title += ", each from its lead predictor"
    if len(shown) < len(signals):
        title += f"\nShown: the {len(shown):,} of the {len(predictors)} predictors with the most"

    count = len(predictors) + len(responses)
    ties = np.zeros((count, count))
    ties[left, len(predictors) + right] = 1
    rank = np.argsort(_neighbourly(ties + ties.T))
    length = max(style.list_length(len(predictors)), style.list_length(len(responses)))
    figure.set_size_inches(7, 1.2 + max(length, 1))
    axes = figure.subplots()
    heights = []
    for x, names, own in (
        (0, predictors, rank[: len(predictors)]),
        (1, responses, rank[len(predictors) :]),
    ):
        y = (np.argsort(np.argsort(own)) + 0.5) / len(own)
        size = style.name_size(len(own))
        axes.plot(np.full(len(y), x), y, "o", color="#333333", ms=size / 2)
        for name, height in zip(style.labels(names), y, strict=True):
            _name(axes, 1.04 * x - 0.02, height, name, size, ha="left" if x else "right")
        heights.append(y)
    start, end = heights[0][left, None], heights[1][right, None]
    along = _ALONG.T
    ys = start + (end - start) * along**2 * (3 - 2 * along)
    curves = np.stack(np.broadcast_arrays(along, ys), axis=2)
    cells = (
        posterior.labels.predictors.get_indexer(pd.Index(shown["predictor"])),
        posterior.labels.responses.get_indexer(pd.Index(shown["response"])),
    )
    _lines(axes, curves, posterior.coef[cells], np.full(len(ys), 1.6 if len(ys) < 60 else 0.7))
    room = [
        0.04 + 0.02 * max(map(len, style.labels(n)), default=0) for n in (predictors, responses)
    ]
    axes.set(xlim=(-room[0], 1 + room[1]), ylim=(1, 0))
    axes.set_title(title, **style.NOTE)
    style.sign_legend(axes, "effect")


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


def _name(axes: "Axes", x: float, y: float, name: str, size: float, **placing: object) -> None:
    """The axes' limits leave room for it, which spares the layout from measuring it."""
    axes.text(x, y, name, size=size, va="center", in_layout=False, **style.LITERAL | placing)
