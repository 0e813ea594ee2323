"""The commands and their options."""

from argparse import ArgumentParser
from pathlib import Path

import bsur
from bsur._cli.block_l0 import run_block_l0
from bsur._cli.demo import run_demo
from bsur._cli.fit import run_fit, run_fit_summary
from bsur._cli.options import add_files, add_output, add_run, named_numbers
from bsur._cli.saved import run_predict, run_report
from bsur._cli.treatment import run_treatment
from bsur._l0 import RULES
from bsur._model.translation import COVARIANCES

_EXIT_CODES = "Exit codes: 0 done, 1 failed, 2 an option or a file cannot be used, 130 interrupted."
_RESULTS = "DIR", "the folder for the results"
_MARKERS = {"markers": "a map: .bim, .map, or a table with a chromosome and position per predictor"}
_META = {"meta-covariates": "what is known of the predictors, a row each; guides the selection"}
_DESIGN = {
    "covariates": "terms that are always in; they may be categorical",
    "weights": "a column of precisions",
    "groups": "labels; each column is a random effect",
    "kinship": "samples by samples, or the word markers to compute it from --x",
}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="bsur", description=bsur.__doc__, epilog=_EXIT_CODES)
    version = f"bsur {bsur.__version__} ({bsur.vector_level})"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(required=True, metavar="COMMAND", title="commands")
    for name, run, add_options, purpose, example in (
        (
            "fit",
            run_fit,
            _fit,
            "select predictors and a residual graph for many responses",
            "--x genotypes.bed --y traits.csv hdl ldl --out results",
        ),
        (
            "fit-summary",
            run_fit_summary,
            _fit_summary,
            "fit the model of bsur fit to the cross-products of complete data",
            "--xx xx.csv --xy xy.csv --yy yy.csv --samples 500 --out results",
        ),
        (
            "predict",
            run_predict,
            _predict,
            "predict the responses of new samples from a fit",
            "--fit results --x new.bed --out predicted.csv",
        ),
        (
            "report",
            run_report,
            _report,
            "write a fit's tables and pictures into one HTML page",
            "--fit results --out report.html",
        ),
        (
            "treatment",
            run_treatment,
            _treatment,
            "estimate the effects of treatments among many controls",
            "--y study.csv cost --treatments study.csv dose --controls X.csv --out effects",
        ),
        (
            "block-l0",
            run_block_l0,
            _block_l0,
            "find the best subset for one response, with a penalty per block",
            "--x X.csv --y traits.csv hdl --blocks blocks.csv --out best",
        ),
        ("demo", run_demo, _demo, "simulate a study, fit it and print what was recovered", ""),
    ):
        call = f"bsur {name} {example}".strip()
        command = commands.add_parser(
            name,
            help=purpose,
            description=purpose,
            usage=f"{call} [options]",
            prog=f"bsur {name}",
            epilog=_EXIT_CODES,
            allow_abbrev=False,
        )
        command.set_defaults(run=run)
        add_options(command)
    return parser


def _fit(parser: ArgumentParser) -> None:
    files = {"y": "responses (required)", "x": "candidate predictors", **_DESIGN, **_MARKERS}
    add_files(parser, files | _META, ("y",))
    add_output(parser, *_RESULTS)
    add = parser.add_argument_group("data").add_argument
    add(
        "--missing-predictors",
        choices=["error", "mean"],
        default="error",
        help="mean fills the gaps in --x with column means (default: error)",
    )
    text = "terms made of --covariates, as 'a + b' or 'response ~ a + b'; may be repeated"
    add("--formula", action="append", metavar="TEXT", help=text)
    _add_model(parser)
    add_run(parser)


def _fit_summary(parser: ArgumentParser) -> None:
    files = {
        "xx": "X'X about the means, predictors by predictors (required)",
        "xy": "X'Y, predictors by responses (required)",
        "yy": "Y'Y, responses by responses (required)",
        "x-mean": "the mean of each predictor, for the intercepts (default: 0)",
        "y-mean": "the mean of each response (default: 0)",
    }
    add_files(parser, files | _META, ("xx", "xy", "yy"))
    add_output(parser, *_RESULTS)
    add = parser.add_argument_group("data").add_argument
    add("--samples", type=int, metavar="N", required=True, help="their number (required)")
    add("--uncentered", action="store_true", help="the products are raw; needs the means")
    text = "the columns of --xx that every equation has"
    add("--always", nargs="+", action="extend", default=[], metavar="NAME", help=text)
    _add_model(parser)
    add_run(parser, without="align")


