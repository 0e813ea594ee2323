"""The file: a zip of a JSON manifest and the .npy arrays that it refers to."""

import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bsur._atomic import PathLike, replacing
from bsur._saving.labels import decode_labels, encode_labels
from bsur._saving.values import decode_value, encode_value

Record: TypeAlias = dict[str, Any]  # Of lists, records, JSON's scalars, arrays and labels.

FORMAT = 1
FIT_FILE = "fit.bsur"  # In a folder of results.
_MANIFEST = "bsur-fit.json"
_NAME_AT = 30  # Where a zip file has the name of its first member.
_DAMAGE = (
    *(BadZipFile, EOFError, OSError, RuntimeError, zlib.error),  # From reading the zip.
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),  # From its content.
)


def fit_file(path: PathLike) -> Path:
    return Path(path, FIT_FILE) if Path(path).is_dir() else Path(path)


def write(path: PathLike, record: Record) -> None:
    from bsur import __version__

    _require_replaceable(Path(path))
    arrays: dict[str, NDArray[Any]] = {}
    manifest = {"format": FORMAT, "written_by": f"bsur {__version__}"} | _packed(record, "", arrays)
    with replacing(path) as file, ZipFile(file, "w") as archive:
        archive.writestr(ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: PathLike) -> Record:
    with Path(path).open("rb") as file:
        if not _starts_as_a_fit(file.read(_NAME_AT + len(_MANIFEST))):
            raise ValueError(f"{path} is not a fit that bsur has saved")
        with reporting_damage(path):
            archive = ZipFile(file)
            manifest = json.loads(archive.read(_MANIFEST))
            version, writer = int(manifest["format"]), manifest["written_by"]
        if version > FORMAT:
            raise ValueError(
                f"{path} was saved by {writer} in format {version}, but this bsur reads formats "
                f"up to {FORMAT}: upgrade bsur"
            )
        with reporting_damage(path):
            record: Record = _unpacked(manifest, archive)
    return record


@contextmanager
def reporting_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ValueError(
            f"{path} is a saved fit, but it is truncated or damaged ({type(error).__name__}: "
            f"{error}): copy or save it again"
        ) from error


def _starts_as_a_fit(head: bytes) -> bool:
    return head.startswith(b"PK\3\4") and head[_NAME_AT:] == _MANIFEST.encode()


def _require_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(_NAME_AT + len(_MANIFEST))
        if not head or _starts_as_a_fit(head):
            return
    raise FileExistsError(f"{path} exists and is not a saved fit: choose another name")


def _packed(node: Any, place: str, arrays: dict[str, NDArray[Any]]) -> Any:
    """As JSON. Arrays move to `arrays`, under the names of their places."""
    match node:
        case dict():
            return {key: _packed(item, f"{place}/{key}", arrays) for key, item in node.items()}
        case list():
            return [_packed(item, f"{place}/{i}", arrays) for i, item in enumerate(node)]
        case pd.Index():
            return {"$labels": _packed(encode_labels(node), place, arrays)}
        case np.ndarray():
            arrays[name := f"{place[1:]}.npy"] = node
            return {"$array": name}
    value = encode_value(node)
    return {"$value": value} if isinstance(value, dict) else value


def _unpacked(node: Any, archive: ZipFile) -> Any:
    match node:
        case list():
            return [_unpacked(item, archive) for item in node]
        case {"$labels": labels}:
            return decode_labels(_unpacked(labels, archive))
        case {"$array": name}:  # Read whole, so that the checksum is tested before the content.
            return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)
        case {"$value": value}:
            return decode_value(value)
        case dict():
            return {key: _unpacked(item, archive) for key, item in node.items()}
    return node
