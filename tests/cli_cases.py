"""Shorthands for the tests of the command line."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from wrapper_cases import SHORT, study

from bsur._cli import main
from bsur._cli.reading import read_table
from bsur._cli.source import Source

X, Y, X0 = study()
RUN = ["--out=out", *(f"--{name}={value}" for name, value in SHORT.items())]
FIT = ["fit", "--x=X.csv", "--y=Y.csv", *RUN]


def load(name, holds="numbers", **details):
    return read_table(Source("y", Path(name), holds, **details)).table


def read(text, holds="numbers", name="table.csv", **details):
    Path(name).write_bytes(text.encode())
    return load(name, holds, **details)


def run(command, *more):
    return main([*shlex.split(command), *more])


def result(name, folder="out"):
    return pd.read_csv(f"{folder}/{name}.csv", index_col=0)


def assert_written(fit, *more):
    for name in (
        "pip",
        "coef",
        "coef_sd",
        "edge_prob",
        "covariance",
        "partial_corr",
        "hyper",
        *more,
    ):
        pd.testing.assert_frame_equal(
            result(name), getattr(fit, name), atol=1e-6, check_names=False
        )


def write_bed(name, table, first="A", second="G"):
    """The table's counts are of the first allele."""
    count = table.shape[1]
    properties = {
        "iid": table.index.tolist(),
        "sid": table.columns.tolist(),
        "chromosome": [str(1 + 2 * j // count) for j in range(count)],
        "bp_position": [100 * (j + 1) for j in range(count)],
        "allele_1": np.broadcast_to(first, count),
        "allele_2": np.broadcast_to(second, count),
    }
    pytest.importorskip("bed_reader").to_bed(name, table.to_numpy(float).copy(), properties)


def write_study():
    for name, table in (("X", X), ("Y", Y), ("X0", X0)):
        table.to_csv(f"{name}.csv")
