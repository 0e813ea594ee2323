"""Refuses at once what this machine cannot hold."""

import math
import os
from contextlib import suppress
from pathlib import Path

_CONTAINER = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(what: str, needed: float, limit: float | None = None, advice: str = "") -> None:
    """In bytes. A limit of None is what the machine has."""
    limit = _machine_memory() if limit is None else limit
    if needed > limit > 0:
        raise MemoryError(
            f"{what} needs {_amount(needed)} of memory, but the limit is {_amount(limit)}{advice}"
        )


def _machine_memory() -> float:
    limits = [math.inf]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CONTAINER:
        with suppress(OSError, ValueError):  # No container, or one with no limit.
            limits.append(int(Path(path).read_text()))
    return min(limits)


def _amount(size: float) -> str:
    gibibytes = size / 2**30
    return f"{gibibytes:,.0f} GiB" if gibibytes >= 100 else f"{gibibytes:.3g} GiB"
