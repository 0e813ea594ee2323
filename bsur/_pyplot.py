"""Imports matplotlib, which is optional, when a plot is drawn."""

from types import ModuleType

from bsur._optional import require


def pyplot() -> ModuleType:
    return require("matplotlib.pyplot", "plot")
