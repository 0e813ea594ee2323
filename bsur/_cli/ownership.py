"""Decides what a command may replace: its own earlier results if asked, and never an input."""

import json
import os
from argparse import Namespace
from collections.abc import Collection, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from bsur._cli.options import input_paths

SUMMARY, RECORD = "summary.txt", "run.json"


def check_folder(arguments: Namespace, names: Iterable[str]) -> None:
    """Fails now if writing these results into --out would fail later. Leaves nothing behind."""
    folder = arguments.out
    earlier = recorded_files(folder)
    paths = [folder / name for name in dict.fromkeys([*names, SUMMARY, RECORD, *earlier])]
    _check_usable(arguments, folder, paths)
    for path in paths:
        if os.path.lexists(path) and path.name not in earlier:
            raise ValueError(
                f"{path} exists, and no earlier run of bsur recorded it as a result: choose "
                "another --out, or move the file"
            )
    if earlier and not arguments.force:
        raise ValueError(
            f"{folder} holds earlier results: choose another --out, or replace them with --force"
        )


def check_file(arguments: Namespace) -> None:
    """The same for a command whose --out is the one file that it writes."""
    path = arguments.out
    _check_usable(arguments, path.parent, [path])
    if os.path.lexists(path) and not arguments.force:
        raise ValueError(f"{path} exists: choose another --out, or replace it with --force")


def recorded_files(folder: Path) -> list[str]:
    """Those in the folder that its run.json lists, if bsur wrote that."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (OSError, ValueError):
        return []
    match record:
        case {"vector_level": str(), "files": list(names)}:
            return sorted(path.name for path in folder.iterdir() if path.name in names)
    return []


def _check_usable(arguments: Namespace, folder: Path, paths: Collection[Path]) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise ValueError(f"--out needs a folder, but {nearest} is not one")
    for path in paths:
        if path.exists() and not path.is_file():
            raise ValueError(f"cannot write {path}, which is not an ordinary file")
        for option, source in input_paths(arguments):
            if is_same_file(path, source):
                raise ValueError(
                    f"{path} is an input (--{option}), which the results would replace: choose "
                    "another --out"
                )
    try:
        TemporaryDirectory(prefix=".bsur-", dir=nearest).cleanup()
    except OSError as error:
        raise ValueError(f"cannot write in {nearest}: {error.strerror}") from None


def is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # Such as a checkpoint that is still to be written.
        return os.path.realpath(one) == os.path.realpath(other)
