"""`bsur fit`: from CSV files to a folder of results."""

import json
from argparse import Namespace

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
_FILES = [f"{name}.csv" for name in (*_ATTRIBUTES, "selected", "hotspots", "diagnostics")]
_FILES += ["summary.txt", "run.json"]


def run_fit(arguments: Namespace) -> Status:
    probability("--fdr", arguments.fdr)
    check_folder(arguments.out, _FILES, arguments.force)
    hints = Hints(arguments.id_column, arguments.data_column, arguments.decimal)
    selection = _selection(arguments, hints)
    X, Y, covariates = _read_tables(arguments, hints)
    assert Y is not None
    fit = bsur.fit(
        X,
        Y,
        covariates,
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


def _read_tables(arguments: Namespace, hints: Hints) -> list[pd.DataFrame | None]:
    tables: list[pd.DataFrame | None] = []
    for path in (arguments.x, arguments.y, arguments.covariates):
        table = None if path is None else read_samples(path, hints)
        if table is not None:
            ids = table.index.name
            source = "no ids" if ids is None else f"ids in {repr(ids) if ids else 'column 1'}"
            sizes = f"{counted(len(table), 'sample')}, {counted(table.shape[1], 'column')}"
            note(f"read {path}: {sizes}, {source}")
        tables.append(table)
    found = {table.index.name for table in tables if table is not None}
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
        fit.selected(arguments.fdr).set_index("predictor"),
        fit.hotspots().set_index("predictor"),
        fit.diagnostics.worst(100),
        fit.summary(arguments.fdr) + "\n",
        json.dumps(record, indent=2, default=str) + "\n",
    ]
    return dict(zip(_FILES, contents, strict=True))