def _add_model(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("selection").add_argument
    add(
        "--selection",
        choices=["hotspot", "beta-bernoulli", "bernoulli", "mrf", "meta"],
        help="the prior on inclusion (default: hotspot, or what the other options imply)",
    )
    add(
        "--prob",
        nargs="+",
        metavar=("NUMBER|FILE", "COLUMN"),
        help="the inclusion probability of the bernoulli prior: one number, or a table with a row "
        "per predictor and one column, or one per response",
    )
    add(
        "--mrf",
        nargs=1,
        metavar="FILE",
        help="the edges of the mrf prior: predictor1, response1, predictor2, response2[, weight]",
    )
    add("--mrf-d", type=float, metavar="D", help="the log odds of a cell on its own")
    add("--mrf-e", type=float, metavar="E", help="the log odds that an included neighbour adds")
    add(
        "--meta-method",
        choices=["em", "ep", "bayes"],
        help="to find theta (default: em, or bayes with hotspots)",
    )
    add("--theta-sd", type=float, metavar="SD", help="the prior sd of each meta-covariate's theta")
    for option, text in (
        ("--shared", "one probability for all cells in the beta-bernoulli prior"),
        ("--meta-hotspots", "add a propensity per predictor to the meta-covariates"),
        ("--response-intercepts", "add an intercept per response to the meta-covariates"),
    ):
        add(option, action="store_const", const=True, help=text)
    add("--fdr", type=float, default=0.05, help="for signals and effects (default: 0.05)")

    add = parser.add_argument_group("model").add_argument
    add("--covariance", choices=[*COVARIANCES, "network"], help="(default: sparse)")
    add(
        "--network",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="networks that may guide the residual graph: responses by responses, or edges with "
        "the columns response1, response2[, weight]; implies --covariance network",
    )
    text = "a fixed, decomposable residual graph, in either form of --network"
    add("--graph", nargs=1, metavar="FILE", help=text)
    add(
        "--prior",
        type=named_numbers,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=NUMBERS",
        help="hyperparameters of the chosen priors, as in nu=10 eta=1,20 slab=2,0.5",
    )
    text = "a restriction to impose, as 'age[hdl] = age[ldl]'; may be repeated"
    add("--restrict", action="append", metavar="TEXT", help=text)
    add("--no-standardize", action="store_true", help="apply the priors to the data as given")


def _add_saved_fit(parser: ArgumentParser) -> None:
    text = "the results of bsur fit, or a file such as their fit.bsur"
    parser.add_argument("--fit", type=Path, metavar="DIR", required=True, help=text)


def _predict(parser: ArgumentParser) -> None:
    _add_saved_fit(parser)
    add = parser.add_argument
    add("--interval", type=float, metavar="LEVEL", help="such as 0.9: add sds and intervals")
    add("--trusted", action="store_true", help="let the fit's formulas run any code")
    add("--same-alleles", action="store_true", help="take PLINK's counts as they are")
    files = {
        "x": "the predictors of the new samples",
        **_DESIGN,
        "given": "responses that are known; the others are predicted given them",
        "kinship": "a table that covers the new and the fitted samples",
        "fitted-x": "the --x of a fit with --kinship markers",
        "markers": "the .bim of the fitted genotypes, if the fit does not know their alleles",
    }
    add_files(parser, files)
    add_output(parser, "FILE", "the CSV or TSV file for the predictions")


def _report(parser: ArgumentParser) -> None:
    _add_saved_fit(parser)
    add_output(parser, "FILE", "the HTML page")
    add_files(parser, _MARKERS)


def _treatment(parser: ArgumentParser) -> None:
    files = {
        "y": "the outcome, or several Gaussian ones (required)",
        "treatments": "continuous, binary or categorical (required)",
        "controls": "candidate confounders (required)",
        "covariates": _DESIGN["covariates"],
        "interactions": "covariates that may modify each effect",
        "offset": "a column added to the linear predictor",
    }
    add_files(parser, files, ("y", "treatments", "controls"))
    add_output(parser, *_RESULTS)
    add = parser.add_argument_group("model").add_argument
    families = ["gaussian", "binomial", "poisson"]
    add("--family", choices=families, default="gaussian", help="(default: gaussian)")
    add("--effect-sd", type=float, metavar="SD", help="the prior sd of a standardised effect")
    add(
        "--confounder-odds",
        type=float,
        nargs=2,
        metavar=("MEAN", "SD"),
        help="the prior log odds of including the control that predicts a treatment best",
    )
    add_run(parser, "seed", "chains", "draws", "tolerance", "cores", "align")


def _block_l0(parser: ArgumentParser) -> None:
    files = {
        "y": "one response (required)",
        "x": "candidate predictors (required)",
        "blocks": "a label per predictor (default: one block)",
    }
    add_files(parser, files, ("y", "x"))
    add_output(parser, *_RESULTS)
    add = parser.add_argument_group("model").add_argument
    text = f"{', '.join(RULES)}, a number, or BLOCK=NUMBER for each block (default: adaptive)"
    add("--penalty", nargs="+", default=["adaptive"], help=text)
    add("--max-size", type=int, metavar="N", help="the most predictors to select")
    add_run(parser, "seed", "align")


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=1, help="of the study and the fit (default: 1)")
