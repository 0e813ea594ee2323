"""A small study and a short run, for the tests of the Python side."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import bsur

SHORT = {"chains": 2, "draws": 60, "tune": 30, "seed": 1, "cores": 1}
# Makes a subprocess import the package under test, whatever folder it starts in.
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(bsur.__file__).parents[1])}


def study(samples=60, seed=0):
    """X, Y and covariates with sample ids. snp1 acts on hdl and ldl, whose residuals correlate."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"m{i}" for i in range(samples)], name="id")
    X = pd.DataFrame(rng.integers(0, 3, (samples, 8)).astype(float), ids).add_prefix("snp")
    covariates = pd.DataFrame({"age": rng.uniform(20, 60, samples).round(1)}, ids)
    Y = pd.DataFrame(rng.normal(size=(samples, 3)), ids, ["hdl", "ldl", "bmi"])
    Y["ldl"] += 2 * Y["hdl"] - 4 * X["snp1"]
    Y["hdl"] += 2 * X["snp1"] + 0.1 * covariates["age"]
    return X, Y.round(4), covariates


def short_fit(*data, **options):
    return bsur.fit(*data, **SHORT | options)


def assert_same_fit(first, second):
    for name in ("pip", "coef", "intercept", "edge_prob"):
        np.testing.assert_allclose(getattr(first, name), getattr(second, name), atol=1e-6)
