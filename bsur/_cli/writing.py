"""Writes results: whole files only, and never over earlier ones unasked."""

import json
import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import bsur
from bsur._atomic import replacing
from bsur._cli.source import format_suffix, is_gzipped
from bsur._cli.status import note

# A table, text, a function that writes a whole file, or None where this run has no such file.
Content: TypeAlias = pd.DataFrame | str | Callable[[Path], object] | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_EVERY_RUN = ("summary.txt", "run.json")


def check_folder(folder: Path, names: Iterable[str], force: bool) -> None:
    """Fails now if writing a run's results would fail later. Leaves nothing behind."""
    _check(folder, [*names, *_EVERY_RUN], force)


def check_file(path: Path, force: bool) -> None:
    _check(path.parent, [path.name], force)


def write_results(
    arguments: Namespace, contents: Mapping[str, Content], summary: str, facts: dict[str, Any]
) -> None:
    """Writes a model's files into --out with its summary and record, and prints the summary."""
    options = {name: value for name, value in vars(arguments).items() if name != "run"}
    record = {"version": bsur.__version__, "vector_level": bsur.vector_level} | facts
    texts = summary, json.dumps(record | {"options": options}, indent=2, default=str)
    every_run = {name: text + "\n" for name, text in zip(_EVERY_RUN, texts, strict=True)}
    _write(arguments.out, {**contents, **every_run}, arguments.force)
    print(summary)
    note(f"wrote the results to {arguments.out}")


def write_file(path: Path, content: Content, force: bool) -> None:
    check_file(path, force)  # Another run may have finished since the first check.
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


def as_given(text: str) -> str:
    return text[1:] if text[:1] == "'" and text[1:].startswith(_FORMULA_STARTS) else text


def _check(folder: Path, names: Iterable[str], force: bool) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise ValueError(f"--out needs a folder, but {nearest} is not one")
    for path in (folder / name for name in names):
        if path.exists() and not path.is_file():
            raise ValueError(f"cannot write {path}, which is not an ordinary file")
        if os.path.lexists(path) and not force:
            raise ValueError(f"{path} exists: choose another --out, or replace it with --force")
    try:
        TemporaryDirectory(prefix=".bsur-", dir=nearest).cleanup()
    except OSError as error:
        raise ValueError(f"cannot write in {nearest}: {error.strerror}") from None


def _write(folder: Path, contents: Mapping[str, Content], force: bool) -> None:
    """Writes all the files aside, then moves them into place: at once, if the folder is new."""
    home = folder if folder.exists() else folder.parent
    home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".bsur-", dir=home) as temporary:
        (staging := Path(temporary, "new")).mkdir()
        for name, content in contents.items():
            _put(staging / name, content)
        _check(folder, contents, force)  # Another run may have finished meanwhile.
        if not folder.exists():
            staging.rename(folder)
            return
        for name, content in contents.items():
            if content is None:  # It would pass for one of this run's.
                (folder / name).unlink(missing_ok=True)
            else:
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
    elif content is not None:
        content(path)


def _without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    names = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{str(label): column.map(as_text) for label, column in names.items()})
    return table.rename(index=as_text, columns=as_text)
