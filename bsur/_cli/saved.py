"""`bsur predict` and `bsur report`, which start from the results of `bsur fit`."""

from argparse import Namespace
from collections.abc import Hashable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

import bsur
from bsur._arguments import optional, share
from bsur._cli.fit import SAMPLE_FILES
from bsur._cli.inputs import Inputs
from bsur._cli.labels import as_label
from bsur._cli.markers import has_alleles, read_map, recounted
from bsur._cli.ownership import check_file
from bsur._cli.source import Holds, Source, format_suffix
from bsur._cli.status import Status, note
from bsur._cli.writing import by_cell, write_file
from bsur._data.samples import Coding
from bsur._report.page import require_page_name
from bsur._saving.archive import fit_file
from bsur._saving.formulas import SavedFormula
from bsur._tables.categories import Indicators
from bsur._wording import shown, some

_NEW_SAMPLES: dict[str, Holds] = {
    "given" if option == "y" else option: holds for option, holds in SAMPLE_FILES.items()
}


def run_predict(arguments: Namespace) -> Status:
    optional(share, "--interval", arguments.interval)
    if format_suffix(arguments.out) not in ("", ".csv", ".tsv", ".txt"):
        raise ValueError(f"--out is written as text: end {arguments.out} in .csv or .tsv")
    check_file(arguments)
    path = _fit_file(arguments.fit)
    fit = bsur.load(path, trusted=arguments.trusted)
    coding = fit._coding
    if arguments.kinship == ["markers"]:  # That is the default for a fit whose kinship was.
        arguments.kinship = None
    if (
        coding.kinship
        and coding.kinship.from_markers
        and not (arguments.kinship or arguments.fitted_x)
    ):
        raise ValueError(
            "the fit's kinship came from its markers, which it does not hold: pass the --x of the "
            "fit as --fitted-x"
        )
    if not any(getattr(arguments, option) for option in _NEW_SAMPLES):
        raise ValueError("there are no new samples: pass --x, --covariates or --given")

    levels = _covariate_levels(coding)
    predictors = coding.labels.predictors
    variables = [name for design in coding.equations.designs for name in design.coder.variables]
    needed = dict.fromkeys(("x", "fitted-x"), predictors.tolist()) | {"covariates": variables}
    inputs = Inputs(arguments, levels, needed)
    markers = read_map(inputs, predictors) if arguments.markers else fit._markers
    tables = inputs.samples(_NEW_SAMPLES)
    if arguments.fitted_x:
        tables["fitted-x"] = inputs.read(inputs.source("fitted-x", "predictors"))
    for option, table in tables.items():
        if option in ("x", "fitted-x", "given"):
            names = coding.labels.responses if option == "given" else predictors
            if not arguments.same_alleles:
                table = _as_counted(table, inputs.markers.get(option), markers)
            tables[option] = _as_named(table, inputs.source(option, "numbers"), names)
    groups = dict(zip(map(str, coding.groups.columns), coding.groups.levels, strict=True))
    for option, known in (("covariates", levels), ("groups", groups)):
        if option in tables:
            _relabel(tables[option], known)
    for name, column in tables["groups"].items() if "groups" in tables else ():
        if new := sorted(set(column.dropna()) - set(groups.get(str(name), column)), key=str):
            note(f"{shown(name)} has levels that are new to the fit: {some(new)}")
    if arguments.fitted_x:
        fit = bsur.load(path, X=tables.pop("fitted-x"), trusted=arguments.trusted)
    found = fit.predict(tables.pop("x", None), interval=arguments.interval, **tables)
    if isinstance(found, bsur.Prediction):
        found = by_cell(found, np.ones(found.mean.shape, bool))
    write_file(arguments, found.rename_axis("sample"))
    return Status.DONE


def run_report(arguments: Namespace) -> Status:
    require_page_name(arguments.out)
    check_file(arguments)
    fit = bsur.load(_fit_file(arguments.fit))
    markers = fit._markers
    if arguments.markers:
        markers = read_map(Inputs(arguments), fit.pip.index)
    if markers is not None and markers.reindex(columns=["position"]).isna().all(axis=None):
        markers = None
    write_file(arguments, lambda file: fit.report(file, markers=markers))
    return Status.DONE


def _fit_file(path: Path) -> Path:
    file = fit_file(path)
    if not file.exists():
        raise ValueError(f"there is no {file}: --fit takes the --out of bsur fit, or its fit.bsur")
    return file


def _covariate_levels(coding: Coding) -> dict[str, pd.Index]:
    """Of the categorical variables, which may look like numbers in a file."""
    levels: dict[Hashable, pd.Index] = {}
    for coder in (design.coder for design in coding.equations.designs):
        if isinstance(coder, Indicators):
            levels |= coder.levels
        elif isinstance(coder, SavedFormula):
            words = coder.rows.select_dtypes(exclude=["number", "bool"])
            levels |= {name: pd.Index(column.unique()) for name, column in words.items()}
    return {str(name): found for name, found in levels.items()}


def _relabel(table: pd.DataFrame, levels: Mapping[str, pd.Index]) -> None:
    """A file's labels are text, but a fit that was saved from Python may know them as numbers."""
    for name in table.select_dtypes("category").columns.intersection(list(levels)):
        known = {as_label(level): level for level in levels[name]}
        table[name] = table[name].cat.rename_categories(known)


def _as_named(table: pd.DataFrame, source: Source, names: pd.Index) -> pd.DataFrame:
    """Columns that have no names, where the fit's have, are matched by position."""
    if source.is_unnamed(table) and not table.columns.isin(names).any():
        return table.set_axis(pd.RangeIndex(table.shape[1]), axis=1)
    return table


def _as_counted(
    x: pd.DataFrame, ours: pd.DataFrame | None, fitted: pd.DataFrame | None
) -> pd.DataFrame:
    """PLINK counts the rarer allele, which may be another one in other samples."""
    if ours is None or not has_alleles(ours):
        return x
    if (
        fitted is None
        or not has_alleles(fitted)
        or (fitted["allele"].isna() & ours["allele"].reindex(fitted.index).notna()).any()
    ):
        raise ValueError(
            "the fit does not say which allele it counted of every marker, and PLINK files differ "
            "in that: pass the .bim of the fitted genotypes as --markers, or --same-alleles if "
            "the new ones count the same"
        )
    return recounted(x, ours, fitted, "the fit")
