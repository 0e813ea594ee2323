"""Single labels as JSON. What JSON lacks becomes an object with one key, which names its type."""

import datetime as dt
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from bsur._wording import shown


def encode_value(value: object) -> Any:
    if value is pd.NA or value is pd.NaT:
        return {"missing": "value" if value is pd.NA else "time"}
    match value:
        case None | str() | int():
            return value
        case float() | np.floating():
            return float(value) if math.isfinite(value) else {"float": str(value)}
        case np.datetime64():
            return encode_value(pd.Timestamp(value))
        case np.timedelta64():
            return encode_value(pd.Timedelta(value))
        case np.bool_() | np.integer():
            return encode_value(value.item())
        case tuple():
            return {"tuple": [encode_value(item) for item in value]}
        case bytes():
            return {"bytes": value.hex()}
        case Decimal():
            return {"decimal": str(value)}
        case UUID():
            return {"uuid": str(value)}
        case dt.datetime():
            kind = "timestamp" if isinstance(value, pd.Timestamp) else "datetime"
            return {kind: [value.isoformat(), encode_zone(value.tzinfo)]}
        case dt.date():
            return {"date": value.isoformat()}
        case dt.time():
            return {"time": value.isoformat()}
        case pd.Timedelta():
            return {"duration": [int(value.to_timedelta64().astype(np.int64)), value.unit]}
        case dt.timedelta():
            return {"timedelta": [value.days, value.seconds, value.microseconds]}
        case pd.Period():
            return {"period": [value.ordinal, period_unit(value)]}
        case pd.Interval():
            return {"interval": [encode_value(value.left), encode_value(value.right), value.closed]}
    raise TypeError(
        f"cannot save the label {shown(value)}, of the type {type(value).__name__}: fit with text, "
        "numbers, dates or tuples of them as labels"
    )


def decode_value(encoded: Any) -> Any:
    if not isinstance(encoded, dict):
        return encoded
    ((kind, content),) = encoded.items()
    return _DECODERS[kind](content)


def period_unit(periods: pd.Period | pd.PeriodIndex) -> str:
    """Such as "M" or "Q-DEC"."""
    return str(periods.freqstr)


def encode_zone(zone: dt.tzinfo | None) -> str | float | None:
    """An IANA name, or else the seconds east of UTC, which are 0 if they vary."""
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo or pytz.
        return str(name)
    return (zone.utcoffset(None) or dt.timedelta()).total_seconds()


def decode_zone(zone: str | float) -> dt.tzinfo:
    return ZoneInfo(zone) if isinstance(zone, str) else dt.timezone(dt.timedelta(seconds=zone))


def _in_zone(moment: dt.datetime, zone: str | float | None) -> dt.datetime:
    return moment.astimezone(decode_zone(zone)) if isinstance(zone, str) else moment


_DECODERS: dict[str, Callable[[Any], object]] = {
    "missing": {"value": pd.NA, "time": pd.NaT}.__getitem__,
    "float": float,
    "tuple": lambda items: tuple(map(decode_value, items)),
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "uuid": UUID,
    "timestamp": lambda parts: _in_zone(pd.Timestamp(parts[0]), parts[1]),
    "datetime": lambda parts: _in_zone(dt.datetime.fromisoformat(parts[0]), parts[1]),
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "duration": lambda parts: pd.Timedelta(np.timedelta64(*parts)),
    "timedelta": lambda parts: dt.timedelta(*parts),
    "period": lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
    "interval": lambda parts: pd.Interval(decode_value(parts[0]), decode_value(parts[1]), parts[2]),
}
