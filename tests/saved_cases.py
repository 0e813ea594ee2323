"""Simulated fits that between them use every part of a saved file, and all that they give.

`python tests/saved_cases.py` writes the fixture of a new format. It never replaces one.
"""

import datetime as dt
import json
import warnings
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from wrapper_cases import short_fit

import bsur

FIXTURES = Path(__file__).parent / "data" / "saved"
ROWS = 40


def noise(seed, *shape):
    """From raw bits, whose stream NumPy keeps for good, as the fixtures need."""
    bits = np.random.PCG64(seed).random_raw((*shape, 4))
    return (bits % 1000).sum(axis=-1) / 500 - 4


IDS = pd.Index([f"mús{i}" for i in range(ROWS)], name="id")
NAMES = [7, "snp β", ("chr1", 20), dt.date(2020, 2, 29), 2.5, "遺伝子"]
X = pd.DataFrame(noise(1, ROWS, 6), IDS, pd.Index(NAMES, tupleize_cols=False))
X[2.5] = X["snp β"] + 0.01 * noise(2, ROWS)
DATA = pd.DataFrame(
    {
        "age": 40 + 5 * noise(3, ROWS),
        "dose level": np.exp(noise(4, ROWS) / 3),
        "site": np.resize(["north", "süd", "west"], ROWS),
        "diet": pd.Categorical(np.resize(["low", "high"], ROWS), ["low", "high"], ordered=True),
        "batch": np.arange(ROWS) // 14,
    },
    IDS,
)
WHOLE = pd.DataFrame(noise(5, ROWS, 3), IDS, ["hdl", "ldl", "größe"])
WHOLE["hdl"] += 3 * X["snp β"] + WHOLE["ldl"]
WHOLE["größe"] -= 2 * X[7]
Y = WHOLE.mask(noise(6, ROWS, 3) > 1.6)
Y.iloc[3] = np.nan
WEIGHTS = pd.Series(np.resize([1.0, 2.0, 0.5], ROWS), IDS).mask(IDS == "mús5", 0)
GROUPS = pd.DataFrame({"cage": np.arange(ROWS) % 4}, IDS)
GROUPS["day"] = pd.to_datetime("2021-03-01") + pd.to_timedelta(np.arange(ROWS) // 8, "D")
KINSHIP = pd.DataFrame(np.kron(np.eye(ROWS // 5), np.ones((5, 5))), IDS, IDS)
GAPPY = X.mask(noise(7, ROWS, 6) > 2)
META = pd.DataFrame({"score": noise(8, 6), "block": list("aabbab")}, X.columns)
NETWORK = np.array([[0, 1, 0.2], [1, 0, 0.5], [0.2, 0.5, 0]])
FORMULAS = {
    "hdl": "center(age) * site + bs(`dose level`, df=4) + C(batch, contr.sum)",
    "ldl": "center(age) + poly(`dose level`, 2) + diet",
    "größe": "0 + scale(age) + cr(np.log(`dose level`), df=3) + I(age > 40)",
}
OWN = {"hdl": DATA[["age", "site"]], "ldl": DATA[["diet", "age"]].assign(age=DATA["age"] ** 2)}
DAYS = pd.date_range("2021-03-26", periods=4, name="day", unit="us")
INDEXES = [
    pd.RangeIndex(10, 2, -2, name=("a", 1)),
    pd.Index([5, 3, 2**63, 1], np.uint64),
    pd.Index([0.1, np.inf, -1, 2], np.float32),
    pd.Index([4, 3, 2, 1], "Int16"),
    pd.Index(["1", "é", "$array", ""], name=3),
    pd.Index(list("abcd"), object),
    pd.Index(list("abcd"), "string"),
    pd.Index([1, "1", 1.5, (1, ("a", None))]),
    pd.Index([("a", 1), ("a", 2), ("b", 1), ("b", 2)], tupleize_cols=False),
    pd.Index([Decimal("1.10"), UUID(int=5), b"\xff", dt.time(3, 4)]),
    pd.Index([DAYS[0], pd.Period("2020Q1"), pd.Interval(0, 1), pd.Timedelta(5, "ns")]),
    pd.Index([True, np.inf, dt.datetime(2020, 1, 2, 3, tzinfo=dt.UTC), dt.timedelta(1, 2)]),
    pd.Index(DAYS.date),
    DAYS,
    DAYS.as_unit("s").tz_localize(ZoneInfo("Europe/Berlin")),
    DAYS.tz_localize("UTC"),
    DAYS.tz_localize(dt.timezone(dt.timedelta(hours=-3.5))),
    DAYS - DAYS[0],
    pd.period_range("2020-01", periods=4, freq="M"),
    pd.interval_range(0, 4, closed="left"),
    pd.CategoricalIndex(list("dcba"), list("edcba"), ordered=True),
    pd.MultiIndex.from_product([["x", "y"], DAYS[:2]], names=["arm", None]),
]


def summary_fit(**options):
    x, y = X.set_axis(list("abcdef"), axis=1), WHOLE
    x, y = x - x.mean(), y - y.mean()
    return bsur.fit_summary(x.T @ x, x.T @ y, y.T @ y, ROWS, covariates=["f"], **options)


RUN = {"chains": 2, "draws": 25, "tune": 30, "seed": 2**63 + 1, "cores": 1}
# By name: how to make the fit, the arguments that predict, and a restriction to test.
CASES = {
    "formulas": (
        lambda: short_fit(
            GAPPY,
            Y,
            DATA,
            formula=FORMULAS,
            restrictions="center(age)[hdl] = 2 * center(age)[ldl] + 0.1",
            weights=WEIGHTS,
            groups=GROUPS,
            kinship=KINSHIP,
            missing_predictors="mean",
            selection=bsur.MetaCovariates(META, theta_sd=1.0),
            covariance=bsur.Network({"near": NETWORK}, scale=[-1.0, 0.0]),
            **RUN,
        ),
        {"X": GAPPY[8:20], "covariates": DATA[8:20], "groups": GROUPS[8:20], "kinship": KINSHIP},
        "snp β[hdl] = 1",
    ),
    "categories": (
        lambda: short_fit(
            X,
            Y,
            OWN,
            kinship="markers",
            selection=bsur.MetaCovariates(META, hotspots=True, pi=(2.0, 2.0)),
            **RUN,
        ),
        {"X": X, "covariates": OWN, "kinship": KINSHIP},
        "age[hdl] = age[ldl]",
    ),
    "summary": (
        lambda: summary_fit(**RUN),
        {"X": X.iloc[:, :5].set_axis(list("abcde"), axis=1), "covariates": X["遺伝子"].rename("f")},
        "f[hdl] = 0",
    ),
    "no_predictors": (
        lambda: short_fit(None, Y["hdl"].to_numpy(), DATA["age"].to_numpy(), **RUN),
        {"X": None, "covariates": np.array([30.0, 50.0])},
        "intercept = 0",
    ),
}
TABLES = (
    *("pip", "coef", "coef_sd", "intercept", "covariate_coef", "edge_prob", "covariance"),
    *("partial_corr", "hyper", "r_squared"),
)
SCALARS = ("system_r_squared", "converged", "stop", "tolerance", "iterations", "tune", "seed")


def results(name, fit):
    """Every table that a fit gives without its X, by name."""
    _, new, restriction = CASES[name]
    tables = [*TABLES]
    if name != "summary":
        tables += ["fitted", "residuals"]
    if name in ("formulas", "categories"):
        tables += ["theta", "prior_pip"]
    if name == "formulas":
        tables += ["network_coef"]
    found = {table: getattr(fit, table) for table in tables}
    for method in ("coef_table", "signals", "credible_sets", "selected", "hotspots"):
        found[method] = getattr(fit, method)()
    for table in ("pip", "edge_prob", "traces"):
        found[f"diagnostics {table}"] = getattr(fit.diagnostics, table)
    found |= {f"random {effect}": table for effect, table in fit.random_effects.items()}
    prediction = fit.predict(**new, interval=0.9)
    responses = prediction.mean.round()
    found |= {
        "scalars": pd.DataFrame({scalar: [getattr(fit, scalar)] for scalar in SCALARS}),
        "test": fit.test(restriction),
        "predict": fit.predict(**new),
        "predict sd": prediction.sd,
        "log_likelihood": fit.log_likelihood(**new, Y=responses, draws=5),
    }
    return {key: pd.DataFrame(table) for key, table in found.items()}


def plain(table):
    """A table as JSON: its row labels, and its columns of numbers or text."""
    columns = {
        str(name): column.tolist() if column.dtype.kind in "biuf" else [*map(str, column)]
        for name, column in table.items()
    }
    return {"rows": [*map(str, table.index)], "columns": columns}


if __name__ == "__main__":
    from bsur._saving.archive import FORMAT, write

    warnings.simplefilter("ignore", bsur.ConvergenceWarning)
    (folder := FIXTURES / f"format{FORMAT}").mkdir(parents=True)
    write(folder / "labels.bsur", {"labels": INDEXES})
    for name, (make, _, _) in CASES.items():
        (fit := make()).save(folder / f"{name}.bsur")
        expected = {key: plain(table) for key, table in results(name, fit).items()}
        (folder / f"{name}.json").write_text(json.dumps(expected) + "\n")
