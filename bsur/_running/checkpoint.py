"""The file from which a run that was killed goes on."""

import os
from pathlib import Path

from bsur._arguments import wrong_type
from bsur._atomic import replacing
from bsur._native import core
from bsur._wording import warn


class Checkpoint:
    def __init__(self, path: object) -> None:
        if not isinstance(path, str | os.PathLike):
            raise wrong_type("checkpoint", "a path", path)
        self._path = Path(path)
        self._written = False

    def read(self) -> bytes:
        """Empty if there is nothing to resume."""
        return self._path.read_bytes() if self._path.exists() else b""

    def seed(self) -> int | None:
        state = self.read()
        return core.checkpoint_seed(state) if state else None

    def write(self, state: memoryview) -> None:
        """Only a first failure ends the run: later ones would lose more than they save."""
        try:
            with replacing(self._path) as file:
                file.write(state)
        except OSError as error:
            if not self._written:
                raise
            warn(f"The checkpoint {self._path} is not up to date: {error}", RuntimeWarning)
        self._written = True
