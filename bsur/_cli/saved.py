"""`bsur predict` and `bsur report`, which start from the results of `bsur fit`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bsur
from bsur._arguments import optional, share
from bsur._cli.fit import SAMPLE_FILES
from bsur._cli.inputs import Inputs
from bsur._cli.markers import has_alleles, read_map, recounted
from bsur._cli.source import Holds, naming
from bsur._cli.status import Status, note
from bsur._cli.writing import as_given, by_cell, check_file, write_file

_NEW_SAMPLES: dict[str, Holds] = {
    "given" if option == "y" else option: holds for option, holds in SAMPLE_FILES.items()
}


def run_predict(arguments: Namespace) -> Status:
    optional(share, "--interval", arguments.interval)
    check_file(arguments.out, arguments.force)
    path = _fit_file(arguments.fit)
    fit = bsur.load(path, trusted=arguments.trusted)
    record, markers = _companions(path, fit)
    if arguments.kinship == ["markers"]:  # That is the default for a fit whose kinship was.
        arguments.kinship = None
    from_markers = record.get("options", {}).get("kinship") == ["markers"]
    if from_markers and not arguments.kinship and not arguments.fitted_x:
        raise ValueError(
            "the fit's kinship came from its markers, which it does not hold: pass the --x of the "
            "fit as --fitted-x"
        )
    if not any(getattr(arguments, option) for option in _NEW_SAMPLES):
        raise ValueError("there are no new samples: pass --x, --covariates or --given")
    if arguments.fitted_x:
        inputs = Inputs(arguments)
        fitted = inputs.samples({"fitted-x": "predictors"})["fitted-x"]
        fitted = _as_fitted(fitted, inputs.markers.get("fitted-x"), markers)
        fit = bsur.load(path, X=fitted, trusted=arguments.trusted)

    inputs = Inputs(arguments, record.get("categorical", ()))
    tables = inputs.samples(_NEW_SAMPLES)
    x = _as_fitted(tables.pop("x"), inputs.markers.get("x"), markers) if arguments.x else None
    found = fit.predict(x, interval=arguments.interval, **tables)
    if isinstance(found, bsur.Prediction):
        found = by_cell(found, np.ones(found.mean.shape, bool))
    write_file(arguments.out, found.rename_axis("sample"), arguments.force)
    return Status.DONE


def run_report(arguments: Namespace) -> Status:
    check_file(arguments.out, arguments.force)
    path = _fit_file(arguments.fit)
    fit = bsur.load(path)
    if arguments.markers:
        markers = read_map(Inputs(arguments), fit.pip.index)
    else:
        markers = _companions(path, fit)[1]
    if markers is not None and markers.reindex(columns=["position"]).isna().all(axis=None):
        markers = None
    write_file(arguments.out, lambda file: fit.report(file, markers=markers), arguments.force)
    return Status.DONE


def _fit_file(path: Path) -> Path:
    file = path / "fit.bsur" if path.is_dir() else path
    if not file.exists():
        raise ValueError(f"there is no {file}: --fit takes the --out of bsur fit, or its fit.bsur")
    return file


def _companions(path: Path, fit: bsur.Fit) -> tuple[dict[str, Any], pd.DataFrame | None]:
    """The record and the markers that were written beside this fit, if they still are."""
    record, markers = {}, None
    if (file := path.with_name("run.json")).exists():
        with naming(file):
            record = json.loads(file.read_text(encoding="utf-8"))
    if not isinstance(record, dict) or record.get("seed") != fit.seed:
        return {}, None
    if (file := path.with_name("markers.csv")).exists():
        with naming(file):
            table = pd.read_csv(file, dtype=str, keep_default_na=False).map(as_given)
            markers = table.set_index(table.columns[0]).replace("", None)
            if "position" in markers:
                markers["position"] = pd.to_numeric(markers["position"])
    return record, markers


def _as_fitted(
    x: pd.DataFrame, ours: pd.DataFrame | None, fitted: pd.DataFrame | None
) -> pd.DataFrame:
    """PLINK counts the rarer allele, which may be another one in other samples."""
    if ours is None or not has_alleles(ours):
        return x
    if fitted is None or not has_alleles(fitted):
        note("warning: no markers.csv beside the fit says which alleles it counted")
        return x
    return recounted(x, ours, fitted, "the fit")
