"""Writes a file so that it appears whole or not at all."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` once it is complete and on the disk."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    with TemporaryDirectory(prefix=".bsur-", dir=target.parent) as staging:
        staged = Path(staging, target.name)
        with staged.open("wb") as file:
            if target.is_file():
                _copy_permissions(target, staged)
            yield file
            file.flush()
            os.fsync(file.fileno())
        staged.replace(target)


def _copy_permissions(old: Path, new: Path) -> None:
    """The owner, group, mode and access list, as far as the user and the file system allow."""
    status = old.stat()
    if hasattr(os, "chown"):
        for owner in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(new, owner, status.st_gid)
    with suppress(OSError):
        shutil.copystat(old, new)  # Writing then renews the time.
        if new.stat().st_gid != status.st_gid:  # What one group could do must not pass to another.
            new.chmod(status.st_mode & ~stat.S_IRWXG | (status.st_mode & stat.S_IRWXO) << 3)
