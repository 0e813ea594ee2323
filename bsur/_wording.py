"""Values and counts as they appear in messages, and warnings that point at the caller."""

import inspect
import reprlib
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 60
_COLLECTED: ContextVar[list[Warning] | None] = ContextVar("collected", default=None)


def shown(value: object) -> str:
    """A short text for a value in a message."""
    if isinstance(value, str):
        return repr(str(value[:80]))
    return str(value) if isinstance(value, np.generic) else _SHORT.repr(value)


def some(values: Sequence[object], limit: int = 3) -> str:
    """The first few values, for a message."""
    more = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(map(shown, values[:limit])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def collected_warnings() -> Iterator[list[Warning]]:
    """Holds back what `warn` says in this thread alone, as `catch_warnings` cannot."""
    collected: list[Warning] = []
    token = _COLLECTED.set(collected)
    try:
        yield collected
    finally:
        _COLLECTED.reset(token)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the first line outside this package."""
    if (collected := _COLLECTED.get()) is not None:
        collected.append(category(message))
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "bsur":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, level)
