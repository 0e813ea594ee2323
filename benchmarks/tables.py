"""Markdown tables."""

import numpy as np


def rounded(value: float | None, digits: int = 3) -> str:
    """To this many significant digits, without an exponent. Blank for None."""
    if value is None:
        return ""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def markdown(rows: list[dict[str, object]]) -> str:
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
