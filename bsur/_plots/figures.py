"""New figures: in pyplot's care for the user, or apart from it for a file."""

from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeAlias

from bsur._optional import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

P = ParamSpec("P")
Drawing: TypeAlias = Callable[Concatenate["Figure", P], None]

_DPI = 120


class NothingToPlot(ValueError):
    """The fit lacks what a plot shows."""

    def __str__(self) -> str:
        return f"there is nothing to plot: {self.args[0]}"


def drawn(draw: Drawing[P], *args: P.args, **kwargs: P.kwargs) -> "Figure":
    """A pyplot figure. A drawing that fails leaves none open."""
    pyplot = require("matplotlib.pyplot", "plot")
    from bsur._plots.notebook import ShownOnce

    figure: Figure = pyplot.figure(FigureClass=ShownOnce, layout="constrained")
    try:
        draw(figure, *args, **kwargs)
    except BaseException:
        pyplot.close(figure)
        raise
    return figure


def png(draw: Drawing[P], *args: P.args, **kwargs: P.kwargs) -> bytes:
    """A picture made without pyplot, in the default style but for the user's choice of fonts."""
    matplotlib = require("matplotlib", "plot")
    from matplotlib import style
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    fonts = {key: matplotlib.rcParams[key] for key in ("font.family", "font.sans-serif")}
    with style.context(["default", fonts]), BytesIO() as file:
        figure = Figure(dpi=_DPI, layout="constrained")
        draw(figure, *args, **kwargs)
        FigureCanvasAgg(figure).print_png(file)  # type: ignore[no-untyped-call]
        return file.getvalue()
