"""`bsur fit` and `bsur fit-summary`: from files to a folder of results."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

import bsur
from bsur._arguments import probability
from bsur._cli.inputs import Inputs
from bsur._cli.markers import with_map
from bsur._cli.options import run_options, value_of
from bsur._cli.ownership import check_folder
from bsur._cli.priors import prior_names, priors
from bsur._cli.source import Holds, Source
from bsur._cli.status import Status, note
from bsur._cli.writing import Content, as_text, by_cell, write_results
from bsur._saving.archive import FIT_FILE
from bsur._tables.labels import are_positions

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
    "r_squared",
)
_TABLES = ("signals", "credible_sets", "selected", "hotspots", "coef_table", "diagnostics")
_OF_SAMPLES = ("random_effects", "imputed")
_FACTS = ("seed", "converged", "stop", "tolerance", "tune", "iterations")
_LEAST_PIP = 0.01  # Of a predictor in coef_table.csv.
# The responses come first, as their ids help to tell the layout of the others.
SAMPLE_FILES: dict[str, Holds] = {
    "y": "numbers",
    "x": "predictors",
    "covariates": "both",
    "weights": "numbers",
    "groups": "labels",
    "kinship": "matrix",
}


def run_fit(arguments: Namespace) -> Status:
    for option in ("markers", "meta-covariates"):
        if value_of(arguments, option) and not arguments.x:
            raise ValueError(f"--{option} describes the columns of --x, which is not given")
    inputs, formulas = _begin(arguments, *_OF_SAMPLES), arguments.formula
    from_markers = arguments.kinship == ["markers"]
    skipped = "kinship" if from_markers else None
    tables = inputs.samples({name: kind for name, kind in SAMPLE_FILES.items() if name != skipped})
    x, y, markers = tables.pop("x", None), tables.pop("y"), inputs.markers.get("x")
    if x is not None and arguments.markers:
        x, markers = with_map(x, inputs)
    if markers is not None:
        check_folder(arguments, ["markers.csv"])
    options = _model(arguments, inputs, pd.Index([]) if x is None else x.columns, y.columns)
    options |= tables
    if from_markers:
        options["kinship"] = "markers"
    formula = formulas[0] if formulas and len(formulas) == 1 else formulas
    fit = bsur.fit(
        x, y, formula=formula, missing_predictors=arguments.missing_predictors, **options
    )
    fit._markers = markers
    imputed = fit.impute()
    more = {"markers": markers, "imputed": by_cell(imputed, imputed.sd.to_numpy() != 0)}
    return _finish(arguments, fit, more | {"random_effects": _random_effects(fit)})


def run_fit_summary(arguments: Namespace) -> Status:
    inputs = _begin(arguments)
    cross = inputs.read(inputs.source("xy", "matrix", unit="predictor"))
    xx = _products(inputs, inputs.source("xx", "matrix", unit="predictor"), cross.index)
    yy = _products(inputs, inputs.source("yy", "matrix", unit="response"), cross.columns)
    means: dict[str, Any] = {
        keyword: inputs.read(inputs.source(option, "matrix", unit=unit, known=set(table.columns)))
        for keyword, option, unit, table in (
            ("x_mean", "x-mean", "predictor", xx),
            ("y_mean", "y-mean", "response", yy),
        )
        if getattr(arguments, keyword)
    }
    fit = bsur.fit_summary(
        xx,
        cross,
        yy,
        arguments.samples,
        centered=not arguments.uncentered,
        covariates=arguments.always,
        **means | _model(arguments, inputs, xx.columns, yy.columns),
    )
    return _finish(arguments, fit, {})


def _products(inputs: Inputs, source: Source, names: pd.Index) -> pd.DataFrame:
    """A square table. If it has no names, it takes those of --xy, or else numbered ones."""
    table = inputs.read(replace(source, known=set(names)))
    if are_positions(table.columns):
        named = len(names) == table.shape[1] and not are_positions(names)
        table.columns = names.rename(None) if named else pd.Index(source.numbered(table.shape[1]))
    return table


def _begin(arguments: Namespace, *more_tables: str) -> Inputs:
    """Refuses what can be refused before any file is read."""
    probability("--fdr", arguments.fdr)
    tables = (*_attributes(arguments), *_TABLES, *more_tables)
    check_folder(arguments, [*(f"{name}.csv" for name in tables), FIT_FILE])
    return Inputs(arguments)


def _attributes(arguments: Namespace) -> list[str]:
    selection, covariance = prior_names(arguments)
    names = [*_ATTRIBUTES]
    names += ["theta", "prior_pip"] * (selection == "meta")
    return names + ["network_coef"] * (covariance == "network")


def _model(
    arguments: Namespace, inputs: Inputs, predictors: pd.Index, responses: pd.Index
) -> dict[str, Any]:
    """The keywords that both kinds of fit take. It reads the last of the files."""
    options = priors(arguments, inputs, predictors, responses) | run_options(arguments)
    inputs.check_hints()
    if arguments.checkpoint:
        arguments.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    return options | {"restrictions": arguments.restrict}


def _finish(arguments: Namespace, fit: bsur.Fit, more: Mapping[str, pd.DataFrame | None]) -> Status:
    tables = {
        **{name: pd.DataFrame(getattr(fit, name)) for name in _attributes(arguments)},
        "signals": _with_members_as_text(fit.signals(arguments.fdr)),
        "credible_sets": _with_members_as_text(fit.credible_sets()),
        "selected": fit.selected(arguments.fdr).set_index("predictor"),
        "hotspots": fit.hotspots().set_index("predictor"),
        "coef_table": fit.coef_table(min_pip=_LEAST_PIP).set_index("kind"),
        "diagnostics": fit.diagnostics.worst(100),
        **more,
    }
    contents: dict[str, Content] = {
        f"{name}.csv": table for name, table in tables.items() if table is not None
    }
    contents[FIT_FILE] = fit.save
    facts = {name: getattr(fit, name) for name in _FACTS}
    write_results(arguments, contents, fit.summary(arguments.fdr), facts)
    if fit.stop == "cancelled":
        resume = "; to go on, repeat the command with --force" if arguments.checkpoint else ""
        note(f"interrupted: the results are those of the draws so far{resume}")
        return Status.INTERRUPTED
    if not fit.converged:
        note(
            "warning: the fit has not converged; see diagnostics.csv. Allow it a longer "
            "--max-time, without --draws."
        )
    return Status.DONE


def _with_members_as_text(sets: pd.DataFrame) -> pd.DataFrame:
    """Each member is marked, as some spreadsheets split the line at semicolons."""
    members = [";".join(map(as_text, names)) for names in sets["members"]]
    return sets.assign(members=members).set_index("predictor")


def _random_effects(fit: bsur.Fit) -> pd.DataFrame:
    rows = [
        (effect, level, response, mean)
        for effect, table in fit.random_effects.items()
        for level, means in zip(table.index, table.to_numpy(), strict=True)
        for response, mean in zip(table.columns, means, strict=True)
    ]
    return pd.DataFrame(rows, columns=["effect", "level", "response", "mean"]).set_index("effect")
