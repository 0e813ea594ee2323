"""The commands and their options."""

import argparse
from pathlib import Path

import bsur
from bsur._cli.demo import run_demo
from bsur._cli.fit import run_fit
from bsur._model import COVARIANCES


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bsur", description=bsur.__doc__)
    version = f"bsur {bsur.__version__} ({bsur.vector_level})"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    purpose = "fit a model to CSV files and write its tables into a folder"
    fit = commands.add_parser("fit", help=purpose, description=purpose, allow_abbrev=False)
    fit.set_defaults(run=run_fit)
    _add_files(fit)
    _add_model(fit)
    _add_run(fit)

    purpose = "simulate a study, fit it and print what was recovered"
    demo = commands.add_parser("demo", help=purpose, description=purpose)
    demo.set_defaults(run=run_demo)
    demo.add_argument("--seed", type=int, default=1, help="of the study and the fit (default: 1)")
    return parser


def _add_files(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "files (CSV or TSV, gzipped too; a sample per row)"
    ).add_argument
    add("--x", type=Path, metavar="FILE", help="candidate predictors")
    add("--y", type=Path, metavar="FILE", required=True, help="responses")
    add("--covariates", type=Path, metavar="FILE", help="predictors that every equation has")
    add("--weights", type=Path, metavar="FILE", help="a column of precisions")
    add("--groups", type=Path, metavar="FILE", help="labels; each column is a random effect")
    add(
        "--kinship",
        type=lambda text: text if text == "markers" else Path(text),
        metavar="FILE",
        help="samples by samples, or the word markers to compute it from --x",
    )
    add("--out", type=Path, metavar="DIR", required=True, help="the folder for the results")
    add("--force", action="store_true", help="replace earlier results in that folder")
    add(
        "--align",
        choices=["exact", "inner"],
        default="exact",
        help="inner uses the samples common to all files (default: exact)",
    )
    for option, role in (
        ("--id-column", "sample ids"),
        ("--data-column", "data, not ids"),
        ("--categorical", "a categorical covariate, though it looks like numbers"),
    ):
        text = f"a column of this name holds {role}; may be repeated"
        add(option, action="append", default=[], metavar="NAME", help=text)
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if in doubt")


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "--selection",
        choices=["hotspot", "beta-bernoulli", "bernoulli", "mrf"],
        help="the prior on inclusion (default: hotspot, or what --prob or --mrf implies)",
    )
    add("--prob", type=float, help="the inclusion probability of the bernoulli prior")
    add(
        "--mrf",
        type=Path,
        metavar="FILE",
        help="the edges of the mrf prior: predictor1, response1, predictor2, response2[, weight]",
    )
    add("--mrf-d", type=float, metavar="D", help="the log odds of a cell on its own")
    add("--mrf-e", type=float, metavar="E", help="the log odds that an included neighbour adds")
    add("--covariance", choices=list(COVARIANCES), default="sparse", help="(default: sparse)")
    add(
        "--missing-predictors",
        choices=["error", "mean"],
        default="error",
        help="mean fills the gaps in --x with column means (default: error)",
    )
    for option, metavar, text in (
        ("--formula", "TEXT", "terms made of --covariates, as 'a + b' or 'response ~ a + b'"),
        ("--restrict", "TEXT", "a restriction to impose, as 'age[hdl] = age[ldl]'"),
    ):
        add(option, action="append", metavar=metavar, help=f"{text}; may be repeated")
    add("--no-standardize", action="store_true", help="apply the priors to the data as given")
    add("--fdr", type=float, default=0.05, help="for signals and effects (default: 0.05)")


def _add_run(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("run").add_argument
    add("--seed", type=int, metavar="N", help="(default: a fresh one, recorded in run.json)")
    add("--chains", type=int, metavar="N", default=4, help="(default: 4)")
    add("--draws", type=int, metavar="N", help="per chain (default: run to the tolerance)")
    add("--tune", type=int, metavar="N", help="warm-up per chain (default: until settled)")
    add("--tolerance", type=float, metavar="ERROR", help="of inclusion and edge probabilities")
    add("--max-time", type=float, metavar="SECONDS", help="stop then with the draws so far")
    add("--memory-limit", type=float, metavar="BYTES", help="such as 8e9 (default: all there is)")
    add("--cores", type=int, metavar="N", help="(default: all)")
    add("--progress", action=argparse.BooleanOptionalAction, help="(default: on a terminal)")
