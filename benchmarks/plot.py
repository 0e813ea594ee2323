"""Error against time: a column per workload, and a row for each kind of error."""

from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter
from scores import Score

STYLES = {
    "bsur": ("#0072b2", "o"),
    "BGLR": ("#d55e00", "s"),
    "susieR": ("#009e73", "^"),
    "BayesSUR": ("#cc79a7", "D"),
    "atlasqtl": ("#e69f00", "v"),
}


def save_plot(results: dict[str, list[Score]], file: Path) -> None:
    figure = Figure(figsize=(1 + 3.6 * len(results), 6), layout="constrained")
    panels = figure.subplots(2, len(results), sharex="col", squeeze=False)
    for (top, bottom), (name, scores) in zip(panels.T, results.items(), strict=True):
        _draw(top, scores, lambda s: None if s.precision is None else 1 - s.precision)
        _draw(bottom, scores, lambda s: s.variance)
        top.set(title=name, ylim=(0, None))
        bottom.set(xscale="log", yscale="log", xlabel="CPU seconds")
        for axis in (bottom.xaxis, bottom.yaxis):
            axis.set_major_locator(LogLocator())
            axis.set_major_formatter(FormatStrFormatter("%g"))
            axis.set_minor_formatter(NullFormatter())
    panels[0, 0].set_ylabel("1 \N{MINUS SIGN} average precision")
    panels[1, 0].set_ylabel("Variance between seeds")
    lines = {line.get_label(): line for panel in panels.flat for line in panel.lines}
    figure.legend(handles=lines.values(), loc="outside upper center", ncols=5, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bsur"}):
        figure.savefig(file, metadata={"Date": None})


def _draw(panel: Axes, scores: list[Score], error: Callable[[Score], float | None]) -> None:
    for tool, (colour, marker) in STYLES.items():
        points = sorted(
            (s.cpu, error(s)) for s in scores if s.tool == tool and error(s) is not None
        )
        if points:
            panel.plot(*zip(*points, strict=True), color=colour, marker=marker, label=tool)
    if not panel.lines:
        panel.text(0.5, 0.5, "not known", ha="center", transform=panel.transAxes)
    panel.grid(color="0.92")
    panel.spines[["top", "right"]].set_visible(False)
