"""`bsur fit`: from files to a folder of results."""

from argparse import Namespace

import pandas as pd

import bsur
from bsur._arguments import probability
from bsur._cli.inputs import Inputs, categorical
from bsur._cli.markers import with_map
from bsur._cli.priors import covariance_prior, prior_names, selection_prior
from bsur._cli.source import Holds
from bsur._cli.status import Status, note
from bsur._cli.writing import Content, by_cell, check_folder, write_results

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
_OPTIONAL = ("theta", "prior_pip", "network_coef", "markers")
_FILES = [f"{name}.csv" for name in (*_ATTRIBUTES, *_TABLES, "random_effects", "imputed")]
_FILES += ["diagnostics.csv", *(f"{name}.csv" for name in _OPTIONAL), "fit.bsur"]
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
    probability("--fdr", arguments.fdr)
    selection_name, covariance_name = prior_names(arguments)
    if arguments.markers and not arguments.x:
        raise ValueError("--markers describes the columns of --x, which is not given")
    check_folder(arguments.out, _FILES, arguments.force)
    inputs, formulas = Inputs(arguments), arguments.formula
    from_markers = arguments.kinship == ["markers"]
    tables = inputs.samples(
        {
            name: holds
            for name, holds in SAMPLE_FILES.items()
            if name != "kinship" or not from_markers
        }
    )
    x, markers = tables.pop("x", None), inputs.markers.get("x")
    if x is not None and arguments.markers:
        x, markers = with_map(x, inputs)
    predictors = pd.Index([]) if x is None else x.columns
    selection = selection_prior(selection_name, arguments, inputs, predictors)
    covariance = covariance_prior(covariance_name, arguments, inputs, tables["y"].columns)
    inputs.check_hints()
    if arguments.checkpoint:
        arguments.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    fit = bsur.fit(
        x,
        tables["y"],
        tables.get("covariates"),
        formula=formulas[0] if formulas and len(formulas) == 1 else formulas,
        restrictions=arguments.restrict,
        weights=tables.get("weights"),
        groups=tables.get("groups"),
        kinship=tables.get("kinship", "markers" if from_markers else None),
        missing_predictors=arguments.missing_predictors,
        selection=selection,
        covariance=covariance,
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
        checkpoint=arguments.checkpoint,
    )
    facts = {
        name: getattr(fit, name)
        for name in ("seed", "converged", "stop", "tolerance", "tune", "iterations")
    }
    facts["categorical"] = categorical(tables.get("covariates"))
    optional = [
        *((fit.theta, fit.prior_pip) if selection_name == "meta" else (None, None)),
        fit.network_coef if covariance_name == "network" else None,
        markers,
    ]
    contents: list[Content] = [*_tables(fit, arguments.fdr), *optional, fit.save]
    files = dict(zip(_FILES, contents, strict=True))
    write_results(arguments, files, fit.summary(arguments.fdr), facts)
    if not fit.converged:
        note(
            "warning: the fit has not converged; see diagnostics.csv. Allow it a longer "
            "--max-time, without --draws."
        )
    return Status.INTERRUPTED if fit.stop == "cancelled" else Status.DONE


def _tables(fit: bsur.Fit, fdr: float) -> list[pd.DataFrame]:
    return [
        *(pd.DataFrame(getattr(fit, name)) for name in _ATTRIBUTES),
        _with_members_as_text(fit.signals(fdr)),
        _with_members_as_text(fit.credible_sets()),
        fit.selected(fdr).set_index("predictor"),
        fit.hotspots().set_index("predictor"),
        fit.coef_table(min_pip=_LEAST_PIP).set_index("kind"),
        fit.r_squared.to_frame(),
        _random_effects(fit),
        _imputed(fit),
        fit.diagnostics.worst(100),
    ]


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
    return by_cell(imputed, imputed.sd.to_numpy() != 0)
