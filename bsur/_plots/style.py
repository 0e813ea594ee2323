"""The colours of the plots, and how they write names."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bsur._arrays import Doubles, Positions
from bsur._tables.labels import locate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text

BLUE, PALE_BLUE, ORANGE, GREY = "#1d4e89", "#6f9fd0", "#c2410c", "#8a8f98"
INK = "#333333"
WIDTH = 9.0  # Inches.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # For text that holds a name.
NOTE: dict[str, Any] = {"loc": "left", "fontsize": 9}  # For the title of a panel.
LEGEND: dict[str, Any] = {"frameon": False, "fontsize": 8}
MOST_NAMES = 200  # Along one side of a figure.
_LONGEST = 40


def label(name: object) -> str:
    """A name on one line. A long one keeps both its ends, as either may tell it from others."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    half = _LONGEST // 2
    return text if len(text) <= _LONGEST else f"{text[: half - 1]}…{text[-half:]}"


def labels(names: Iterable[object]) -> list[str]:
    return [label(name) for name in names]


def name_size(count: int) -> float:
    """The font size of a list of so many names, in points."""
    return float(np.interp(count, [20, 120], [9, 6]))


def list_length(count: int) -> float:
    """The inches that such a list takes."""
    return count * name_size(count) * float(np.interp(count, [20, 120], [1.45, 1.1])) / 72


def widths(names: list[str], size: float) -> Doubles:
    """In inches."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    measure = text_to_path.get_text_width_height_descent
    return np.array([measure(name, font, False)[0] / 72 for name in names], float)


def write(axes: "Axes", x: float, y: float, name: str, size: float, **placing: Any) -> "Text":
    """Writes a name that the layout ignores. Measuring hundreds would take most of its time."""
    return axes.text(x, y, name, size=size, va="center", in_layout=False, **LITERAL | placing)


def sign_colours(values: Doubles) -> list[str]:
    return [BLUE if value < 0 else ORANGE for value in values]


def sign_legend(axes: "Axes", quantity: str) -> None:
    for colour, sign in ((ORANGE, "positive"), (BLUE, "negative")):
        axes.plot([], [], color=colour, label=f"{sign} {quantity}")
    axes.figure.legend(loc="outside lower center", ncols=2, **LEGEND)


def dots(axes: "Axes", x: Doubles, y: Doubles, colour: str, label: str = "") -> None:
    """Thousands of dots are smaller, and a bitmap even in a vector file."""
    dense = len(x) > 1000
    size = 2.5 if dense else 4
    axes.plot(x, y, "o", c=colour, ms=size, mew=0, alpha=0.8, label=label, rasterized=dense)


def headline(figure: "Figure", text: str) -> None:
    figure.suptitle(text, x=0.01, ha="left", fontsize=10, **LITERAL)


def open_frame(*panels: "Axes") -> None:
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)


def chosen(wanted: object, names: pd.Index, argument: str, role: str) -> Positions:
    """The positions of a name, of a list of names, or for None of all."""
    if wanted is None:
        return np.arange(len(names))
    one = isinstance(wanted, str | bytes) or (isinstance(wanted, tuple) and wanted in list(names))
    keys = list(wanted) if isinstance(wanted, Iterable) and not one else [wanted]
    if not keys:
        raise ValueError(f"{argument} is empty")
    return pd.unique(locate(keys, names, argument, role))
