"""Imports matplotlib, which is optional, when a plot is drawn."""

from types import ModuleType


def pyplot() -> ModuleType:
    try:
        from matplotlib import pyplot as module
    except ImportError as error:
        raise ImportError("plots need matplotlib: pip install 'bsur[plot]'") from error
    return module
