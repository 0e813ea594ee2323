"""Writes results: whole files only, and never over earlier ones unasked."""

import json
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bsur
from bsur._atomic import replacing
from bsur._cli.ownership import RECORD, SUMMARY, check_file, check_folder, recorded_files
from bsur._cli.source import format_suffix, is_gzipped
from bsur._cli.status import note

# A table, text, or a function that writes a whole file.
Content: TypeAlias = pd.DataFrame | str | Callable[[Path], object]

_NO_OPTIONS = ("run", "tables")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_results(
    arguments: Namespace, contents: Mapping[str, Content], summary: str, facts: dict[str, Any]
) -> None:
    """Writes a model's files into --out with its summary and record, and prints the summary."""
    options = {name: value for name, value in vars(arguments).items() if name not in _NO_OPTIONS}
    record = {"version": bsur.__version__, "vector_level": bsur.vector_level} | facts
    record |= {"options": options, "files": [*contents, SUMMARY, RECORD]}
    texts = {SUMMARY: summary + "\n", RECORD: json.dumps(record, indent=2, default=str) + "\n"}
    _write(arguments, {**contents, **texts})
    print(summary)
    note(f"wrote the results to {arguments.out}")


def write_file(arguments: Namespace, content: Content) -> None:
    path = arguments.out
    check_file(arguments)  # Another run may have finished since the first check.
    path.parent.mkdir(parents=True, exist_ok=True)
    _put(path, content)
    note(f"wrote {path}")


def by_cell(prediction: bsur.Prediction, wanted: NDArray[np.bool_]) -> pd.DataFrame:
    """A row for each wanted sample and response."""
    rows, columns = np.nonzero(wanted)
    values = {name: table.to_numpy()[rows, columns] for name, table in vars(prediction).items()}
    samples = prediction.mean.index[rows].rename("sample")
    return pd.DataFrame({"response": prediction.mean.columns[columns]} | values, samples)


def as_text(name: object) -> str:
    """Marks a name that a spreadsheet would run as text, with a leading apostrophe."""
    text = "" if name is None or name != name else str(name)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _write(arguments: Namespace, contents: Mapping[str, Content]) -> None:
    """Writes all the files aside, then moves them into place: at once, if the folder is new."""
    folder = arguments.out
    home = folder if folder.exists() else folder.parent
    home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".bsur-", dir=home) as temporary:
        (staging := Path(temporary, "new")).mkdir()
        for name, content in contents.items():
            _put(staging / name, content)
        check_folder(arguments, contents)  # Another run may have finished meanwhile.
        if not folder.exists():
            staging.rename(folder)
            return
        for name in set(recorded_files(folder)).difference(contents):
            (folder / name).unlink()  # It would pass for one of this run's.
        for name in contents:
            (staging / name).replace(folder / name)


def _put(path: Path, content: Content) -> None:
    if isinstance(content, str):
        with replacing(path) as file:
            file.write(content.encode(errors="backslashreplace"))
    elif isinstance(content, pd.DataFrame):
        with replacing(path) as file:
            _without_formulas(content).to_csv(
                file,
                sep="\t" if format_suffix(path) == ".tsv" else ",",
                compression="gzip" if is_gzipped(path) else None,
            )
    else:
        content(path)


def _without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    names = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{str(label): column.map(as_text) for label, column in names.items()})
    return table.rename(index=as_text, columns=as_text)
