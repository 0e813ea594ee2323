"""A figure that a notebook shows once. Importing this module imports pyplot."""

from matplotlib import pyplot
from matplotlib.figure import Figure


class ShownOnce(Figure):
    """A notebook shows a cell's value, and then every open figure. So showing closes this one."""

    def _repr_mimebundle_(self, **_: object) -> None:
        if "inline" in pyplot.get_backend():
            pyplot.close(self)
