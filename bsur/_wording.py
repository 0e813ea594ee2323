"""Values and counts as they appear in messages."""

import reprlib
from collections.abc import Sequence

import numpy as np

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 60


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
