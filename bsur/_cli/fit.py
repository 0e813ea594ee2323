"""`bsur fit`: from CSV files to a folder of results."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

import bsur
from bsur._arguments import probability
from bsur._cli.reading import Hints, read_edges, read_samples
from bsur._cli.status import Status, note
from bsur._cli.writing import check_folder, write_folder
from bsur._priors import SelectionPrior
from bsur._wording import counted, some

_ATTRIBUTES = (
    "pip",
    "coef",
    "coef_sd",
    "intercept",
    "covariate_coef",
    "edge_prob",
    "covariance",
    "partial_corr",
    "hyper",
)
_TABLES = ("signals", "credible_sets", "selected", "hotspots", "coef_table", "r_squared")
_FILES = [f"{name}.csv" for name in (*_ATTRIBUTES, *_TABLES, "random_effects", "imputed")]
_FILES += ["diagnostics.csv", "summary.txt", "run.json"]
_LEAST_PIP = 0.01  # Of a predictor in coef_table.csv.
_INPUTS: dict[str, Literal["numbers", "labels", "both"]] = {
    "x": "numbers",
    "y": "numbers",
    "covariates": "both",
    "weights": "numbers",
    "groups": "labels",
    "kinship": "numbers",
}


def run_fit(arguments: Namespace) -> Status:
    probability("--fdr", arguments.fdr)
    check_folder(arguments.out, _FILES, arguments.force)
    hints = Hints(
        arguments.id_column, arguments.data_column, arguments.decimal, arguments.categorical
    )
    selection = _selection(arguments, hints)
    tables, formulas = _read_tables(arguments, hints), arguments.formula
    fit = bsur.fit(
        tables.get("x"),
        tables["y"],
        tables.get("covariates"),
        formula=formulas[0] if formulas and len(formulas) == 1 else formulas,
        restrictions=arguments.restrict,
        weights=tables.get("weights"),
        groups=tables.get("groups"),
        kinship=tables.get("kinship", arguments.kinship),
        missing_predictors=arguments.missing_predictors,
        selection=selection,
        covariance=arguments.covariance,
        standardize=not arguments.no_standardize,
        chains=arguments.chains,
        draws=arguments.draws,
        tune=arguments.tune,
        seed=arguments.seed,
        cores=arguments.cores,
        progress=arguments.progress,
        align=arguments.align,
        tolerance=arguments.tolerance,
        max_time=arguments.max_time,
        memory_limit=arguments.memory_limit,
    )
    write_folder(arguments.out, _results(fit, arguments), arguments.force)
    print(fit.summary(arguments.fdr))
    note(f"wrote the results to {arguments.out}")
    if not fit.converged:
        note(
            "warning: the fit has not converged; see diagnostics.csv. Allow it a longer "
            "--max-time, without --draws."
        )
    return Status.INTERRUPTED if fit.stop == "cancelled" else Status.DONE


def _read_tables(arguments: Namespace, hints: Hints) -> dict[str, pd.DataFrame]:
    tables = {}
    for option, holds in _INPUTS.items():
        if isinstance(path := getattr(arguments, option), Path):
            table = tables[option] = read_samples(path, hints, holds)
            ids = table.index.name
            source = "no ids" if ids is None else f"ids in {repr(ids) if ids else 'column 1'}"
            sizes = f"{counted(len(table), 'sample')}, {counted(table.shape[1], 'column')}"
            words = table.select_dtypes("category").columns.tolist() if holds == "both" else []
            note(f"read {path}: {sizes}, {source}" + f"; categorical: {some(words)}" * bool(words))
    if unused := [name for name in hints.categorical if name not in tables.get("covariates", ())]:
        raise ValueError(f"--covariates has no column {some(unused)}, which --categorical names")
    found = {table.index.name for table in tables.values()}
    if unused := [name for name in hints.id_columns if name not in found]:
        raise ValueError(f"no file has the --id-column {some(unused)}")
    return tables


def _selection(arguments: Namespace, hints: Hints) -> SelectionPrior:
    implied = "mrf" if arguments.mrf else "hotspot" if arguments.prob is None else "bernoulli"
    name = arguments.selection or implied
    for option, value, prior, required in (
        ("--prob", arguments.prob, "bernoulli", True),
        ("--mrf", arguments.mrf, "mrf", True),
        ("--mrf-d", arguments.mrf_d, "mrf", False),
        ("--mrf-e", arguments.mrf_e, "mrf", False),
    ):
        if value is not None and name != prior:
            raise ValueError(f"{option} belongs to the {prior} prior, not the {name} prior")
        if value is None and name == prior and required:
            raise ValueError(f"--selection {prior} needs {option}")
    if name == "mrf":
        return bsur.MRF(read_edges(arguments.mrf, hints), arguments.mrf_d, arguments.mrf_e)
    if name == "bernoulli":
        return bsur.Bernoulli(arguments.prob)
    return bsur.Hotspot() if name == "hotspot" else bsur.BetaBernoulli()


def _results(fit: bsur.Fit, arguments: Namespace) -> dict[str, pd.DataFrame | str]:
    """The content of each of the files."""
    record = {
        "version": bsur.__version__,
        "vector_level": bsur.vector_level,
        "seed": fit.seed,
        "converged": fit.converged,
        "stop": fit.stop,
        "tolerance": fit.tolerance,
        "tune": fit.tune,
        "iterations": fit.iterations,
        "options": {name: value for name, value in vars(arguments).items() if name != "run"},
    }
    contents: list[pd.DataFrame | str] = [
        *(pd.DataFrame(getattr(fit, name)) for name in _ATTRIBUTES),
        _with_members_as_text(fit.signals(arguments.fdr)),
        _with_members_as_text(fit.credible_sets()),
        fit.selected(arguments.fdr).set_index("predictor"),
        fit.hotspots().set_index("predictor"),
        fit.coef_table(min_pip=_LEAST_PIP).set_index("kind"),
        fit.r_squared.to_frame(),
        _random_effects(fit),
        _imputed(fit),
        fit.diagnostics.worst(100),
        fit.summary(arguments.fdr) + "\n",
        json.dumps(record, indent=2, default=str) + "\n",
    ]
    return dict(zip(_FILES, contents, strict=True))


def _with_members_as_text(sets: pd.DataFrame) -> pd.DataFrame:
    members = [";".join(map(str, names)) for names in sets["members"]]
    return sets.assign(members=members).set_index("predictor")


def _random_effects(fit: bsur.Fit) -> pd.DataFrame:
    rows = [
        (effect, level, response, mean)
        for effect, table in fit.random_effects.items()
        for level, means in zip(table.index, table.to_numpy(), strict=True)
        for response, mean in zip(table.columns, means, strict=True)
    ]
    return pd.DataFrame(rows, columns=["effect", "level", "response", "mean"]).set_index("effect")


def _imputed(fit: bsur.Fit) -> pd.DataFrame:
    """A row per missing response."""
    imputed = fit.impute()
    rows, columns = np.nonzero(imputed.sd.to_numpy() != 0)
    values = {name: table.to_numpy()[rows, columns] for name, table in vars(imputed).items()}
    samples = imputed.mean.index[rows].rename("sample")
    return pd.DataFrame({"response": imputed.mean.columns[columns]} | values, samples)
