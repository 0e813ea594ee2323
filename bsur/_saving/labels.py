"""Sequences of labels, with their type and name, as JSON values and plain arrays."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from bsur._saving.values import decode_value, decode_zone, encode_value, encode_zone, period_unit

# What the format calls the types of listed labels, by what pandas calls them.
_TYPES = {"object": "mixed", "str": "text", "string": "nullable text", "boolean": "nullable bool"}
_TYPES |= {
    f"{kind}{bits}": f"nullable {kind.lower()}{bits}"
    for kind, widths in (("Int", (8, 16, 32, 64)), ("UInt", (8, 16, 32, 64)), ("Float", (32, 64)))
    for bits in widths
}
_DTYPES = {ours: theirs for theirs, ours in _TYPES.items()}


def encode_labels(labels: pd.Index) -> dict[str, Any]:
    """The result may hold arrays and further labels."""
    return {"name": encode_value(labels.name)} | _content(labels)


def decode_labels(encoded: dict[str, Any]) -> pd.Index:
    labels = _labels(encoded)
    if not isinstance(labels, pd.MultiIndex):
        labels.name = decode_value(encoded["name"])
    return labels


def _content(labels: pd.Index) -> dict[str, Any]:
    match labels:
        case pd.RangeIndex():
            return {"kind": "range", "range": [labels.start, labels.stop, labels.step]}
        case pd.MultiIndex():
            return {"kind": "levels", "levels": list(labels.levels), "codes": list(labels.codes)}
        case pd.CategoricalIndex():
            return {
                "kind": "categories",
                "categories": labels.categories,
                "codes": labels.codes,
                "ordered": bool(labels.ordered),
            }
        case pd.IntervalIndex():
            ends = {"left": labels.left, "right": labels.right}
            return {"kind": "intervals", "closed": labels.closed} | ends
        case pd.PeriodIndex():
            ordinals = labels.astype(np.int64).to_numpy()
            return {"kind": "periods", "ordinals": ordinals, "unit": period_unit(labels)}
        case pd.DatetimeIndex() | pd.TimedeltaIndex():
            zone = encode_zone(getattr(labels, "tz", None))
            times = labels.to_numpy(None if zone is None else f"datetime64[{labels.unit}]")  # UTC.
            return {"kind": "times", "values": times, "zone": zone, "step": labels.freqstr}
    if isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "biuf":
        return {"kind": "numbers", "values": labels.to_numpy()}
    values = [encode_value(value) for value in labels.tolist()]
    return {"kind": "list", "type": _TYPES.get(str(labels.dtype)), "values": values}


def _labels(encoded: dict[str, Any]) -> pd.Index:
    match encoded["kind"]:
        case "range":
            return pd.RangeIndex(*encoded["range"])
        case "levels":
            levels = encoded["levels"]
            return pd.MultiIndex(levels, encoded["codes"], names=[level.name for level in levels])
        case "categories":
            dtype = pd.CategoricalDtype(encoded["categories"], encoded["ordered"])
            return pd.CategoricalIndex(pd.Categorical.from_codes(encoded["codes"], dtype=dtype))
        case "intervals":
            ends = encoded["left"], encoded["right"]
            return pd.IntervalIndex.from_arrays(*ends, closed=encoded["closed"])
        case "periods":
            return pd.PeriodIndex.from_ordinals(encoded["ordinals"], freq=encoded["unit"])
        case "times":
            return _times(encoded)
        case "numbers":
            numbers: pd.Index = pd.Index(encoded["values"])
            return numbers
        case "list":
            values = [decode_value(value) for value in encoded["values"]]
            listed = encoded["type"] and _DTYPES[encoded["type"]]
            return pd.Index(values, dtype=listed, tupleize_cols=False)
    raise ValueError(f"unknown kind of labels, {encoded['kind']!r}")


def _times(encoded: dict[str, Any]) -> pd.Index:
    times: Any = pd.Index(encoded["values"])
    if encoded["zone"] is not None:
        times = times.tz_localize("UTC").tz_convert(decode_zone(encoded["zone"]))
    with suppress(ValueError):  # The step is a hint, in words that pandas may come to change.
        times.freq = encoded["step"]
    labels: pd.Index = times
    return labels
