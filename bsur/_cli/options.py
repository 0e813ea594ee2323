"""The options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bsur._cli.source import LAYOUTS, format_suffix
from bsur._saving.archive import fit_file

_FORMATS = (
    "CSV, TSV or spaced text (gzipped too), Parquet, .npy, PLINK (.bed, .raw, .fam) or R/qtl. "
    "Columns listed after a file, by name or number, are the only ones used, and ^NAME leaves one "
    "out. Samples are matched by id if every file has ids, and otherwise by position."
)
_RUN: dict[str, dict[str, Any]] = {
    "seed": {"type": int, "metavar": "N", "help": "(default: a fresh one, recorded in run.json)"},
    "chains": {"type": int, "metavar": "N", "default": 4, "help": "(default: 4)"},
    "draws": {"type": int, "metavar": "N", "help": "per chain (default: run to the tolerance)"},
    "tune": {"type": int, "metavar": "N", "help": "warm-up per chain (default: until settled)"},
    "tolerance": {"type": float, "metavar": "ERROR", "help": "of probabilities (default: 0.02)"},
    "max-time": {"type": float, "metavar": "SECONDS", "help": "stop then with the draws so far"},
    "memory-limit": {"type": float, "metavar": "BYTES", "help": "such as 8e9 (default: all)"},
    "cores": {"type": int, "metavar": "N", "help": "(default: all)"},
    "progress": {"action": BooleanOptionalAction, "help": "(default: on a terminal)"},
    "checkpoint": {
        "type": Path,
        "metavar": "FILE",
        "help": "keep the run's state there, and resume from it if it exists",
    },
    "align": {
        "choices": ["exact", "inner"],
        "default": "exact",
        "help": "inner uses the samples common to all files (default: exact)",
    },
}


def add_files(
    parser: ArgumentParser, files: Mapping[str, str], required: tuple[str, ...] = ()
) -> None:
    """Options that take a table, then those that say how to read one."""
    add = parser.add_argument_group("input files", _FORMATS).add_argument
    parser.set_defaults(tables=list(files))
    for name, text in files.items():
        add(
            f"--{name}", nargs="+", metavar=("FILE", "COLUMN"), required=name in required, help=text
        )

    add = parser.add_argument_group("reading, where a file leaves doubt").add_argument
    for option, parse, metavar, text in (
        ("--layout", _layout, "INPUT=LAYOUT", f"as in x=columns; one of {', '.join(LAYOUTS)}"),
        ("--missing", _pair, "INPUT=CODE", "a code for a missing value, as in y=-9"),
    ):
        add(option, type=parse, nargs="+", action="extend", default=[], metavar=metavar, help=text)
    for option, role in (
        ("--id-column", "ids"),
        ("--data-column", "data, not ids"),
        ("--categorical", "categories, each as it is written, even numbers"),
    ):
        text = f"a column of this name holds {role}; may be repeated"
        add(option, action="append", default=[], metavar="NAME", help=text)
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark")
    add(
        "--genotypes",
        nargs="+",
        default=[],
        metavar="CODE",
        help="R/qtl's codes of AA, AB, BB, not BB and not AA (default: A H B D C)",
    )


def value_of(arguments: Namespace, option: str) -> Any:
    """By the option's name without its dashes; None also if the command has no such option."""
    return getattr(arguments, option.replace("-", "_"), None)


def given_tables(arguments: Namespace) -> Iterator[tuple[str, Path, list[str]]]:
    """Each option that names a table, with its file and the columns that are listed after it."""
    for option in (*arguments.tables, "prob", "mrf", "graph"):
        if given := value_of(arguments, option):
            yield option, Path(given[0]), given[1:]


def input_paths(arguments: Namespace) -> Iterator[tuple[str, Path]]:
    """Every file that the command reads, with its option."""
    for option, path, _ in given_tables(arguments):
        yield option, path
        if format_suffix(path) == ".bed":
            yield from ((option, path.with_suffix(suffix)) for suffix in (".bim", ".fam"))
    yield from (("network", Path(name)) for name in getattr(arguments, "network", None) or ())
    if getattr(arguments, "checkpoint", None):
        yield "checkpoint", arguments.checkpoint
    if "fit" in arguments:
        yield "fit", fit_file(arguments.fit)


def add_output(parser: ArgumentParser, metavar: str, text: str) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--out", type=Path, metavar=metavar, required=True, help=text)
    add("--force", action="store_true", help="replace earlier results there")


def add_run(parser: ArgumentParser, *names: str, without: str | None = None) -> None:
    """The named options of a run, or all."""
    group = parser.add_argument_group("run")
    for name in names or [name for name in _RUN if name != without]:
        group.add_argument(f"--{name}", **_RUN[name])


def run_options(arguments: Namespace) -> dict[str, Any]:
    """Those that `add_run` gave the command, as the library's keywords."""
    keywords = (name.replace("-", "_") for name in _RUN)
    return {keyword: getattr(arguments, keyword) for keyword in keywords if keyword in arguments}


def named_numbers(text: str) -> tuple[str, list[float]]:
    name, _, values = text.partition("=")
    try:
        return name, [float(value) for value in values.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"write {text!r} like nu=10 or eta=1,20") from None


def _pair(text: str) -> tuple[str, str]:
    option, _, value = text.partition("=")
    if not option or not value:
        raise ArgumentTypeError(f"say which input {text!r} is for, as in y={text}")
    return option, value


def _layout(text: str) -> tuple[str, str]:
    option, layout = _pair(text)
    if layout not in LAYOUTS:
        raise ArgumentTypeError(f"{layout!r} is not one of {', '.join(LAYOUTS)}")
    return option, layout
