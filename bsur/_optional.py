"""Imports the packages of optional extras when they are first needed."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module.partition('.')[0]}, which comes with bsur's extra '{extra}': "
            f"run pip install '.[{extra}]' in a clone of bsur, or add [{extra}] to a wheel's name"
        ) from error
