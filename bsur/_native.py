"""Loads the compiled core at the fastest vector level that this processor runs, and tells build
tools where it is.

Every level's library has the same name. The extension, and any other module that links the core,
binds to the one that is loaded first, so a process has one level.
"""

import ctypes
import json
import os
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

_BUILT = Path(__file__).parent / "_built"

try:
    _FILES = json.loads((_BUILT / "files.json").read_bytes())
except FileNotFoundError:
    raise ImportError(
        f"bsur's compiled core is not in {_BUILT}. If that is a source checkout, build it "
        "there with `pip install -e .`, or start Python in another folder."
    ) from None


def get_include() -> str:
    """The folder to put on a C++ compiler's include path, for <bsur/bsur.hpp>."""
    return str(_BUILT / "include")


def get_library() -> str:
    """The file to link against. Its vector level is chosen when it is loaded."""
    return str(_BUILT / _FILES["link"])


def cmake_dir() -> str:
    """The folder to give CMake as `bsur_DIR`, for `find_package(bsur)`."""
    return str(_BUILT / "lib" / "cmake" / "bsur")


def usable_levels() -> dict[str, str]:
    """The library of each level that is built and that the processor supports, slowest first."""
    ask = ctypes.CDLL(str(_BUILT / _FILES["processor"])).bsur_processor_levels
    ask.restype = ctypes.c_char_p
    supported = ask().decode().split()
    built = _FILES["levels"]
    return {level: str(_BUILT / built[level]) for level in built if level in supported}


def choose_level(usable: list[str], requested: str | None) -> str:
    if not usable:
        raise ImportError("bsur was built only for vector levels that this processor lacks")
    if not requested:
        return usable[-1]
    if requested not in usable:
        raise ImportError(
            f"BSUR_VECTOR_LEVEL is {requested!r}, but this build and processor offer only "
            + ", ".join(usable)
        )
    return requested


def _load(requested: str | None) -> ModuleType:
    libraries = usable_levels()
    ctypes.CDLL(libraries[choose_level(list(libraries), requested)])
    module = import_module("bsur._built._core")
    if requested and module.vector_level() != requested:
        raise ImportError(
            f"BSUR_VECTOR_LEVEL is {requested!r}, but this process has already loaded the core at "
            f"{module.vector_level()!r}. Import bsur before any module that links the core."
        )
    return module


if TYPE_CHECKING:
    from bsur import _core as core
else:
    core = _load(os.environ.get("BSUR_VECTOR_LEVEL"))

vector_level = core.vector_level()

__all__ = ["cmake_dir", "core", "get_include", "get_library", "vector_level"]
