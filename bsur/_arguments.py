"""Checks the types of scalar arguments. The core checks their ranges."""

import secrets
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import TypeVar

import numpy as np

from bsur._wording import shown

T = TypeVar("T")


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {shown(value)}")


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def integer(name: str, value: object, fits: range = range(-(2**31), 2**31)) -> int:
    """A whole number that the core's type for it can hold."""
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise wrong_type(name, "a whole number", value)
    if int(value) not in fits:
        limit = f"at least {max(fits.start, 0)}" if int(value) < 0 else f"below {fits.stop}"
        raise ValueError(f"{name} must be {limit}, not {shown(value)}")
    return int(value)


def seed_number(name: str, value: object) -> int:
    return integer(name, value, range(2**64))


def given_or_new_seed(value: object) -> int:
    return secrets.randbits(32) if value is None else seed_number("seed", value)


def number(name: str, value: object) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise wrong_type(name, "a number", value)
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large") from None


def probability(name: str, value: object) -> float:
    result = number(name, value)
    if not 0 <= result <= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {result}")
    return result


def share(name: str, value: object) -> float:
    result = number(name, value)
    if not 0 < result < 1:
        raise ValueError(f"{name} must be above 0 and below 1, not {result}")
    return result


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def pair(name: str, value: object) -> tuple[float, float]:
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(items, tuple | list) or len(items) != 2:
        raise wrong_type(name, "a pair of numbers", value)
    return number(f"{name}[0]", items[0]), number(f"{name}[1]", items[1])


def choice(name: str, value: object, options: Collection[str]) -> str:
    expected = "one of " + ", ".join(map(repr, options))
    if not isinstance(value, str):
        raise wrong_type(name, expected, value)
    if value not in options:
        raise ValueError(f"{name} must be {expected}, not {shown(value)}")
    return value


def optional(check: Callable[[str, object], T], name: str, value: object) -> T | None:
    return None if value is None else check(name, value)
