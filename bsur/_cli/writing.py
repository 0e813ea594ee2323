"""Writes a folder of results: whole files only, and never over earlier results unasked."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_folder(folder: Path, names: Iterable[str], force: bool) -> None:
    """Fails now if writing these files would fail later. Leaves nothing behind."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise ValueError(f"--out must be a folder, but {nearest} is not one")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise ValueError(f"cannot write {path}, which is a folder")
        if path.exists() and not force:
            raise ValueError(f"{path} exists: choose another --out, or replace it with --force")
    try:
        TemporaryDirectory(prefix=".bsur-", dir=nearest).cleanup()
    except OSError as error:
        raise ValueError(f"cannot write in {nearest}: {error.strerror}") from None


def write_folder(folder: Path, contents: Mapping[str, pd.DataFrame | str], force: bool) -> None:
    """Writes all the files aside, then moves them into place."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".bsur-", dir=folder) as staging:
        for name, content in contents.items():
            if isinstance(content, str):
                Path(staging, name).write_text(content, encoding="utf-8")
            else:
                _without_formulas(content).to_csv(Path(staging, name))
        check_folder(folder, contents, force)  # Another run may have finished meanwhile.
        for name in contents:
            Path(staging, name).replace(folder / name)


def _without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Marks the names that a spreadsheet would run as text, with a leading apostrophe."""
    names = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{str(label): column.map(_as_text) for label, column in names.items()})
    return table.rename(index=_as_text, columns=_as_text)


def _as_text(name: object) -> str:
    text = str(name)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
