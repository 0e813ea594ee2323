"""`bsur treatment`: the effects of a few treatments among many controls."""

import warnings
from argparse import Namespace

import pandas as pd

import bsur
from bsur._cli.inputs import Inputs
from bsur._cli.options import run_options
from bsur._cli.ownership import check_folder
from bsur._cli.source import Holds
from bsur._cli.status import Status
from bsur._cli.writing import write_results

_FILES = ["effects.csv", "draws.csv", "pip.csv", "prior_pip.csv", "association.csv", "theta.csv"]
_INPUTS: dict[str, Holds] = {
    "y": "numbers",
    "treatments": "both",
    "controls": "predictors",
    "covariates": "both",
    "interactions": "both",
    "offset": "numbers",
}


def run_treatment(arguments: Namespace) -> Status:
    check_folder(arguments, _FILES)
    inputs = Inputs(arguments)
    tables = inputs.samples(_INPUTS)
    inputs.check_hints()
    options = run_options(arguments)
    options |= tables
    options |= {
        "family": arguments.family,
        "effect_sd": arguments.effect_sd,
    }
    if arguments.confounder_odds:
        options["confounder_odds"] = tuple(arguments.confounder_odds)
    # The fit's own warning says why it has not converged.
    with warnings.catch_warnings(action="default", category=bsur.ConvergenceWarning):
        found = bsur.treatment_effects(**options)
    draws = found.draws.rename_axis("draw")
    if isinstance(draws.columns, pd.MultiIndex):
        draws.columns = pd.Index([f"{effect}[{outcome}]" for outcome, effect in draws.columns])
    contents = [
        found.table.assign(confounding=found.confounding),
        draws,
        found.pip,
        found.prior_pip.to_frame(),
        found.association,
        found.theta.rename_axis("term"),
    ]
    facts = {"seed": found.seed, "converged": found.converged}
    write_results(arguments, dict(zip(_FILES, contents, strict=True)), repr(found), facts)
    return Status.DONE
