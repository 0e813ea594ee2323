"""Loads the compiled core at the fastest vector level that this processor runs."""

import os
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

LEVELS = ("baseline", "avx2", "avx512")
_FOLDER = Path(__file__).parent / "_levels"


def _load(level: str) -> ModuleType:
    return import_module(f"bsur._levels.{level}._core")


def usable_levels() -> list[str]:
    """The levels that are built and that the processor supports, slowest first."""
    built = [level for level in LEVELS if any((_FOLDER / level).glob("_core.*"))]
    if not built:
        raise ImportError(
            f"bsur's compiled core is not in {_FOLDER}. If that is a source checkout, build it "
            "there with `pip install -e .`, or start Python in another folder."
        )
    supported = _load(built[0]).supported_levels()  # The slowest is the safest to load.
    return [level for level in built if level in supported]


def choose_level(usable: list[str], requested: str | None) -> str:
    if not requested:
        return usable[-1]
    if requested not in usable:
        raise ImportError(
            f"BSUR_VECTOR_LEVEL is {requested!r}, but this build and processor offer only "
            + ", ".join(usable)
        )
    return requested


vector_level = choose_level(usable_levels(), os.environ.get("BSUR_VECTOR_LEVEL"))

if TYPE_CHECKING:
    from bsur import _core as core
else:
    core = _load(vector_level)

__all__ = ["core", "vector_level"]
