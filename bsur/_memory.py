"""Refuses at once what this machine cannot hold."""

from bsur._native import core


def require_memory(what: str, needed: float, limit: float | None = None, advice: str = "") -> None:
    """In bytes. A limit of None is what the machine has."""
    limit = core.available_memory() if limit is None else limit
    if needed > limit > 0:
        raise MemoryError(
            f"{what} needs {_amount(needed)} of memory, but the limit is {_amount(limit)}{advice}"
        )


def _amount(size: float) -> str:
    gibibytes = size / 2**30
    return f"{gibibytes:,.0f} GiB" if gibibytes >= 100 else f"{gibibytes:.3g} GiB"
