"""Shorthands for the tests of the command line."""

from pathlib import Path

from bsur._cli.reading import read_table
from bsur._cli.source import Source


def load(name, holds="numbers", **details):
    return read_table(Source("y", Path(name), holds, **details)).table


def read(text, holds="numbers", name="table.csv", **details):
    Path(name).write_bytes(text.encode())
    return load(name, holds, **details)
